"""Small questions about syntax trees."""

import ast
from collections.abc import Iterator


def dotted(node: ast.AST) -> str | None:
    """Return `a.b.c` for a chain of names, otherwise None."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def last_name(node: ast.AST) -> str:
    """Return `c` for `a.b.c`, `a.b.c(...)` and `a.b.c[...]`; empty for anything else."""
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def text(node: ast.AST | None) -> str | None:
    """Return the value of a string literal, or None for anything else."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def texts(node: ast.AST) -> list[str]:
    """Return every string literal within a node."""
    return [value for inner in ast.walk(node) if (value := text(inner)) is not None]


def entries(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yield the items of a dictionary display whose keys are string literals."""
    if isinstance(node, ast.Dict):
        for key, value in zip(node.keys, node.values, strict=True):
            if name := text(key):
                yield name, value


def keyword(node: ast.AST, name: str) -> ast.expr | None:
    """Return the value of a keyword argument of a call or a class statement."""
    keywords = node.keywords if isinstance(node, ast.Call | ast.ClassDef) else []
    return next((given.value for given in keywords if given.arg == name), None)


def flag(call: ast.AST, name: str, default: bool) -> bool:
    """Return the truth of a keyword argument that is a constant, or else `default`."""
    given = keyword(call, name)
    return bool(given.value) if isinstance(given, ast.Constant) else default


def truth_on_import(test: ast.expr) -> bool | None:
    """Return the outcome of a condition that is the same whenever the module is imported."""
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return False
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return False
        case ast.UnaryOp(ast.Not(), operand):
            truth = truth_on_import(operand)
            return None if truth is None else not truth
        case ast.BoolOp(operator, values):
            truths, decisive = set(map(truth_on_import, values)), isinstance(operator, ast.Or)
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive
    return None
