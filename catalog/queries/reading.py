"""The catalog's revision, what is remembered under it, and reading one state of the catalog."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from django.db import connection, transaction

from catalog.models import CatalogState

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_REMEMBERED_ANSWERS = 32
_STEPS_BETWEEN_CHECKS = 200_000
_QUERY_CANCELED = "57014"


class Stamp(NamedTuple):
    revision: str
    shared_index: str


_pinned: ContextVar[Stamp | None] = ContextVar("stamp", default=None)


def stamp() -> Stamp:
    """In plain SQL, since this one query is most of the cost of a remembered page."""
    if pinned := _pinned.get():
        return pinned
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT revision, shared_index FROM {CatalogState._meta.db_table}")
        return Stamp(*cursor.fetchone() or ("empty", ""))


def revision() -> str:
    """Every write replaces it, so it keys every cache and ETag."""
    return stamp().revision


def per_revision(query: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """Remember a costly answer until the catalog changes. Callers must not alter what they get."""
    one_at_a_time = threading.RLock()

    @lru_cache(maxsize=1)
    def remembering(_revision: str) -> Callable[..., Answer]:
        return lru_cache(maxsize=_REMEMBERED_ANSWERS)(query)

    @wraps(query)
    def answer(*arguments: *Arguments) -> Answer:
        current = revision()
        with one_at_a_time:
            return remembering(current)(*arguments)

    return answer


@contextmanager
def consistent_reads() -> Iterator[None]:
    """Every query in the block sees the catalog as of one moment, and no writer waits for it."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        connection.ensure_connection()
        usual, connection.transaction_mode = connection.transaction_mode, "DEFERRED"  # type: ignore[attr-defined]
        try:
            with transaction.atomic():
                yield
        finally:
            connection.transaction_mode = usual  # type: ignore[attr-defined]


@contextmanager
def answering(seconds: float) -> Iterator[None]:
    """Consistent reads for one request. A query that takes longer than this is stopped; 0 is no limit."""
    with consistent_reads(), _time_limit(seconds):
        token = _pinned.set(stamp())
        try:
            yield
        finally:
            _pinned.reset(token)


def was_stopped(error: BaseException) -> bool:
    """Whether a database error comes from the time limit."""
    cause = error.__cause__
    return (
        getattr(cause, "sqlstate", None) == _QUERY_CANCELED
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT
    )


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if not seconds:
        yield
    elif connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL statement_timeout = {round(seconds * 1000)}")
        yield
    else:
        with _sqlite_time_limit(seconds):
            yield


@contextmanager
def _sqlite_time_limit(seconds: float) -> Iterator[None]:
    started = time.monotonic()

    def timed(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal started
        started = time.monotonic()
        return execute(*arguments)

    sqlite = connection.connection
    sqlite.set_progress_handler(lambda: time.monotonic() - started > seconds, _STEPS_BETWEEN_CHECKS)
    try:
        with connection.execute_wrapper(timed):
            yield
    finally:
        sqlite.set_progress_handler(None, 0)
