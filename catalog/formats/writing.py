"""Writes the product's own document: one record to a line, so that it streams, and reads well in a diff."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from catalog.formats.document import FORMAT

_PIECE = 64 * 1024


def _as_text(value: object) -> str:
    if not isinstance(value, datetime):
        raise TypeError(f"{type(value).__name__} has no JSON form")
    return value.isoformat().replace("+00:00", "Z")


_encode = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode


def document_text(sections: Mapping[str, Iterable[object] | str]) -> Iterator[str]:
    """Yield the JSON text of a document, a record at a time."""
    yield f'{{"format": {FORMAT}'
    for name, records in sections.items():
        if isinstance(records, str):
            yield f',\n"{name}": {_encode(records)}'
            continue
        yield f',\n"{name}": ['
        separator = "\n"
        for record in records:
            yield separator + _encode(record)
            separator = ",\n"
        yield "\n]"
    yield "}\n"


def in_pieces(texts: Iterable[str]) -> Iterator[str]:
    """Join small strings, since each piece of a stream costs a system call."""
    piece: list[str] = []
    size = 0
    for text in texts:
        piece.append(text)
        size += len(text)
        if size >= _PIECE:
            yield "".join(piece)
            piece, size = [], 0
    yield "".join(piece)
