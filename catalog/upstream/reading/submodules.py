"""The sub-modules that a model class builds in its `__init__`: `self.mlp = LlamaMLP(config)`."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from catalog.upstream.bindings import EACH, SUBMODULE, Binding, Kind
from catalog.upstream.reading.namespaces import ModuleWalk
from catalog.upstream.reading.syntax import last_name

# Stands for a class that is computed, or that another library defines.
_OTHER = "?:"


def submodule_bindings(walk: ModuleWalk, tree: ast.Module) -> Iterator[tuple[tuple[str, str], Binding]]:
    """Yield the class and stored name of each sub-module, with the classes that it may have as `bases`."""
    tables = {
        node.targets[0].id: node.value.values
        for node in tree.body
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Dict)
    }
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            for name, callees in _constructed(node).items():
                classes = [each for callee in callees for each in _classes(callee, tables, walk)]
                if set(classes) - {_OTHER}:
                    binding = Binding(Kind.ATTRIBUTE, bases=tuple(dict.fromkeys(classes)))
                    yield (node.name, SUBMODULE + name), binding


def _constructed(kind: ast.ClassDef) -> dict[str, list[ast.expr]]:
    """Return what is called to make each attribute. The items of a list go under its name plus `[]`."""
    found: dict[str, list[ast.expr]] = defaultdict(list)
    initialisers = (each for each in kind.body if getattr(each, "name", "") == "__init__")
    for node in (node for each in initialisers for node in ast.walk(each)):
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Call(args=[items]) as call) if (
                last_name(call) == "ModuleList"
            ):
                listed = [items.elt] if isinstance(items, ast.ListComp | ast.GeneratorExp) else []
                for item in listed or getattr(items, "elts", []):
                    found[name + EACH] += _callees(item)
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], value):
                found[name] += _callees(value)
            case ast.Call(ast.Attribute(ast.Attribute(ast.Name("self"), name), "append"), [item]):
                found[name + EACH] += _callees(item)
    return found


def _callees(value: ast.expr) -> list[ast.expr]:
    match value:
        case ast.IfExp(_, one, other):
            return _callees(one) + _callees(other)
        case ast.Call(ast.Attribute(kind, "_from_config")) | ast.Call(kind):
            return [kind]
        case ast.Constant(None):
            return []
    return [value]


def _classes(callee: ast.expr, tables: dict[str, list[ast.expr]], walk: ModuleWalk) -> list[str]:
    """Return a reference to each class that a callee may be, as with `ATTENTION_CLASSES[name]`."""
    match callee:
        case ast.Subscript(ast.Name(table)) if table in tables:
            return [each for value in tables[table] for each in _classes(value, {}, walk)]
        case ast.Name(name) if name in walk.top.names and name[0].isupper():
            return [walk.reference(callee, walk.top) or _OTHER]
    return [_OTHER]
