"""Looks for damage in the database. Each function raises the database's own error when it finds some."""

import sqlite3

from django.apps import apps
from django.db import connection


def read_every_table() -> None:
    """Read one whole row of each of the catalog's tables, which takes a millisecond or two."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA shrink_memory")  # so that the pages come from the file
        for model in apps.get_app_config("catalog").get_models():
            # Naming the columns finds those that a migration has yet to add. Binary ones may be huge.
            fields = [
                each for each in model._meta.concrete_fields if each.get_internal_type() != "BinaryField"
            ]
            columns = ", ".join(
                f"{model._meta.db_table}.{connection.ops.quote_name(str(each.column))}" for each in fields
            )
            cursor.execute(f"SELECT {columns} FROM {model._meta.db_table} LIMIT 1")
            cursor.fetchall()


def check_every_page() -> None:
    """Have SQLite walk its whole file. PostgreSQL has no such check, and tells of damage as it reads."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA quick_check(1)")
        (finding,) = cursor.fetchone()
    if finding != "ok":
        error = sqlite3.DatabaseError(finding.splitlines()[-1])
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error
