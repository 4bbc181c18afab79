"""Writes many rows at once, ten times faster than `bulk_create`, which needs a model instance for each."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from typing import Any

from django.db import connection, models

from catalog.models.fields import JSONTextField, json_text

Record = Mapping[str, Any]

_LOADING_CACHE_KILOBYTES = 128 * 1024


@contextmanager
def loading_many() -> Iterator[None]:
    """Turn the garbage collector off and enlarge SQLite's cache, for the length of a load.

    A load makes millions of objects and hardly any garbage, and it fills indexes.
    """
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


@contextmanager
def checking_meanwhile() -> Iterator[None]:
    """Have PostgreSQL check the foreign keys so far while the block runs, instead of at the commit.

    That is half of its work in a load. The block must not use the database.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with connection.wrap_database_errors, connection.connection.pipeline(), connection.cursor() as cursor:
        cursor.execute("DISCARD PLANS")  # one that was made for a small table would scan it whole
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        yield


def insert(model: type[models.Model], records: Sequence[Record]) -> None:
    """Insert records, which all have the same keys. Other columns take their default."""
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
        else:
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * len(fields))})", list(rows))


def update(model: type[models.Model], records: Sequence[Record]) -> None:
    """Update rows from records, which all have the same keys, the primary key among them."""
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
    """Yield each record's values in the order of the fields, as the database takes them."""
    values_of = itemgetter(*(field.attname for field in fields))
    converters: list[tuple[int, Callable[[Any], Any]]] = []
    for at, field in enumerate(fields):
        if isinstance(field, models.JSONField | JSONTextField):
            converters.append((at, json_text))
        elif isinstance(field, models.DateTimeField):
            converters.append((at, connection.ops.adapt_datetimefield_value))
    for record in records:
        row = [*values_of(record)] if len(fields) > 1 else [values_of(record)]
        for at, convert in converters:
            row[at] = None if row[at] is None else convert(row[at])
        yield row
