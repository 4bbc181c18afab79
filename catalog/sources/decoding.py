"""Turn the bytes of a user's file into text, however it was saved."""

import io

# Left to choose among all encodings, a detector takes a short Windows text for Cyrillic or Hebrew.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(data: bytes) -> str:
    """Return the encoding in which a file was saved: a form of Unicode, or Windows-1252."""
    import chardet  # slow to import, and most commands and pages decode no file

    # chardet names none for text that is full of control codes, as a coloured traceback is.
    return chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def decode_source(data: bytes) -> str:
    """Return the text of a project's file, with `\\n` ending each line. A stray byte becomes U+FFFD."""
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), errors="replace").read()
