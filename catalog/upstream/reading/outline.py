"""Parse a module without its docstrings and function bodies, which are nine tenths of the work."""

import ast
import re
import warnings
from contextlib import suppress
from importlib.util import decode_source

_LONG_STRING = r"""Q{3}(?:[^Q\\]++|\\.|Q(?!QQ))*+Q{3}"""
_SHORT_STRING = r"""Q(?!QQ)(?:[^Q\\\n]++|\\.)*+Q"""


def _either_quote(pattern: str) -> str:
    return "|".join(pattern.replace("Q", quote) for quote in "\"'")


# Code and short strings, up to the next comment or long string.
_STRETCH = re.compile(
    rf"""((?:[^"'#]++|{_either_quote(_SHORT_STRING)})*+)(?:#[^\n]*+|({_either_quote(_LONG_STRING)})|.|\Z)""",
    re.DOTALL,
)
# A header, up to the bracket that a formatter leaves last on its line or level with `def`, then the body.
_FUNCTION = (
    r"(\n( *+)def (?!KEPT)\w++\((?:\n(?:\2 [^\n]*+\n|\n)*+\2\))?[^\n]*:) *+"
    r"(?:\n\2 [^\n]*+|\n *+(?=\n))++"
)
# These special methods stay whole, since their bodies say which names exist.
_CUT = re.compile(_FUNCTION.replace("KEPT", "__getattr__|__init_subclass__"))
_CUT_BUT_INITIALISERS = re.compile(_FUNCTION.replace("KEPT", "__getattr__|__init_"))


def parse_outline(source: bytes, *, with_initialisers: bool = False) -> ast.Module:
    """The module's tree. Where the cut leaves broken syntax, the whole source is parsed instead."""
    cut = _CUT_BUT_INITIALISERS if with_initialisers else _CUT
    with suppress(SyntaxError, ValueError):
        code = _STRETCH.sub(lambda found: found[1] + ('""' if found[2] else ""), decode_source(source))
        return parse(cut.sub(lambda found: found[1] + " ...", code))
    return parse(source)


def parse(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
