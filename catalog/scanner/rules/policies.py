"""Tables that say, for a model class, which methods and sub-modules of its objects to replace."""

import ast
from dataclasses import replace

from catalog.scanner.code.spelling import is_dotted
from catalog.scanner.rules.submodules import is_module_class
from catalog.scanner.rules.tested_objects import upstream_path
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.naming import class_name, looks_like_a_class
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    Choice,
    Const,
    Function,
    Instance,
    Ref,
    Table,
    TableEntry,
    Unknown,
    Value,
    options,
    text_of,
)


def on_call(frame: Frame, call: Call) -> list[Store]:
    kinds = [value for value in call.everything if _is_model_class(frame, value)]
    if type(forward := call.keywords.get("forward")) is Function:
        # `Rule(when=Trigger(LlamaMLP), forward=split)`
        parts = (part for value in call.everything for part in _parts(value, 3))
        triggers = [part for part in parts if type(part) is Ref and _is_model_class(frame, part)][:1]
        method = Table([TableEntry(forward, Const("forward"))], keyed=True)
        return [store for kind in triggers for store in _methods(frame, call.node, kind, method)]
    if len(kinds) != 1:
        return []
    return _policy(frame, call.node, kinds[0], [value for value in call.everything if value is not kinds[0]])


def on_entry(frame: Frame, node: ast.expr, key: Value, value: Value) -> list[Store]:
    is_rule = isinstance(value, Instance | Unknown | Table) and _is_model_class(frame, key)
    return _policy(frame, node, key, [value]) if is_rule else []


def _policy(frame: Frame, node: ast.expr, kind: Value, rules: list[Value]) -> list[Store]:
    """Return the stores for the methods and sub-modules that these rules replace in a class."""
    stores = []
    for part in (part for rule in rules for part in _parts(rule, 4)):
        if isinstance(part, Table) and part.keyed:
            stores += _methods(frame, node, kind, part)
        elif isinstance(part, Instance | Unknown):
            stores += _swapped_child(frame, node, options(kind)[0][1], _fields_of(part))
    return stores


def _is_model_class(frame: Frame, value: Value) -> bool:
    """Whether the value is a model's class, or a name such as a Hub model's class may have."""
    first = value.options[0][1] if type(value) is Choice else value
    if type(first) is Const:
        return looks_like_a_class(text_of(first) or "")
    if type(first) is not Ref or not frame.machine.knowledge.is_indexed(first.dotted):
        return False
    symbol = frame.machine.knowledge.symbol(first.dotted)
    return symbol.kind == "class" and ".modeling_" in (symbol.canonical or "")


def _methods(frame: Frame, node: ast.expr, kind: Value, table: Table) -> list[Store]:
    """Return a store for each entry like `"forward": split_forward`."""
    first = options(kind)[0][1]
    path, name = upstream_path(frame, first), class_name(first)
    stores = []
    for entry in table.entries:
        method = text_of(entry.key) or ""
        if not (
            entry.key and method.isidentifier() and isinstance(options(entry.value)[0][1], Function | Unknown)
        ):
            continue
        store = Store(node, kind, entry.key, entry.value, "policy", on_instance=True)
        if path and frame.machine.knowledge.symbol(f"{path}.{method}").kind == "function":
            stores.append(store if type(first) is Ref else replace(store, owner=Ref(path, name)))
        elif not path and method == "forward":
            store.written, store.site = f"{name}.{method}", getattr(entry.key, "site", None)
            stores.append(replace(store, owner=Unknown(name), class_name=name, needs_family=True))
    return stores


def _swapped_child(frame: Frame, node: ast.expr, kind: Value, fields: list[Value]) -> list[Store]:
    """Return the store for a rule like `Child("mlp.up_proj", SplitLinear)`."""
    route = next((each for each in fields if is_dotted(text_of(each) or "")), None)
    classes = (each for each in fields if any(is_module_class(frame, one) for _, one in options(each)))
    if type(route) is not Const or (replacement := next(classes, None)) is None:
        return []
    knowledge, holder = frame.machine.knowledge, class_name(kind)
    written = f"{holder.rpartition('.')[2]}.{route.value}"
    store = Store(node, Unknown(), route, replacement, "policy", written=written, on_instance=True)
    store.site = route.site or frame.at(node)
    if child := knowledge.submodule_class(upstream_path(frame, kind), tuple(route.value.split("."))):
        module, _, name = child.rpartition(".")
        return [replace(store, owner=Ref(module), key=Const(name))]
    return [replace(store, family=knowledge.naming.of_class(holder), needs_family=True)]


def _fields_of(value: Value) -> list[Value]:
    """Return the values that an object, a table or a call's result was made of."""
    if isinstance(value, Instance) and not value.generic:
        return list(value.names.values())
    if isinstance(value, Table):
        # A table keyed by classes holds the rules of other classes.
        return [entry.value for entry in value.entries[:20] if entry.key is None or _is_field(entry.key)]
    return list(value.parts) if isinstance(value, Unknown) else []


def _is_field(key: Value) -> bool:
    return bool(text := text_of(key)) and not looks_like_a_class(text or "")


def _parts(value: Value, depth: int) -> list[Value]:
    """Return a value and all that is nested in it, down to a depth."""
    found = [each for _, each in options(value)[:4]]
    return found + [
        part for each in found if depth for inner in _fields_of(each) for part in _parts(inner, depth - 1)
    ]
