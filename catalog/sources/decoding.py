"""Source files as text, however they were saved."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_DECLARATION = re.compile(rb"(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
# These two take quadratic time, and no source is written in them.
_REFUSED = ("punycode", "idna")


def decode_source(data: bytes) -> str:
    """Decode by byte-order mark, declaration or UTF-8. Latin-1 comes last: it keeps every ASCII name."""
    for encoding in _encodings(data):
        try:
            if codecs.lookup(encoding).name not in _REFUSED:
                return _unix_lines(data.decode(encoding))
        except (UnicodeError, LookupError):
            continue
    return _unix_lines(data.decode("latin-1"))


def _encodings(data: bytes) -> list[str]:
    found = [encoding for mark, encoding in _MARKS if data.startswith(mark)]
    if data[:4].count(0) == 2:
        found.append("utf-16-le" if data[0] else "utf-16-be")
    if declared := _DECLARATION.match(data[:1000]):
        found.append(declared[1].decode())
    return [*found, "utf-8"]


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
