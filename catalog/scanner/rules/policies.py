"""Tables that say, for a model class, which methods and sub-modules of its objects to replace."""

import ast

from catalog.domain.scan import Unread
from catalog.scanner.frames import Call, Frame
from catalog.scanner.values import (
    Choice,
    Class,
    Function,
    Instance,
    Ref,
    Table,
    Unknown,
    Value,
    options,
    text_of,
)
from catalog.scanner.writes import Store


def on_call(frame: Frame, call: Call) -> list[Store]:
    kinds = [value for value in call.everything if _is_model_class(frame, value)]
    if len(kinds) != 1:
        return []
    return _policy(frame, call.node, kinds[0], [value for value in call.everything if value is not kinds[0]])


def on_entry(frame: Frame, node: ast.expr, key: Value, value: Value) -> list[Store]:
    is_rule = _is_model_class(frame, key) and isinstance(value, Instance | Unknown | Table)
    return _policy(frame, node, key, [value]) if is_rule else []


def _policy(frame: Frame, node: ast.expr, kind: Value, rules: list[Value]) -> list[Store]:
    """Methods are recorded. Sub-modules, named by a path inside the model, are only counted."""
    stores = []
    for part in (part for rule in rules for part in _parts(rule, 4)):
        if isinstance(part, Table) and part.keyed:
            for entry in part.entries:
                if _is_method(frame, kind, entry.key) and isinstance(
                    options(entry.value)[0][1], Function | Unknown
                ):
                    stores.append(
                        Store(node, kind, entry.key or part, entry.value, "policy", on_instance=True)
                    )
        elif isinstance(part, Instance | Unknown) and _swaps_child(_inside(part)):
            frame.machine.facts.unread.add(Unread(frame.path, node.lineno, "policy"))
    return stores


def _is_model_class(frame: Frame, value: Value) -> bool:
    first = value.options[0][1] if type(value) is Choice else value
    if type(first) is not Ref or not frame.machine.knowledge.is_indexed(first.dotted):
        return False
    symbol = frame.machine.knowledge.symbol(first.dotted)
    return symbol.kind == "class" and ".modeling_" in (symbol.canonical or "")


def _is_method(frame: Frame, kind: Value, key: Value | None) -> bool:
    first, name = options(kind)[0][1], text_of(key)
    if not (isinstance(first, Ref) and name and name.isidentifier()):
        return False
    return frame.machine.knowledge.symbol(f"{first.dotted}.{name}").kind == "function"


def _swaps_child(fields: list[Value]) -> bool:
    firsts = [options(field)[0][1] for field in fields]
    return any(map(text_of, firsts)) and any(isinstance(field, Class) for field in firsts)


def _inside(value: Value) -> list[Value]:
    if isinstance(value, Instance) and not value.generic:
        return list(value.names.values())
    if isinstance(value, Table):
        # A table keyed by classes holds the rules of other classes.
        return [entry.value for entry in value.entries[:20] if entry.key is None or text_of(entry.key)]
    return list(value.parts) if isinstance(value, Unknown) else []


def _parts(value: Value, depth: int) -> list[Value]:
    found = [each for _, each in options(value)[:4]]
    return found + [
        part for each in found if depth for inner in _inside(each) for part in _parts(inner, depth - 1)
    ]
