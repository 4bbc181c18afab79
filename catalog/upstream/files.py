"""Changes to the index file: one writer at a time, on a copy that is swapped in whole, with a checksum."""

import fcntl
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from catalog.domain.errors import InputError
from catalog.upstream.tables import Tables

# SQLite leaves these four bytes of its header, the "application id", to us. 1.0.0 left them zero.
CHECKSUM_BYTES = slice(68, 72)
_PIECE = 256 * 1024


class WriteError(InputError):
    """The index's folder is read-only, or its disk is full."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the index's write lock, after waiting for others. It goes with its process, however that ends."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise WriteError(f"Could not write the symbol index {path}: {cause}.") from error


@contextmanager
def replacing(path: Path, content: bytes | Callable[[Path], object]) -> Iterator[Tables]:
    """Edit a draft, then put it in the file's place. Call it under the lock.

    The draft starts as `content`, or as that function writes it to the path that it is given.
    """
    draft = path.with_suffix(".draft")
    try:
        draft.write_bytes(content if isinstance(content, bytes) else b"")
        if callable(content):
            content(draft)
        with closing(sqlite3.connect(draft)) as connection:
            # A failed draft is thrown away, so it needs no journal.
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536;")
            tables = Tables(connection)
            if not content:
                tables.create()
            yield tables
            connection.commit()
        with draft.open("r+b") as stream:
            _, checksum = _checksums(stream)
            stream.seek(CHECKSUM_BYTES.start)
            stream.write(checksum)
        draft.replace(path)
        _note_as_checked(path, _identity(path))
    finally:
        draft.unlink(missing_ok=True)


def connect_read_only(path: Path) -> sqlite3.Connection:
    """Open an index file. The connection keeps seeing this file when another is swapped in."""
    return sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
    )


def is_whole(path: Path) -> bool:
    """Whether an index file is there, and as it was written.

    That reads all of it, so the answer is kept beside it until anything touches the file.
    """
    try:
        identity = _identity(path)
        with suppress(OSError):
            if _checked_note(path).read_bytes() == identity:
                return True
        with path.open("rb") as stream:
            stored, actual = _checksums(stream)
        if not (stored == actual if stored != bytes(4) else _passes_sqlites_check(path)):
            return False
    except (OSError, sqlite3.Error):
        return False
    _note_as_checked(path, identity)
    return True


def forget_check(path: Path) -> None:
    """Make `is_whole` read the file again. A failing disk changes bytes without changing their date."""
    with suppress(OSError):
        _checked_note(path).unlink()


def _checksums(stream: BinaryIO) -> tuple[bytes, bytes]:
    """Return the checksum in a file's header, and the one that its other bytes give."""
    header = stream.read(CHECKSUM_BYTES.stop)
    checksum = zlib.crc32(header[: CHECKSUM_BYTES.start])
    while piece := stream.read(_PIECE):
        checksum = zlib.crc32(piece, checksum)
    return header[CHECKSUM_BYTES], checksum.to_bytes(4)


def _passes_sqlites_check(path: Path) -> bool:
    with closing(connect_read_only(path)) as connection:
        return connection.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]


def _identity(path: Path) -> bytes:
    """Return a stamp that changes whenever the file is written or replaced."""
    found = path.stat()
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}".encode()


def _checked_note(path: Path) -> Path:
    return path.with_suffix(".checked")


def _note_as_checked(path: Path, identity: bytes) -> None:
    with suppress(OSError):  # without the note, the next process only takes longer
        _checked_note(path).write_bytes(identity)
