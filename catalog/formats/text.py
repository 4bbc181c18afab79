"""Unpack and decode a list or a paste, however an editor or a spreadsheet saved it."""

import gzip
import io
import lzma
import os
import zlib
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, cast

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.sources.decoding import encoding_of

_XZ, _GZIP = b"\xfd7zXZ\0", b"\x1f\x8b"
_AT_ONCE = 32 * 1024**2  # bytes that are held before their number is known
_PIECE = 1024**2


def read_unpacked(path: Path, limit: int | None = None) -> bytes:
    """Return a file's content, unpacked. One of more than `limit` bytes is refused without being held."""
    limit = limit or limits.LOADED_FILE_BYTES
    try:
        with path.open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise _too_large(str(path), limit)
            if path.is_file():
                return _unpacked(stream, str(path), limit)
            # A pipe tells no size, and can be read only once.
            with SpooledTemporaryFile(_AT_ONCE) as copy:
                while copy.tell() <= limit and (piece := stream.read(_PIECE)):
                    copy.write(piece)
                copy.seek(0)
                return _unpacked(copy, str(path), limit)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def unpack(data: bytes, name: str) -> bytes:
    """Return the content of an xz or gzip file. Anything else comes back as it is."""
    return _unpacked(io.BytesIO(data), name, limits.LOADED_FILE_BYTES)


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Return a reader for the content of an xz or gzip stream, or else the stream itself."""
    start = stream.read(len(_XZ))
    stream.seek(0)
    if start.startswith(_GZIP):
        return cast(IO[bytes], gzip.open(stream))
    return lzma.open(stream) if start == _XZ else stream


def _unpacked(stream: IO[bytes], name: str, limit: int) -> bytes:
    content = decompressed(stream)
    if content is stream:
        size = stream.seek(0, os.SEEK_END)
        if size > limit:
            raise _too_large(name, limit)
        stream.seek(0)
        return stream.read()
    try:
        # `read(n)` reserves n bytes, however few there are. So a large content is measured first.
        start = content.read(min(_AT_ONCE, limit + 1))
        size = content.seek(limit + 1)
        if size > limit:
            raise _too_large(name, limit)
        if size == len(start):
            return start
        content.seek(0)
        return content.read(size)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{name}: the compressed data is damaged ({error}).") from error


def _too_large(name: str, limit: int) -> InputError:
    return InputError(f"{name}: larger than the limit of {limit >> 20} MB. `load --any-size` lifts it.")


def decode(data: bytes, name: str) -> str:
    """Return a file's text, with no byte-order mark and with `\\n` ending each line.

    Refuse what is no text.
    """
    if data.startswith(b"PK\x03\x04"):
        raise InputError(f"{name}: a zip file or a workbook, not text. Save it as CSV or JSON.")
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not valid {encoding} text. Save it as UTF-8.") from error
    text = unify_newlines(text.lstrip("\ufeff").removesuffix("\x1a"))
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name}, line {line}: holds a NUL byte, so it is not a text file.")
    return text


def unify_newlines(text: str) -> str:
    """Return a text with `\\n` for each line end, also for one that Windows has converted twice."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
