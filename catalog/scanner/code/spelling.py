"""Expressions as names. Nothing that a scan reports holds more of the source than this."""

import ast
import re
from functools import lru_cache

from catalog.scanner import limits

_TRANSPARENT = frozenset(
    {"classmethod", "staticmethod", "property", "partial", "partialmethod", "MethodType"}
)
_LONGEST_KEY = 100
_NOT_IN_NAMES = frozenset(' "[]')
_MARKER = re.compile(
    r"patched|applied|installed|wrapped|hooked|already|_done\b|orig|_old|_patch\b", re.IGNORECASE
)


def spell(node: ast.expr | None, depth: int = 12) -> str:
    """Return an expression as a chain of names, items and calls. Anything else in it becomes `...`."""
    if depth == 0:
        return "..."
    match node:
        case ast.Name():
            return node.id[: limits.NAME_LENGTH]
        case ast.Attribute():
            return f"{spell(node.value, depth - 1)}.{node.attr}"[: limits.NAME_LENGTH]
        case ast.Subscript():
            return f"{spell(node.value, depth - 1)}[{spell(node.slice, depth - 1)}]"[: limits.NAME_LENGTH]
        case ast.Call():
            arguments = ", ".join(spell(argument, depth - 1) for argument in node.args[:3])
            return f"{spell(node.func, depth - 1)}({arguments})"[: limits.NAME_LENGTH]
        case ast.Constant(value=str(text)) if is_name_like(text):
            return f'"{text}"'
        case ast.Constant(value=int(number)) if abs(number) < 10**6:
            return str(number)
    return "..."


def spell_value(node: ast.expr | None) -> str | None:
    """Return the name of what is assigned: `fast` for `staticmethod(fast)`, `wrap(...)` for `wrap(x)`."""
    match node:
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return spell(node)
        case ast.Lambda():
            return "lambda"
        case ast.Constant(value=bool() | None):
            return repr(node.value)
        case ast.Call(func=ast.Attribute(attr="__get__", value=function)):
            return spell_value(function)
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[first, *_]) if (
            name in _TRANSPARENT
        ):
            return spell_value(first)
        case ast.Call(func=ast.Call(func=ast.Name(id="wraps") | ast.Attribute(attr="wraps")), args=[first]):
            return spell_value(first)
        case ast.Call():
            return f"{spell(node.func)}(...)"
    return None


def spell_default(node: ast.expr | None) -> str | None:
    """Return a plain default as Python spells it, also from `field(default=...)`."""
    if type(node) is ast.Call:
        node = next((each.value for each in node.keywords if each.arg == "default"), None)
    if type(node) is not ast.Constant or type(node.value) is bytes:
        return None
    return repr(node.value) if not node.value or is_name_like(str(node.value)) else None


def is_name_like(text: str) -> bool:
    """Whether a string is short and plain enough to be reported as a name or key."""
    return 0 < len(text) <= _LONGEST_KEY and text.isprintable() and _NOT_IN_NAMES.isdisjoint(text)


def is_dotted(text: str) -> bool:
    """Whether a string is an identifier, or several joined by dots."""
    return len(text) <= limits.NAME_LENGTH and all(map(str.isidentifier, text.split(".")))


def is_class_name(name: str) -> bool:
    """Whether a name is capitalised as a class's is, and not as a constant's."""
    return name.lstrip("_")[:1].isupper() and not (name.isupper() and "_" in name)


@lru_cache(maxsize=4096)
def is_marker(name: str) -> bool:
    """Whether a name looks like a flag or a backup that patching leaves behind, as `_is_patched` does."""
    return bool(_MARKER.search(name))
