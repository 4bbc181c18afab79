from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from catalog.models import CatalogState


def revision() -> str:
    """Every write replaces it, so it keys every cache and ETag."""
    return CatalogState.objects.values_list("revision", flat=True).first() or "empty"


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
