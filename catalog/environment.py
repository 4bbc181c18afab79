"""Reads the deployment's choices from environment variables, for the settings."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import dj_database_url

from catalog import locations
from catalog.domain.errors import InputError

_CONNECT_SECONDS = 5
_ROOM_TO_OPEN = 64 * 1024  # bytes for the files that SQLite keeps beside a database


def flag(variable: str) -> bool:
    """Whether a variable is set to a word for yes."""
    return os.environ.get(variable, "").strip().lower() in {"1", "true", "yes", "on"}


def words(variable: str, default: str) -> list[str]:
    """Return the words in a variable, which commas or spaces separate."""
    return (os.environ.get(variable) or default).replace(",", " ").split()


def number(variable: str, default: int) -> int:
    """Return the whole number in a variable."""
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal():
        raise InputError(f"{variable} must be a whole number, not {text!r}.")
    return int(text)


def prepared_home() -> Path:
    """Return the home folder, after creating it if need be."""
    home = locations.home()
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"PATCHATLAS_HOME: cannot use {home} as a folder: {error.strerror}.") from error
    return home


def why_unwritable(home: Path) -> str:
    """Try to write a small file, and return the system's reason if that fails."""
    try:
        with tempfile.TemporaryFile(dir=home) as probe:
            probe.write(bytes(_ROOM_TO_OPEN))
    except OSError as error:
        return error.strerror or str(error)
    return ""


def why_read_only(home: Path) -> str:
    """Return why the catalog can only be read, or nothing. PostgreSQL does not depend on the home."""
    if os.environ.get("DATABASE_URL"):
        return ""
    path = home / "catalog.sqlite3"
    return why_unwritable(home) or (
        "the file is read-only" if path.exists() and not os.access(path, os.W_OK) else ""
    )


def secret_key(home: Path) -> str:
    """Return the key from the environment, or else the home's own, which is created on first use."""
    if given := os.environ.get("PATCHATLAS_SECRET_KEY"):
        return given
    path = home / "secret-key"
    try:
        if path.exists() and not path.read_bytes().strip(b"\0 \n"):
            path.unlink()  # a crash has emptied it, and a new key only logs the curators out
        if not path.exists():
            _create_key(path)
        return path.read_text(errors="replace").strip()
    except OSError as error:
        raise InputError(
            f"Cannot keep a secret key in {path}: {error.strerror}. "
            "Choose another PATCHATLAS_HOME, or set PATCHATLAS_SECRET_KEY."
        ) from error


def _create_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        with suppress(FileExistsError):  # another process was first
            os.link(draft.name, path)


def database(home: Path, *, read_only: bool = False) -> dict[str, Any]:
    """Return Django's settings for `DATABASE_URL`, or else for the home's SQLite file."""
    url = os.environ.get("DATABASE_URL")
    if not url and read_only:
        return _read_only_sqlite(home / "catalog.sqlite3")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "catalog.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Readers never wait for a load, and writers queue instead of failing halfway.
                "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; "
                "PRAGMA journal_size_limit=67108864",  # or the log stays as large as the largest load
                "transaction_mode": "IMMEDIATE",
                "timeout": 120,
            },
            "TEST": {"NAME": str(home / "test.sqlite3")},
        }
    problem = "DATABASE_URL must look like postgresql://user:password@host:5432/name."
    if not url.startswith(("postgres://", "postgresql://")):
        raise InputError(problem)
    try:
        found = dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True)
    except ValueError:
        raise InputError(problem) from None  # the library's message could hold the password
    return {**found, "OPTIONS": {"connect_timeout": _CONNECT_SECONDS, **found.get("OPTIONS", {})}}


def _read_only_sqlite(path: Path) -> dict[str, Any]:
    """Return the settings for a SQLite file in a folder that cannot be written.

    SQLite creates two files even to read, unless it is told that the database cannot change.
    """
    log = path.with_name(f"{path.name}-wal")
    has_log = log.exists() and log.stat().st_size > 0  # then it holds the latest writes
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": f"{path.as_uri()}?mode=ro{'' if has_log else '&immutable=1'}",
        "CONN_MAX_AGE": 0,  # each request then sees what another account may have written
    }
