"""Parse a module without its docstrings and function bodies, which are nine tenths of the work."""

import ast
import re
from contextlib import suppress
from importlib.util import decode_source
from zlib import crc32

from catalog.sources.parsing import parse, parse_any_version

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
# The special methods stay whole, since their bodies say which names exist or are accepted.
_CUT = re.compile(
    r"(\n( *+)def (?!__getattr__|__init_subclass__|__setattr__\(cls)"
    r"\w++\((?:\n(?:\2 [^\n]*+\n|\n)*+\2\))?[^\n]*:) *+"
    r"((?:\n\2 [^\n]*+|\n *+(?=\n))++)"
)


def parse_outline(source: bytes, bodies: list[str] | None = None) -> ast.Module:
    """Return the module's tree, in which a body is only its position in the list `bodies`.

    Where the cut leaves broken syntax, the whole source is parsed instead and `bodies` stays empty.
    """
    texts = [] if bodies is None else bodies

    def cut(found: re.Match[str]) -> str:
        texts.append(found[3])
        return f"{found[1]} {len(texts) - 1}"

    with suppress(SyntaxError, ValueError):
        return parse(_CUT.sub(cut, _code(source)))
    texts.clear()
    return parse_whole(source)


def parse_whole(source: bytes) -> ast.Module:
    """Return the tree with all its bodies, which have the fingerprints that they have when they are cut."""
    with suppress(SyntaxError, ValueError):
        return parse(_code(source))
    try:
        return parse(source)
    except SyntaxError:
        tree, rewritten = parse_any_version(decode_source(source))
    with suppress(SyntaxError, ValueError):
        return parse(_code(rewritten.encode()))
    return tree


def _code(source: bytes) -> str:
    """Return the text without comments, and with a checksum in place of each long string."""
    return _STRETCH.sub(
        lambda found: found[1] + (f'"{crc32(found[2].encode())}"' if found[2] else ""), decode_source(source)
    )
