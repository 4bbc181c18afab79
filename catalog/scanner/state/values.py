"""What an expression may stand for, as far as source alone tells."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import islice
from operator import attrgetter
from typing import Any

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import ReplacementBinding
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.code.syntax import Def

When = tuple[Condition, ...]
# A function, and the name of one of its parameters.
Origin = tuple[Place, str]
HOLE = "\x00"
REMOTE_CODE_LOADERS = ("get_class_from_dynamic_module", "get_class_in_module")
# The width of an InstalledVersion that stands for the second number alone.
MINOR = -2
_REMEMBERED_CONDITIONS = 10
_FEW = 24
_MOST_CANDIDATES = 4 * limits.ALTERNATIVES
_DOTTED = re.compile(r"[a-z]\w*(\.[A-Za-z_]\w*)+")


class ParameterUse(Enum):
    """What a helper does with one of its parameters."""

    NAME = auto()  # it names an attribute, key or module
    OWNER = auto()  # code is put on it
    HOLDER = auto()  # something else is put on it, as happens to any settings object
    CLASS = auto()  # it is the class of the objects that code is put on


class Value:
    """What an expression may stand for. Each kind of value is a subclass."""

    __slots__ = ()


Names = dict[str, Value]


@dataclass(slots=True)
class Unknown(Value):
    """A value that is known only at run time, with what is known of where it came from."""

    name: str = ""
    """How the code came by it, in names: `model.config.model_type`, or `$VARIABLE`."""
    given: Origin | None = None
    """The parameter that it is, or is taken from. A caller may know it."""
    shared: bool = False
    """A class or module that is known only at run time."""
    about: str = ""
    """The upstream name that it was computed from."""
    inspected: bool = False
    """It was computed from the parameters of `about`."""
    maker: str = ""
    """For the result of a call, the name called."""
    parts: tuple[Value, ...] = field(default=(), compare=False)
    """For the result of a call, the arguments."""
    holder: "Unknown | None" = field(default=None, compare=False)
    """The object that it was read from, by the attribute `step`, or as an item where that is `[]`."""
    step: str = field(default="", compare=False)
    kind: str = ""
    """The upstream class that an annotation or a constructor gives it."""

    @property
    def is_remote(self) -> bool:
        """Whether it is, or lies in, code that was loaded from the Hub."""
        return self.maker in REMOTE_CODE_LOADERS or (self.holder is not None and self.holder.is_remote)


@dataclass(slots=True)
class Const(Value):
    """A known string, number, boolean or None."""

    value: Any
    site: Place | None = field(default=None, compare=False)
    """The table entry or helper call that gave this string."""
    loose: bool = False
    """The `__name__` of something that may have been replaced."""
    is_parsed: bool = field(default=False, compare=False)
    """It stands for the version or the number that was made of this string."""


@dataclass(slots=True)
class Text(Value):
    """A string with a HOLE wherever a part is unknown."""

    pattern: str
    given: Origin | None = None


@dataclass(slots=True)
class Ref(Value):
    """A name outside the project, by the path that the code takes to it."""

    dotted: str
    spelled: str = field(default="", compare=False)


@dataclass(slots=True)
class InstalledVersion(Value):
    """A library's installed version, or the leading `width` numbers of it."""

    library: str
    width: int = 0
    is_parsed: bool = False
    """It is an object or numbers, and no longer a string that compares letter by letter."""


@dataclass(slots=True)
class Test(Value):
    """A boolean that is true when the condition holds."""

    condition: Condition


@dataclass(slots=True)
class Module(Value):
    """One of the project's own modules."""

    stem: str


@dataclass(slots=True)
class Imported(Value):
    """A name from one of the project's modules, which is loaded only if the name is used."""

    stem: str
    name: str


@dataclass(slots=True, eq=False)
class NameScope:
    """The variables of a module or a function, and the scope around them."""

    path: str
    parent: "NameScope | None" = None
    names: dict[str, Value] = field(default_factory=dict)
    stars: list[Value] = field(default_factory=list)
    outer_names: set[str] = field(default_factory=set)
    """Those declared `global` or `nonlocal`."""

    @property
    def module(self) -> "NameScope":
        scope = self
        while scope.parent:
            scope = scope.parent
        return scope


@dataclass(slots=True)
class Function(Value):
    """One of the project's functions or lambdas, with the scope that it closes over."""

    node: Def | ast.Lambda
    scope: NameScope
    name: str
    place: Place
    binding: ReplacementBinding = ReplacementBinding.FUNCTION
    owner: "Class | None" = None
    receiver: Value | None = field(default=None, compare=False)
    arguments: tuple[Value, ...] = field(default=(), compare=False)
    keywords: dict[str, Value] | None = field(default=None, compare=False)
    """With `arguments`, what a partial has already supplied."""
    is_property: bool = False

    def bound_to(self, receiver: Value) -> "Function":
        # `replace` takes five times as long.
        identity = self.node, self.scope, self.name, self.place, self.binding, self.owner
        return Function(*identity, receiver, self.arguments, self.keywords, self.is_property)


@dataclass(slots=True)
class Bound(Value):
    """A function tied to one object, by `MethodType` or `__get__`."""

    function: Value


@dataclass(slots=True, eq=False)
class Class(Value):
    """One of the project's classes."""

    node: ast.ClassDef
    path: str
    name: str
    bases: list[Value]
    names: dict[str, Value] = field(default_factory=dict)
    assigned: dict[str, Value] = field(default_factory=dict)
    """What its methods have stored on `self`."""
    heirs: list["Class"] = field(default_factory=list)
    lineage: list["Class"] = field(init=False)
    """Itself, then those of its ancestors that the project defines."""
    fields: list[str] = field(init=False)
    """The annotated names, which a dataclass takes as arguments."""
    set_on_self: frozenset[str] | None = None
    """The attributes that its methods assign, once somebody has asked."""

    def __post_init__(self) -> None:
        self.lineage = found = [self]
        for each in found:
            found += [base for base in each.bases if isinstance(base, Class) and base not in found]
        self.fields = [
            node.target.id
            for each in reversed(found)
            for node in each.node.body
            if type(node) is ast.AnnAssign and type(node.target) is ast.Name
        ]

    @property
    def place(self) -> Place:
        return Place(self.path, self.node.lineno)

    def declared(self, name: str) -> Value | None:
        """Return what a name stands for in the class's body, or in the nearest ancestor's."""
        for each in self.lineage:
            if name in each.names:
                return each.names[name]
        return None


@dataclass(slots=True, eq=False)
class Instance(Value):
    """An object of one of the project's classes; with no class, a `SimpleNamespace`."""

    of: Class | None
    names: dict[str, Value] = field(default_factory=dict)
    generic: bool = False
    """It stands for any object of the class, as `self` does."""


@dataclass(slots=True)
class TableEntry:
    """An element of a table, with its key if it has one and the conditions under which it is there."""

    value: Value
    key: Value | None = None
    when: When = ()


@dataclass(slots=True, eq=False)
class Table(Value):
    """A tuple, list, set or dict."""

    entries: list[TableEntry]
    keyed: bool = False
    complete: bool = True
    """It holds nothing but these entries, in this order."""

    @classmethod
    def of(cls, values: Iterable[Value]) -> "Table":
        return cls([TableEntry(value) for value in values])

    @property
    def values(self) -> list[Value]:
        return [entry.value for entry in self.entries]

    def add(self, entry: TableEntry) -> None:
        if len(self.entries) < limits.TABLE_ENTRIES and entry not in self.entries[-50:]:
            self.entries.append(entry)


@dataclass(slots=True, eq=False)
class Choice(Value):
    """One of several values, each with what must hold for it. None of them is a Choice."""

    options: list[tuple[When, Value]]


# What makes two alternatives the same. Tables, classes and objects are only ever themselves.
_IDENTITIES: dict[type, Callable[[Any], object]] = {
    Const: lambda value: (Const, value.value),
    Text: lambda value: (Text, value.pattern),
    Ref: attrgetter("dotted"),
    Function: attrgetter("node", "binding"),
    Test: attrgetter("condition"),
    Module: repr,
    InstalledVersion: repr,
}
_HOLDERS = frozenset({Choice, Table, Instance})
_CODE = frozenset({Ref, Function, Class, Module})
UNKNOWN = Unknown()
NONE = Const(None)
"""The only one, so that `is` finds it."""


def options(value: Value) -> list[tuple[When, Value]]:
    """Return a value's alternatives, each with its conditions. A plain value is its only one."""
    return value.options if type(value) is Choice else [((), value)]


def choice(candidates: Iterable[tuple[When, Value]]) -> Value:
    """Return one value that stands for any of these.

    Equal ones are merged, and only one unknown one is kept.
    """
    found: dict[object, tuple[When, Value]] = {}
    vague: tuple[When, Unknown] | None = None
    for when, value in _flattened(candidates):
        if type(value) is Unknown:
            vague = ((), _likelier(vague[1], value)) if vague else (when, value)
            continue
        identity = _IDENTITIES.get(type(value), id)(value)
        if identity in found and not _must_stay_apart(len(found), value, when):
            earlier, same = found[identity]
            found[identity] = tuple(filter(when.__contains__, earlier)), same
        elif len(found) < limits.ALTERNATIVES:
            found[(identity, when) if identity in found else identity] = when, value
    kept: list[tuple[When, Value]] = [*found.values()]
    if len(kept) > _FEW and is_data(value for _, value in kept):
        return UNKNOWN
    if vague:
        kept.append(vague)
    return Choice(kept) if len(kept) > 1 else kept[0][1] if kept else UNKNOWN


def _flattened(candidates: Iterable[tuple[When, Value]]) -> list[tuple[When, Value]]:
    """Return the candidates with each Choice replaced by its options."""
    found = []
    for outer, candidate in candidates:
        if type(candidate) is Choice:
            for inner, value in candidate.options:
                found.append(((outer + inner)[-_REMEMBERED_CONDITIONS:] if inner else outer, value))
        else:
            found.append((outer, candidate))
        if len(found) >= _MOST_CANDIDATES:
            return found[:_MOST_CANDIDATES]
    return found


def is_data(values: Iterable[Value | None]) -> bool:
    """Whether the first few values hold neither code nor the dotted name of any."""
    for value in islice(values, _FEW):
        for part in islice(contents(value, 2), _FEW) if value else ():
            if type(part) in _CODE or ((text := text_of(part)) and _DOTTED.fullmatch(text)):
                return False
    return True


def _must_stay_apart(count: int, value: Value, when: When) -> bool:
    """Whether a value is kept once for each branch that gives it.

    Two rows of a table may share one name, and still go with different values of another variable.
    """
    is_forked = bool(when) and when[-1].kind is Kind.UNKNOWN and bool(when[-1].value)
    return is_forked and count < _FEW and (isinstance(value, Ref) or " " not in (text_of(value) or " "))


def _likelier(one: Unknown, other: Unknown) -> Unknown:
    """Return that of two unknown values which is likelier to matter."""
    return other if _rank(other) > _rank(one) else one


def _rank(value: Unknown) -> tuple[bool, ...]:
    return value.shared, value.inspected, value.given is not None, value.about != ""


def text_of(value: Value | None) -> str | None:
    """Return the string that a value is, if it is wholly known."""
    return value.value if type(value) is Const and type(value.value) is str else None


def parsed(value: Value) -> Value:
    """Return what a parser of versions, or `int`, makes of a string."""
    return (
        replace(value, is_parsed=True)
        if isinstance(value, InstalledVersion | Const) and value is not NONE
        else value
    )


def pattern_of(value: Value | None) -> str:
    """Return a value as a string, with a HOLE for each unknown part."""
    if type(value) is Text:
        return value.pattern
    return str(value.value) if type(value) is Const else HOLE


def origins(value: Value | None) -> list[Origin]:
    """Return the parameters that a value may have come from."""
    if type(value) is Choice:
        return [found for _, each in value.options for found in origins(each)]
    given = getattr(value, "given", None)
    return [given] if given else []


def origin(*values: Value | None) -> Origin | None:
    """Return the first parameter that one of these values may have come from."""
    for value in values:
        if found := origins(value):
            return found[0]
    return None


def is_given(value: Value | None) -> bool:
    """Whether a value may have come from a parameter, so that a caller may know more of it."""
    return bool(origins(value))


def contents(value: Value, depth: int = 3) -> Iterable[Value]:
    """Return the simple values inside a choice, table or object, or else the value itself."""
    if type(value) is Choice:
        return _within([option for _, option in value.options[:40]], depth)
    if type(value) is Table:
        return _within((part for entry in value.entries[:40] for part in (entry.key, entry.value)), depth)
    if type(value) is Instance and not value.generic:
        return _within(value.names.values(), depth)
    return (value,)


def _within(parts: Iterable[Value | None], depth: int) -> Iterator[Value]:
    for part in parts if depth else ():
        if type(part) in _HOLDERS and part:
            yield from contents(part, depth - 1)
        elif part:
            yield part
