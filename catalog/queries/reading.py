from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import TypeVar, TypeVarTuple

from django.db import connection, transaction

from catalog.models import CatalogState

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")


def revision() -> str:
    """Every write replaces it, so it keys every cache and ETag."""
    return CatalogState.objects.values_list("revision", flat=True).first() or "empty"


def per_revision(query: Callable[[*Arguments], Answer]) -> Callable[[*Arguments], Answer]:
    """Remember a costly answer until the catalog changes. Callers must not alter what they get."""

    @lru_cache(maxsize=32)
    def remembered(_revision: str, *arguments: *Arguments) -> Answer:
        return query(*arguments)

    @wraps(query)
    def answer(*arguments: *Arguments) -> Answer:
        return remembered(revision(), *arguments)  # type: ignore[arg-type]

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
