"""Many rows at once. Building a model instance for each, as `bulk_create` needs, is ten times slower."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, models

Item = TypeVar("Item")
Record = Mapping[str, Any]

_LOADING_CACHE_KILOBYTES = 128 * 1024
_ROWS_PER_INSERT = 25  # SQLite prepares a table's checks anew for each statement
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def batches(items: Iterable[Item], size: int = 900) -> Iterator[list[Item]]:
    """Few enough for one `IN (...)`."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


@contextmanager
def loading_many() -> Iterator[None]:
    """Trades memory for time. A load makes millions of objects and hardly any garbage, and fills indexes."""
    with ExitStack() as afterwards:
        if gc.isenabled():
            gc.disable()
            afterwards.callback(gc.enable)
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            run = connection.connection.execute
            afterwards.callback(run, f"PRAGMA cache_size = {run('PRAGMA cache_size').fetchone()[0]}")
            run(f"PRAGMA cache_size = -{_LOADING_CACHE_KILOBYTES}")
        yield


def insert(model: type[models.Model], records: Sequence[Record]) -> None:
    """Records all have the same keys. Other columns take their default."""
    if not records:
        return
    fields = [field for field in model._meta.concrete_fields if not field.auto_created]
    defaults = {field.attname: field.get_default() for field in fields if field.attname not in records[0]}
    rows = _rows(fields, ({**defaults, **record} for record in records) if defaults else records)
    table = f"{_quoted(model._meta.db_table)} ({', '.join(_quoted(field.column) for field in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor != "postgresql":
            blanks = f"({', '.join(['%s'] * len(fields))})"
            for some in batches(rows, _ROWS_PER_INSERT):
                statement = f"INSERT INTO {table} VALUES {', '.join([blanks] * len(some))}"
                cursor.execute(statement, [*chain(*some)])
            return
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def update(model: type[models.Model], records: Sequence[Record]) -> None:
    """Records all have the same keys, the primary key among them."""
    if not records:
        return
    key = model._meta.pk
    fields = [field for field in model._meta.concrete_fields if field.attname in records[0] and field != key]
    columns = ", ".join(f"{_quoted(field.column)} = %s" for field in fields)
    statement = f"UPDATE {_quoted(model._meta.db_table)} SET {columns} WHERE {_quoted(key.column)} = %s"
    with connection.cursor() as cursor:
        cursor.executemany(statement, list(_rows([*fields, key], records)))


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(name or "")


def _rows(fields: Sequence["models.Field[Any, Any]"], records: Iterable[Record]) -> Iterator[list[Any]]:
    names = [field.attname for field in fields]
    converters: list[tuple[int, Callable[[Any], Any]]] = []
    for at, field in enumerate(fields):
        if isinstance(field, models.JSONField):
            converters.append((at, _json_writer()))
        elif isinstance(field, models.DateTimeField):
            converters.append((at, connection.ops.adapt_datetimefield_value))
    for record in records:
        row = list(map(record.__getitem__, names))
        for at, convert in converters:
            row[at] = None if row[at] is None else convert(row[at])
        yield row


def _json_writer() -> Callable[[Any], str]:
    """Sightings share one object where their facts are equal, so each object is written once."""
    written: dict[int, tuple[Any, str]] = {}  # holding the object keeps its id from being reused

    def write(value: Any) -> str:
        if id(value) not in written:
            written[id(value)] = value, _encode(value)
        return written[id(value)][1]

    return write
