"""Bytes to text, however an editor or a spreadsheet saved them."""

import codecs
import gzip
import io
import lzma
import zlib

from catalog.domain import limits
from catalog.domain.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


def unpack(data: bytes, name: str) -> bytes:
    """The content of an xz or gzip file. Anything else comes back as it is."""
    if data.startswith((b"\xfd7zXZ\0", b"\x1f\x8b")):
        opener = gzip.open if data[0] == 0x1F else lzma.open
        try:
            with opener(io.BytesIO(data)) as stream:
                data = bytes(stream.read(limits.LOADED_FILE_BYTES + 1))
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{name}: the compressed data is damaged ({error}).") from error
    if len(data) > limits.LOADED_FILE_BYTES:
        raise InputError(f"{name}: larger than the limit of {limits.LOADED_FILE_BYTES >> 20} MB.")
    return data


def decode(data: bytes, name: str) -> str:
    """Text with no byte-order mark, and with `\\n` ending every line."""
    if data.startswith(b"PK\x03\x04"):
        raise InputError(f"{name}: a zip file or a workbook, not text. Save it as CSV or JSON.")
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None) or _guess(data)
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
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _guess(data: bytes) -> str:
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 and not even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and not odd.count(0):
        return "utf-16-be"
    # UTF-8 with one damaged byte must fail. Only a file with no UTF-8 in it is taken for Windows text.
    return "utf-8" if data.isascii() or not data.decode("utf-8", "ignore").isascii() else "cp1252"
