"""What an expression may stand for inside a routine, beyond the values that the evaluator knows."""

import ast
from dataclasses import dataclass

from catalog.domain.insides import RESULT
from catalog.scanner.state.values import Class, Function, Module, Ref, Value, When, options

_MOST_ALTERNATIVES = 6
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.Generic")


@dataclass(frozen=True, slots=True)
class UpstreamObject:
    """An object that is, or derives from, upstream's."""

    route: str
    """Empty for an object that is wholly the project's."""
    own: Class | None = None
    """The project's class that is searched first."""
    after: Class | None = None
    """For `super()`: the class after which the search begins."""


@dataclass(frozen=True, slots=True)
class Keys:
    """A dict whose keys are strings, each with the conditions under which it was added."""

    names: tuple[tuple[str, When], ...]
    complete: bool = True


Option = UpstreamObject | Keys | Ref | Function | Class | Module
# The alternatives, each with what must hold for it. Empty: nothing is known.
Known = tuple[tuple[When, Option], ...]


def known_of(value: Value) -> Known:
    """Return the code among a value of the evaluator."""
    found = [
        (when, each) for when, each in options(value) if isinstance(each, Ref | Function | Class | Module)
    ]
    return tuple(found) if len(found) <= _MOST_ALTERNATIVES else ()


def merged(ways: list[tuple[When, Known]]) -> Known:
    """Return a variable's alternatives where branches meet, each branch with its conditions."""
    if all(known == ways[0][1] for _, known in ways):
        return ways[0][1]
    found = tuple(((*way, *when), each) for way, known in ways for when, each in known)
    return found if len(found) <= _MOST_ALTERNATIVES else ()


def outside_base(kind: Class) -> list[tuple[When, Ref]] | None:
    """Return the alternatives for a class's one base outside the project. None for several, or unknown."""
    outside = [
        base
        for each in kind.lineage
        for base in each.bases
        if not isinstance(base, Class) and not (isinstance(base, Ref) and base.dotted in _EMPTY_BASES)
    ]
    if not outside:
        return []
    refs = [(when, each) for when, each in options(outside[0]) if isinstance(each, Ref)]
    return refs if refs and all(each == outside[0] for each in outside) else None


def instance_route(base: Ref) -> str:
    return base.dotted + RESULT


def names_set_on_self(node: ast.ClassDef) -> frozenset[str]:
    """Return the attributes that a class's methods assign or register."""
    found = set()
    for each in ast.walk(node):
        if type(each) is ast.Attribute and type(each.ctx) is ast.Store:
            found.add(each.attr)
        elif type(each) is ast.Call and getattr(each.func, "attr", "").startswith(
            ("register_", "add_module")
        ):
            found.update(str(name.value) for name in each.args[:1] if type(name) is ast.Constant)
    return frozenset(found)
