"""Tells a loaded file's format from its content, and reads it."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from catalog.domain.errors import InputError
from catalog.domain.vocabulary import TENSORRT_LLM
from catalog.formats.document import Document
from catalog.formats.entries import NAME, Entry, add_each, add_entries
from catalog.formats.sections import SECTIONS, add_sections
from catalog.formats.tables import header_delimiter, table_entries
from catalog.formats.text import decode, read_unpacked, unpack

_TITLE_LINES = 5
_LINE = re.compile(r"^[^\S\n]*(\S.*)", re.MULTILINE)
_JSON_START = re.compile(
    r'\[\s*(?:$|["{\[\]\d-]|null|true|false)|\{\s*(?:$|["}])|"[^"]+/[^"]+:.*"\s*$|"\w+"\s*$'
)
_ROW_START = re.compile(r"[^\s:/]+/[^\s:]+\s*:|.*\S\s*=\s*\S")
_CLASS_NAME = re.compile(r"[^\W\d][\w-]*[A-Z0-9][\w-]*[a-z][\w-]*\s*|[A-Z][a-z]+[A-Z]+\s*")
_COLLECTION = re.compile(r"^[ \t\d]*[A-Za-z_]\w*(?::[^=\n]+)? = (?:frozenset|set|tuple)?[(\[{]", re.MULTILINE)
_LITERAL_TOKEN = re.compile(r"""#.*|"([^"\n]*)"|'([^'\n]*)'|[()\[\]{}]""")
_FENCED = re.compile(r"(\s*+)```\w*(\n.*\n)```\s*", re.DOTALL)
_SPACE = re.compile(r"\s*")


def read_file(path: Path, limit: int | None = None) -> Document:
    """Read a file of up to `limit` bytes once unpacked; by default, `LOADED_FILE_BYTES`."""
    return _read_text(decode(read_unpacked(path, limit), str(path)), str(path))


def read_document(data: bytes, name: str) -> Document:
    """Read the bytes of a file in any format that `load` takes. `name` is for messages."""
    return _read_text(decode(unpack(data, name), name), name)


def _read_text(text: str, name: str) -> Document:
    document = Document(name)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]  # with its line numbers as they were
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty.")
    try:
        _read(document, text)
    except RecursionError:
        raise InputError(f"{name}: nested too deeply to be a list of patches.") from None
    return document


def _read(document: Document, text: str) -> None:
    """Tell the format from the first few lines, and add the records to the document."""
    lines = (line for line in _LINE.finditer(text) if not line[1].startswith("#"))
    opening = list(islice(lines, _TITLE_LINES + 1))
    for line in opening:
        number = _line_number(text, line.start())
        if delimiter := header_delimiter(line[1]):
            return add_each(document, table_entries(document, text[line.start() :], number, delimiter))
        if _JSON_START.match(line[1]):
            return _read_json(document, text, line.start())
        if _COLLECTION.match(line[1]) or _is_entry(line[1]):
            break
    if collection := _COLLECTION.search(text):
        registry = TENSORRT_LLM if re.search("TensorRT.LLM", text, re.IGNORECASE) else None
        return add_entries(document, _literal_entries(document, text, collection.end() - 1), registry)
    return add_entries(document, _line_entries(document, text))


def _is_entry(line: str) -> bool:
    """Whether a line at the top is data, sound or not, and so no title."""
    return not line.lower().startswith("sep=") and bool(
        _ROW_START.match(line[:500]) or _CLASS_NAME.fullmatch(line[:200])
    )


def _line_number(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _line_entries(document: Document, text: str) -> list[Entry]:
    """Return the lines of a plain list, without comments and the title lines above it."""
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    lines = [(f"line {number}", line) for number, line in numbered if line and not line.startswith("#")]
    start = next((at for at, (_, line) in enumerate(lines[: _TITLE_LINES + 1]) if _is_entry(line)), None)
    if start is None:
        raise document.error(
            lines[0][0] if lines else "line 1",
            "not a format that `load` reads: expected JSON, JSON Lines, CSV with a header, rows such as "
            '"owner/name:path.py: Class.method = new", or architecture names',
        )
    if (
        start
        and len(lines) > start + 1
        and lines[start - 1][1].islower()
        and lines[start + 1][1].isidentifier()
    ):
        start -= not NAME.fullmatch(lines[start + 1][1])  # a registry's first module, not a title
    document.remarks += [f"{document.name}, {place}: taken for a title." for place, _ in lines[:start]]
    return lines[start:]


def _read_json(document: Document, text: str, start: int) -> None:
    """Add the records of a JSON document, a JSON list, a page of the API, or JSON Lines."""
    try:
        found = [(f"line {_line_number(text, start)}", msgspec.json.decode(text[start:]))]
    except msgspec.DecodeError:  # JSON Lines, or a fault, which the slower reader can place
        found = list(_json_values(document, text, start))
    data = found[0][1]
    if len(found) == 1 and isinstance(data, dict):
        if isinstance(data.get("results"), list):  # a page of the API
            data = data["results"]
        elif data.keys() & (SECTIONS | {"format"}) and not data.keys() & {"path", "name"}:
            return add_sections(document, data)
    if len(found) == 1 and isinstance(data, list):
        found = [(f"entry {number}", entry) for number, entry in enumerate(data, 1)]
    return add_entries(document, found)


def _json_values(document: Document, text: str, start: int) -> Iterator[tuple[str, Any]]:
    """Yield one JSON value, or one on each line."""
    decoder = json.JSONDecoder()
    line, counted = 1, 0
    while (space := _SPACE.match(text, start)) and (start := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, start = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = (
                "the file ends too early"
                if error.pos >= len(text.rstrip())
                else error.msg.removesuffix(" at")
            )
            raise document.error(
                f"line {error.lineno}", f"not valid JSON ({cause}, column {error.colno})"
            ) from None
        except ValueError as error:
            raise document.error(f"line {line}", "holds a number too long to read") from error
        yield f"line {line}", value


def _literal_entries(document: Document, text: str, start: int) -> list[Entry]:
    """Return the strings of a Python set or list, in source or in a saved page of it."""
    found: list[Entry] = []
    depth, line, counted = 0, 1, 0
    for token in _LITERAL_TOKEN.finditer(text, start):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        if token.lastindex:
            found.append((f"line {line}", token[token.lastindex]))
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            if not found:
                raise document.error(f"line {line}", "the collection holds no names")
            return found
    raise document.error(
        f"line {_line_number(text, start)}", "the collection is never closed; is the file cut short?"
    )
