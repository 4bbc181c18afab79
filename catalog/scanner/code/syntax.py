"""Parsing a file, and walking its statements without recursion."""

import ast
import re
from collections.abc import Iterator
from operator import attrgetter

from catalog.sources.parsing import parse_any_version

Def = ast.FunctionDef | ast.AsyncFunctionDef

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NESTING = frozenset(
    {ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith}
    | {ast.Try, ast.TryStar, ast.ExceptHandler, ast.Match, ast.match_case}
)
_BLOCKS_OF = {
    kind: [block for block in _BLOCKS if block in vars(kind)["_fields"]]
    for kind in _NESTING | {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef}
}
_SHORT_LINES = 10
_NAME = attrgetter("arg")
# A `#` that no quote follows cannot stand in a one-line string. One after two spaces hardly ever does.
_COMMENT = re.compile(r"""#(?:(?<=  #) .*|[^\n"']*$)""", re.MULTILINE)


class Unparsable(Exception):
    """A file cannot be parsed. The message is the reason that the user sees."""


def parse(text: str) -> ast.Module:
    return parse_file(text)[0]


def parse_file(text: str) -> tuple[ast.Module, str]:
    """Return a file's tree and the text that it stands for, in which newer syntax is rewritten."""
    try:
        return parse_any_version(text)
    except SyntaxError as error:
        where = f" at line {error.lineno}" if error.lineno else ""
        raise Unparsable(f"syntax error{where}") from None
    except RecursionError:
        raise Unparsable("nested too deeply to parse") from None
    except ValueError:
        raise Unparsable("not text") from None


def code_lines(text: str) -> list[str]:
    """Return a file's lines without their comments, for a look at its words."""
    return _COMMENT.sub("", text).split("\n")


def shed_bodies(tree: ast.Module) -> None:
    """Empty the longer functions. Most are never evaluated, and their trees would fill the memory."""
    for node, _, _ in top_level(tree.body):
        if isinstance(node, Def) and (node.end_lineno or 0) - node.lineno > _SHORT_LINES:
            node.body = []


def parse_body(function: Def, text: str) -> list[ast.stmt]:
    """Return a function's statements, from its own lines of the file and with their numbers."""
    lines = text.split("\n", function.end_lineno or -1)[function.lineno - 1 : function.end_lineno]
    # A form feed resets the indentation.
    is_indented = bool(lines[0][: function.col_offset].rpartition("\f")[2])
    lead = "\n" * (function.lineno - 2) + "if 1:\n" if is_indented else "\n" * (function.lineno - 1)
    tree = parse(lead + "\n".join([*lines, "", ""]))
    return next(node.body for node, _, _ in top_level(tree.body) if isinstance(node, Def))


def statements_in(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return every statement at any depth, in no particular order."""
    found = list(body)
    for node in found:
        if type(node) in _BLOCKS_OF:
            for block in _BLOCKS_OF[type(node)]:
                found += getattr(node, block)
    return found


def parameter_names(function: Def | ast.Lambda) -> tuple[list[str], list[str]]:
    """Return the names of the positional parameters, and the same followed by the keyword-only ones."""
    signature = function.args
    positional = [*map(_NAME, signature.posonlyargs + signature.args)]
    return positional, [*positional, *map(_NAME, signature.kwonlyargs)]


def last_name(node: ast.expr | None) -> str:
    """Return `wraps` for both `wraps` and `functools.wraps`, and nothing for any other expression."""
    return node.id if type(node) is ast.Name else node.attr if type(node) is ast.Attribute else ""


def dotted_name(node: ast.expr) -> str:
    """Return `a.b.c` for a chain of names, and nothing for any other expression."""
    if type(node) is ast.Attribute:
        return (start := dotted_name(node.value)) and f"{start}.{node.attr}"
    return node.id if type(node) is ast.Name else ""


def root_name(node: ast.expr | None) -> str:
    """Return the name that an expression starts with: `a` for `a.b[c]().d`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def top_level(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str, bool]]:
    """Yield the statements outside functions, in order, each with its class and whether loading runs it."""
    pending = [(node, "", True) for node in reversed(body)]
    while pending:
        node, owner, on_load = pending.pop()
        yield node, owner, on_load
        if isinstance(node, ast.ClassDef):
            pending += [(inner, node.name, on_load) for inner in reversed(node.body)]
        elif type(node) in _NESTING:
            test = node.test if isinstance(node, ast.If) else None
            for_checkers = "TYPE_CHECKING" in (getattr(test, "id", ""), getattr(test, "attr", ""))
            for block in reversed(_BLOCKS_OF[type(node)]):
                runs = on_load and not (for_checkers and block == "body")
                pending += [(inner, owner, runs) for inner in reversed(getattr(node, block))]
