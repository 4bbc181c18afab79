"""Names the cause when the database, the symbol index, the disk or the memory fails."""

import errno
import sqlite3
import zlib
from enum import Enum
from typing import NamedTuple

import msgspec
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError

from catalog.environment import why_unwritable
from catalog.upstream.database import UnusableIndexError


class FailureCause(Enum):
    """What failed. Each value is what a visitor is told, so it names no path, host or account."""

    AWAY = "The database does not answer just now."
    NOT_SET_UP = (
        "The database is not set up for this release. "
        "Run `patchatlas load`, which creates or upgrades its tables and loads the shipped catalog."
    )
    DAMAGED = "The database is damaged. Restore it from a backup, and start the site again."
    UNWRITABLE = "Nothing was saved, because the server's storage is read-only, full or failing."
    INDEX = "The symbol index cannot be read. The server's log has the cause."
    MEMORY = "The server ran out of memory."


class Failure(NamedTuple):
    cause: FailureCause
    message: str
    """One line for whoever runs the command or reads the log."""


# Each condition as SQLite's primary result codes and PostgreSQL's SQLSTATEs give it.
_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, "XX001", "XX002")
_REFUSED_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, "53100", "25006")
_FILE_TROUBLE = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
_NO_TABLE_OR_COLUMN = ("42P01", "42703")
_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EIO)


def failure_of(error: BaseException) -> Failure | None:
    """Return what an error says of the machine or the stored data. None for a mistake in the program."""
    if isinstance(error, UnusableIndexError):
        return Failure(FailureCause.INDEX, str(error))
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return Failure(
            FailureCause.MEMORY, "Out of memory. Raise this process's limit, or give it less at a time."
        )
    if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
        what = f"use {error.filename}" if error.filename else "read or write a file"
        return Failure(FailureCause.UNWRITABLE, f"Cannot {what}: {error.strerror}.")
    # Readers of users' files turn these two into an `InputError`, so here they come from a stored value.
    if isinstance(error, msgspec.DecodeError | zlib.error):
        return _damaged(f"a stored value is unreadable: {error}")
    return _database_failure(error) if isinstance(error, Error | sqlite3.Error) else None


def _database_failure(error: Exception) -> Failure | None:
    said = " ".join(str(error).split())
    original = error.__cause__ or error  # Django wraps the driver's error
    code = getattr(original, "sqlstate", None) or getattr(original, "sqlite_errorcode", 0) & 0xFF
    if code in _CORRUPT or said.startswith("Could not decode to UTF-8"):
        return _damaged(said.partition(" with text ")[0])
    if code in _NO_TABLE_OR_COLUMN or said.startswith(("no such table", "no such column")):
        return Failure(FailureCause.NOT_SET_UP, FailureCause.NOT_SET_UP.value)
    if code in _REFUSED_WRITE or code in _FILE_TROUBLE:
        reason = _is_sqlite() and (settings.READ_ONLY or why_unwritable(settings.HOME))
        if reason or code in _REFUSED_WRITE:
            return Failure(FailureCause.UNWRITABLE, f"Cannot write to {_database()}: {reason or said}.")
        return Failure(FailureCause.AWAY, f"Cannot use {_database()}: {said}. Is its disk full or failing?")
    if isinstance(error, OperationalError | InterfaceError):
        return Failure(FailureCause.AWAY, f"The database is unavailable: {said}")
    return None


def _damaged(said: str) -> Failure:
    remedy = "Move it away, and then `patchatlas load` a backup" if _is_sqlite() else "Restore a backup"
    return Failure(FailureCause.DAMAGED, f"Found damage in {_database()} ({said}). {remedy}.")


def _is_sqlite() -> bool:
    return str(settings.DATABASES["default"]["ENGINE"]).endswith("sqlite3")


def _database() -> str:
    return f"the database {settings.HOME / 'catalog.sqlite3'}" if _is_sqlite() else "the database"
