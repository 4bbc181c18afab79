"""One listed line of Python, which may stop at an open bracket: what it writes to, and what it writes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from catalog.domain.errors import InputError

_TOKEN = re.compile(
    r"""(?P<string>\"\"\".*?\"\"\"|'''.*?'''|(?!\"\"\"|''')(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))
      | (?P<unclosed>["'].*) | (?P<comment>\#.*) | [=!<>:]= | [=,()\[\]{}]""",
    re.VERBOSE | re.DOTALL,
)
_NAME_TO_NAME = re.compile(r"([^\W\d][\w.]{0,999}) = ([\w.]+)")
_CALL = re.compile(r"(setattr|delattr)\s*\(")
_DELETION = re.compile(r"del\s")
_LITERAL_NAME = re.compile(r"""(["'])([^\W\d]\w*)\1""")
_OWNER = re.compile(r"[^\W\d][\w.]*")
_PLACE = re.compile(r"[^\W\d]\w*(?:\s*\.\s*[^\W\d]\w*|\(.*\)|\[.*\])*")


@dataclass(frozen=True, slots=True)
class Statement:
    """What a listed line writes to, and what it writes there."""

    written: str
    replacement: str | None
    cut: bool = False
    """The replacement goes on in a line that the list does not have."""


@lru_cache(maxsize=4096)
def parse_statement(text: str) -> Statement:
    """Read an assignment, a `del`, or a call of `setattr` or `delattr`. Refuse anything else."""
    if plain := _NAME_TO_NAME.fullmatch(text):  # most rows, and several times quicker
        return Statement(plain[1], plain[2])
    code, cut = _without_comment(text.strip())
    if call := _CALL.match(code):
        return _attribute_call(call[1], code[call.end() :], cut)
    equals = next((at for at, token, depth in _tokens(code) if token == "=" and depth == 0), None)
    if _DELETION.match(code) and equals is None:
        return Statement(code[4:].strip(), None)
    if equals is None:
        raise InputError(f"expected an assignment or a setattr call, not {shorten(text)!r}")
    written = code[:equals].rstrip("+-*/|&^%@").rstrip()
    if "[" not in written.partition(":")[0]:
        written = written.partition(":")[0].rstrip()  # an annotation
    if len(written) > 1000 or not _PLACE.match(written):
        raise InputError(f"nothing that can be written to stands left of the = in {shorten(text)!r}")
    replacement = code[equals + 1 :].strip()
    return Statement(written, replacement or None, cut or not replacement)


def shorten(text: str) -> str:
    """Return a text cut to a length that suits a message."""
    return text if len(text) <= 70 else text[:67] + "..."


def _tokens(code: str) -> Iterator[tuple[int, str, int]]:
    """Yield the position, the kind and the depth after each bracket, comma, `=`, string and comment."""
    depth = 0
    for match in _TOKEN.finditer(code):
        token = match.lastgroup or match[0]
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        yield match.start(), token, depth


def _without_comment(text: str) -> tuple[str, bool]:
    """Return a line's code, and whether that goes on in the next line."""
    at, token, depth = [(0, "", 0), *_tokens(text)][-1]
    code = text[:at].rstrip() if token == "comment" else text
    return code.removesuffix("\\").rstrip(), depth > 0 or token == "unclosed" or code.endswith("\\")


def _attribute_call(function: str, rest: str, cut: bool) -> Statement:
    """Read a call of `setattr` or `delattr`. `rest` is what follows its opening bracket."""
    end = next((at for at, _, depth in _tokens(rest) if depth < 0), len(rest))
    commas = [at for at, token, depth in _tokens(rest[:end]) if token == "," and depth == 0][:2]
    parts = [
        rest[start + 1 : stop].strip() for start, stop in zip([-1, *commas], [*commas, end], strict=True)
    ]
    owner, name, value = [*parts, "", ""][:3]
    literal = _LITERAL_NAME.fullmatch(name)
    if literal and _OWNER.fullmatch(owner):
        written = f"{owner}.{literal[2]}"
    else:
        written = f"{function}({', '.join(filter(None, (owner, name)))})"
    return Statement(written, value.removesuffix(",").rstrip() or None, cut)
