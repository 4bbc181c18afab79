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


def flag(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in {"1", "true", "yes", "on"}


def words(variable: str, default: str) -> list[str]:
    return (os.environ.get(variable) or default).replace(",", " ").split()


def number(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal():
        raise InputError(f"{variable} must be a whole number, not {text!r}.")
    return int(text)


def prepared_home() -> Path:
    home = locations.home()
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"PATCHATLAS_HOME: cannot use {home} as a folder: {error.strerror}.") from error
    return home


def secret_key(home: Path) -> str:
    if given := os.environ.get("PATCHATLAS_SECRET_KEY"):
        return given
    path = home / "secret-key"
    try:
        if not path.exists():
            _create_key(path)
        return path.read_text().strip()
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


def database(home: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": home / "catalog.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # Readers never wait for a load, and writers queue instead of failing halfway.
                "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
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
