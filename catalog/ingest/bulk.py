"""Many rows at once. Building a model instance for each, as `bulk_create` needs, is ten times slower."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any

from django.db import connection, models

from catalog.models.fields import JSONTextField, json_text

Record = Mapping[str, Any]

_LOADING_PRAGMAS = {"cache_size": -256 * 1024, "temp_store": 2}  # 256 MB of pages; scratch space in memory
_ROWS_PER_INSERT = 200  # SQLite prepares a table's checks anew for each statement


@contextmanager
def loading_many() -> Iterator[None]:
    """Trades memory for time. A load makes millions of objects and hardly any garbage, and fills indexes."""
    with ExitStack() as afterwards:
        if gc.isenabled():
            gc.disable()
            afterwards.callback(gc.enable)
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            connection.ensure_connection()
            run = connection.connection.execute
            for name, value in _LOADING_PRAGMAS.items():
                afterwards.callback(run, f"PRAGMA {name} = {run(f'PRAGMA {name}').fetchone()[0]}")
                run(f"PRAGMA {name} = {value}")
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
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        blanks = f"({', '.join(['%s'] * len(fields))})"
        full, rest = divmod(len(records), _ROWS_PER_INSERT)
        for times, size in ((full, _ROWS_PER_INSERT), (rest, 1)):
            if times:
                parameters = [[*chain(*islice(rows, size))] for _ in range(times)]
                cursor.executemany(f"INSERT INTO {table} VALUES {', '.join([blanks] * size)}", parameters)


def update(model: type[models.Model], records: Sequence[Record]) -> None:
    """Records all have the same keys, the primary key among them."""
    if not records:
        return
    key = model._meta.pk
    fields = [field for field in model._meta.concrete_fields if field.attname in records[0] and field != key]
    table, names = _quoted(model._meta.db_table), [_quoted(field.column) for field in [*fields, key]]
    rows = list(_rows([*fields, key], records))
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            changes = ", ".join(f"{name} = %s" for name in names[:-1])
            cursor.executemany(f"UPDATE {table} SET {changes} WHERE {names[-1]} = %s", rows)
            return
        # One statement, with an array for each column: PostgreSQL would plan one for each row anew.
        kinds = (str(field.db_type(connection)).partition("(")[0] for field in [*fields, key])
        arrays = ", ".join(f"%s::{kind}[]" for kind in kinds)
        changes = ", ".join(f"{name} = new.{name}" for name in names[:-1])
        cursor.execute(
            f"UPDATE {table} SET {changes} FROM unnest({arrays}) AS new ({', '.join(names)}) "
            f"WHERE {table}.{names[-1]} = new.{names[-1]}",
            list(map(list, zip(*rows, strict=True))),
        )


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(name or "")


def _rows(fields: Sequence["models.Field[Any, Any]"], records: Iterable[Record]) -> Iterator[list[Any]]:
    names = [field.attname for field in fields]
    converters: list[tuple[int, Callable[[Any], Any]]] = []
    for at, field in enumerate(fields):
        if isinstance(field, models.JSONField | JSONTextField):
            converters.append((at, json_text))
        elif isinstance(field, models.DateTimeField):
            converters.append((at, connection.ops.adapt_datetimefield_value))
    for record in records:
        row = list(map(record.__getitem__, names))
        for at, convert in converters:
            row[at] = None if row[at] is None else convert(row[at])
        yield row
