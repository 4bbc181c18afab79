"""Changes to the index file: one writer at a time, on a copy that is swapped in whole."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.upstream.tables import Tables


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for other writers. The lock goes with its process, however that ends."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Could not write the symbol index {path}: {error}.") from error


@contextmanager
def replacing(path: Path, content: bytes) -> Iterator[Tables]:
    """Edit a draft that starts as `content`, then put it in the file's place. Call it under the lock."""
    draft = path.with_suffix(".draft")
    try:
        draft.write_bytes(content)
        with closing(sqlite3.connect(draft)) as connection:
            # A failed draft is thrown away, so it needs no journal.
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536;")
            tables = Tables(connection)
            if not content:
                tables.create()
            yield tables
            connection.commit()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def connect_read_only(path: Path) -> sqlite3.Connection:
    """The connection keeps seeing this file when another is swapped in."""
    return sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
    )
