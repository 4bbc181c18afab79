"""The catalog's revision, what is remembered under it, and reading one state of the catalog."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from django.db import InterfaceError, OperationalError, connection, transaction

from catalog.models import CatalogState

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_REMEMBERED_ANSWERS = 32
_STEPS_BETWEEN_CHECKS = 200_000
_QUERY_CANCELED = "57014"


class RevisionStamp(NamedTuple):
    revision: str
    layout: str
    shared_index: str
    shipped: str = ""


_pinned: ContextVar[RevisionStamp | None] = ContextVar("stamp", default=None)
_forgetters: list[Callable[[], None]] = []


def stamp() -> RevisionStamp:
    """Return the catalog's revision stamp, or the one that this request began with."""
    if pinned := _pinned.get():
        return pinned
    kept: Any = connection
    if kept.connection and kept.health_check_enabled and not (kept.health_check_done or kept.in_atomic_block):
        kept.health_check_done = True  # this query tells as well whether the connection still works
        try:
            return _read_stamp()
        except (OperationalError, InterfaceError):
            connection.close()
    return _read_stamp()


def _read_stamp() -> RevisionStamp:
    """Read the stamp in plain SQL, since this one query is most of the cost of a remembered page."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT revision, layout, shared_index, shipped FROM {CatalogState._meta.db_table}")
        return RevisionStamp(*cursor.fetchone() or ("empty", "empty", ""))


def revision() -> str:
    """Return the catalog's revision. Every write replaces it, so it keys every cache and ETag."""
    return stamp().revision


def per_revision(query: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """Remember a costly answer until the catalog changes. Callers must not alter what they get."""
    return _remembered(query, revision)


def per_layout(query: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """Remember an answer until patches come, go or move. Callers must allow for later amendments."""
    return _remembered(query, lambda: stamp().layout)


def forget_answers() -> None:
    """Drop all that is remembered, since some of it holds on to a symbol index that is damaged."""
    for forget in _forgetters:
        forget()


def _remembered(
    query: Callable[[*Arguments], Answer], key: Callable[[], str]
) -> Callable[[*Arguments], Answer]:
    one_at_a_time = threading.RLock()

    @lru_cache(maxsize=1)
    def remembering(_key: str) -> Callable[..., Answer]:
        return lru_cache(maxsize=_REMEMBERED_ANSWERS)(query)

    _forgetters.append(remembering.cache_clear)

    @wraps(query)
    def answer(*arguments: *Arguments) -> Answer:
        current = key()
        with one_at_a_time:
            return remembering(current)(*arguments)

    return answer


@contextmanager
def consistent_reads(seconds: float = 0) -> Iterator[None]:
    """Make every query in the block see one state of the catalog. No writer waits for it.

    A query that takes more than `seconds` is stopped; 0 is no limit.
    """
    reading = _postgresql_reads if connection.vendor == "postgresql" else _sqlite_reads
    with reading(seconds):
        yield


@contextmanager
def answering(seconds: float) -> Iterator[None]:
    """Give one request consistent reads, and pin the revision stamp for it."""
    with consistent_reads(seconds):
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
def _postgresql_reads(seconds: float) -> Iterator[None]:
    choices = [f"SET LOCAL statement_timeout = {round(seconds * 1000)}"] if seconds else []
    with ExitStack() as stack:
        if not connection.in_atomic_block:
            stack.enter_context(transaction.atomic())
            choices.append("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        if choices:
            with connection.cursor() as cursor:
                cursor.execute("; ".join(choices))  # in one round trip
        yield


@contextmanager
def _sqlite_reads(seconds: float) -> Iterator[None]:
    with ExitStack() as stack:
        if not connection.in_atomic_block:
            connection.ensure_connection()
            stack.callback(setattr, connection, "transaction_mode", connection.transaction_mode)  # type: ignore[attr-defined]
            connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
            stack.enter_context(transaction.atomic())
        if seconds:
            stack.enter_context(_sqlite_time_limit(seconds))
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
