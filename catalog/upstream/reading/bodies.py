"""What a function's body says by itself: its fingerprint, what it returns, and what it puts on `self`."""

import ast
from collections import defaultdict
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from catalog.sources.parsing import parse
from catalog.upstream.bindings import EACH, ONE_VALUE, SUBMODULE
from catalog.upstream.reading.syntax import dotted, keyword, last_name, text

# Stands for a value that the source does not tell.
UNTOLD = "?"
# What the name of a parameter begins with, where a value is simply that parameter.
GIVEN = "$"

_REGISTERING = ("register_buffer", "register_parameter", "add_module", "register_module", "__setattr__")
_TENSOR_METHODS = ("view", "reshape", "to", "contiguous", "type_as", "transpose", "view_as", "reshape_as")
_CONTAINERS = ("ModuleList", "Sequential")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
# Those that differ between Pythons, or only describe the code.
_IGNORED_FIELDS = ("ctx", "kind", "type_comment", "annotation", "returns", "type_params", "simple")
_FIELDS: dict[type, tuple[str, ...]] = {
    kind: tuple(name for name in vars(kind).get("_fields", ()) if name not in _IGNORED_FIELDS)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}


class Summary(NamedTuple):
    """What was read from one body. Names stand as written, since the same text may be in many modules."""

    fingerprint: str
    # Each a tuple's length (`2`, or `2+` if it may grow), `ONE_VALUE`, `UNTOLD`, a called name, or a
    # route from `self`.
    returns: tuple[str, ...]
    # For each attribute of `self`, what is called to make it. `*` stands for computed names.
    stores: dict[str, list[str]]
    # The methods that it calls on `self`.
    calls: frozenset[str]
    # The attributes that it sets on other objects.
    assigns: frozenset[str]


@lru_cache(maxsize=60_000)
def summarise_text(body: str) -> Summary:
    """Summarise a body that `parse_outline` cut out. Most recur in other models and releases."""
    return summarise(parse(f"if 1:{body}\n").body[0].body)  # type: ignore[attr-defined]


def summarise(body: list[ast.stmt]) -> Summary:
    """Return the summary of a function's statements."""
    statements = _own_statements(body)
    variables: dict[str, list[ast.expr | None]] = defaultdict(list)
    attributes: list[tuple[str, ast.expr | None]] = []
    calls, assigns, grown = set(), set(), set()
    for node in sorted(statements, key=lambda node: getattr(node, "lineno", 0)):
        for target, value in _assignments(node):
            if type(target) is ast.Name and node in body:
                # What is assigned under no condition replaces all earlier values.
                variables[target.id] = [value]
            elif type(target) is ast.Name:
                variables[target.id].append(value)
            elif type(target) is ast.Attribute and dotted(target.value) == "self":
                attributes.append((target.attr, value))
            elif type(target) is ast.Attribute and not last_name(target.value).endswith("config"):
                assigns.add(target.attr)
        match node:
            case ast.AugAssign(ast.Name(name)):
                grown.add(name)
            case ast.Expr(ast.Call() as call) | ast.Assign(_, ast.Call() as call):
                attributes += _set_by_call(call)
                if type(call.func) is ast.Attribute and dotted(call.func.value) == "self":
                    calls.add(call.func.attr)
    stores: dict[str, list[str]] = {}
    for name, value in attributes:
        if isinstance(value, ast.Call) and last_name(value) in _CONTAINERS:
            items = [maker for item in _items(value) for maker in _makers(item, variables)]
            stores.setdefault(name + EACH, []).extend(items)
        stores.setdefault(name, []).extend(_makers(value, variables))
    results = [node.value for node in statements if type(node) is ast.Return]
    returns = {shape for value in results for shape in _shapes(value, variables, grown)}
    return Summary(_fingerprint(body), tuple(sorted(returns)), stores, frozenset(calls), frozenset(assigns))


def _fingerprint(body: list[ast.stmt]) -> str:
    """Hash the syntax tree. `ast.dump` takes four times as long, and differs between Pythons."""
    words: list[object] = []
    pending: list[object] = [body]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is ast.Name:
            words.append(node.id)  # type: ignore[attr-defined]
        elif (fields := _FIELDS.get(kind)) is not None:
            words.append(kind.__name__)
            for name in fields:
                pending.append(getattr(node, name))
        elif isinstance(node, list):
            if node and isinstance(node[0], ast.stmt):
                node = [
                    each for each in node if not (type(each) is ast.Expr and text(each.value) is not None)
                ]
            words.append(len(node))
            pending += node
        else:
            words.append(node)
    return blake2b(ascii(words).encode(), digest_size=3).hexdigest()


def _own_statements(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return the statements at any depth, but for those of nested functions and classes."""
    found = list(body)
    for node in found:
        if not isinstance(
            node, ast.Assign | ast.Expr | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        ):
            for block in _BLOCKS:
                found += getattr(node, block, ())
    return found


def _assignments(node: ast.stmt) -> list[tuple[ast.expr, ast.expr | None]]:
    """Return what a statement binds, each with its value where it has one of its own."""
    found: list[tuple[ast.expr, ast.expr | None]] = []
    if type(node) is ast.Assign:
        found += [(target, node.value) for target in node.targets]
    elif type(node) is ast.AnnAssign and node.value:
        found.append((node.target, node.value))
    elif type(node) is ast.For:
        found.append((node.target, None))
    elif type(node) is ast.With:
        found += [(item.optional_vars, None) for item in node.items if item.optional_vars]
    for target, _ in found:
        if isinstance(target, ast.Tuple | ast.List):
            found += [(part, None) for part in target.elts]
    return found


def _set_by_call(call: ast.Call) -> list[tuple[str, ast.expr | None]]:
    """Return the attributes of `self` that a call such as `setattr` sets, each with its value if known."""
    match call:
        case ast.Call(ast.Name("setattr"), [ast.Name("self"), name, value]):
            return [(text(name) or "*", value)]
        case ast.Call(ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super")), method), given) if (
            method in _REGISTERING
        ):
            return [(text(given[0] if given else keyword(call, "name")) or "*", None)]
        case ast.Call(ast.Attribute(ast.Attribute(ast.Name("self"), "__dict__"), "update")):
            return [("*", None)]
        case ast.Call(ast.Attribute(ast.Attribute(ast.Name("self"), name), "append"), [item]):
            return [(name + EACH, item)]
    return []


def _items(container: ast.Call) -> list[ast.expr]:
    """Return the expressions that make the items of a `ModuleList` or the like."""
    match container.args:
        case [ast.ListComp(item) | ast.GeneratorExp(item)]:
            return [item]
        case [ast.List(items) | ast.Tuple(items)]:
            return items
        case [ast.Name() as variable]:
            return [ast.Starred(variable)]
    return []


def _makers(value: ast.expr | None, variables: dict[str, list[ast.expr | None]]) -> list[str]:
    """Return what is called to make a value. `TABLE[]` stands for any class in a module's table."""
    match value:
        case ast.IfExp(_, one, other):
            return _makers(one, variables) + _makers(other, variables)
        case ast.Call(ast.Subscript(ast.Name(table))):
            return [table + EACH]
        case ast.Call(ast.Attribute(kind, "_from_config")) | ast.Call(kind):
            return [UNTOLD if (name := dotted(kind)) is None or name in variables else name]
        case ast.Constant(None):
            return []
        case ast.Name(name) if name in variables:
            return [maker for each in variables[name] for maker in _makers(each, {})]
        case ast.Name(name):
            return [GIVEN + name]
    return [UNTOLD]


def _shapes(value: ast.expr | None, variables: dict[str, list[ast.expr | None]], grown: set[str]) -> set[str]:
    """Return the shapes that a returned value may have. `grown` names the variables that `+=` extends."""
    match value:
        case ast.Tuple(parts):
            fixed = sum(type(part) is not ast.Starred for part in parts)
            return {f"{fixed}{'+' * (fixed < len(parts))}"}
        case ast.IfExp(_, one, other):
            return _shapes(one, variables, grown) | _shapes(other, variables, grown)
        case ast.Name(name) if name in variables:
            others = {key: each for key, each in variables.items() if key != name}
            found = {shape for each in variables[name] for shape in _shapes(each, others, grown)}
            return {f"{shape}+" if name in grown and shape.isdigit() else shape for shape in found}
        case ast.Call(ast.Attribute(_, method)) if method in _TENSOR_METHODS:
            return {ONE_VALUE}
        case ast.BinOp(ast.Name("residual")) | ast.BinOp(_, ast.MatMult() | ast.Div() | ast.Sub()):
            return {ONE_VALUE}
        case ast.Call(callee) if name := dotted(callee) or "":
            return {f"{name}()" if name.startswith(SUBMODULE) else name}
        case ast.Attribute() if (route := dotted(value) or "").startswith(SUBMODULE):
            return {route}
    return {UNTOLD}
