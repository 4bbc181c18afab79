"""Rewrite the syntax of newer Pythons as Python 3.11 reads it. Every statement stays on its line."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import libcst as cst

_STRINGS = (cst.ConcatenatedString, cst.FormattedString, cst.TemplatedString)
_EMPTY = cst.Module([])


def rewrite(text: str) -> str:
    """Return the rewritten source. Raise SyntaxError if no version of Python accepts it."""
    try:
        module = cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        raise SyntaxError("invalid syntax", (None, error.raw_line, None, None)) from None
    with warnings.catch_warnings(action="ignore"):
        return module.visit(_Rewriter()).code


class _Rewriter(cst.CSTTransformer):
    """Turns each newer construct into an older one with the same names and lines."""

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, _STRINGS)

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        match node := updated_node:
            case cst.ConcatenatedString() | cst.FormattedString() | cst.TemplatedString():
                return node if _is_accepted(node) else _on_same_lines(" + ".join(self._terms(node)), node)
            case (
                cst.FunctionDef(type_parameters=cst.TypeParameters() as parameters)
                | cst.ClassDef(type_parameters=cst.TypeParameters() as parameters)
            ):
                gap = _line_breaks(_lines(node.whitespace_after_name) + _lines(parameters))
                return node.with_changes(type_parameters=None, whitespace_after_name=gap)
            case cst.TypeAlias():
                plain = node.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
                target = cst.AssignTarget(node.name, _line_breaks(_lines(plain) - _lines(node.value)))
                return cst.Assign([target], node.value, node.semicolon)
            case (
                cst.ExceptHandler(type=cst.Tuple(lpar=[]) as caught)
                | cst.ExceptStarHandler(type=cst.Tuple(lpar=[]) as caught)
            ):
                return node.with_changes(
                    type=caught.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
                )
            case cst.LazyImport():
                return cst.Import(node.names, node.semicolon)
            case cst.LazyImportFrom():
                kept = ("module", "names", "relative", "lpar", "rpar", "semicolon", "whitespace_after_import")
                return cst.ImportFrom(**{name: getattr(node, name) for name in kept})
            case cst.ListComp() | cst.SetComp() | cst.GeneratorExp() if isinstance(
                node.elt, cst.StarredElement
            ):
                loop = _with_loop(node.for_in, "_item", _code(node.elt.value))
                return node.with_changes(elt=cst.Name("_item"), for_in=loop)
            case cst.StarredDictComp():
                loop = _with_loop(node.for_in, "_key, _item", f"({_code(node.value)}).items()")
                kept_parts = {name: getattr(node, name) for name in ("lbrace", "rbrace", "lpar", "rpar")}
                return cst.DictComp(cst.Name("_key"), cst.Name("_item"), loop, **kept_parts)
        return node

    def _terms(self, string: cst.BaseExpression) -> Iterator[str]:
        """Yield the code of a string's texts and fields, which add up to it."""
        if isinstance(string, cst.ConcatenatedString):
            yield from self._terms(string.left)
            yield from self._terms(string.right)
        elif isinstance(string, cst.SimpleString):
            yield repr(string.evaluated_value)
        elif isinstance(string, cst.FormattedString | cst.TemplatedString):
            yield "''"
            parts: Sequence[Any] = string.parts
            for part in parts:
                if isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
                    text = part.value.replace("{{", "{").replace("}}", "}")
                    prefix = "r" if "r" in string.prefix else ""
                    # The space keeps a last quote or backslash from joining the closing quote.
                    yield repr(ast.literal_eval(f"{prefix}{string.end}{text} {string.end}")[:-1])
                else:
                    is_plain = not (part.conversion or part.format_spec or part.equal)
                    yield f"{'str' if is_plain else 'format'}(({_code(part.expression.visit(self))}))"


def _is_accepted(string: cst.BaseExpression) -> bool:
    """Whether the running Python parses a string as it stands."""
    try:
        ast.parse(f"({_code(string)})")
    except SyntaxError:
        return False
    return True


def _on_same_lines(code: str, original: cst.CSTNode) -> cst.BaseExpression:
    """Return code as an expression that spans as many lines as the one that it replaces."""
    padding = "\n" * (_lines(original) - code.count("\n"))
    return cst.parse_expression(f"({code}{padding})")


def _with_loop(loops: cst.CompFor, names: str, iterable: str) -> cst.CompFor:
    """Return a comprehension's loops with one more inside them."""
    if loops.inner_for_in:
        return loops.with_changes(inner_for_in=_with_loop(loops.inner_for_in, names, iterable))
    added = cst.ensure_type(cst.parse_expression(f"[0 for {names} in ({iterable})]"), cst.ListComp)
    return loops.with_changes(inner_for_in=added.for_in)


def _line_breaks(count: int) -> cst.SimpleWhitespace:
    return cst.SimpleWhitespace(" \\\n" * count)


def _lines(node: cst.CSTNode) -> int:
    return _code(node).count("\n")


def _code(node: cst.CSTNode) -> str:
    return _EMPTY.code_for_node(node)
