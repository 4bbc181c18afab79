"""Kinds of column, and a lookup, that behave alike on both databases."""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any

import msgspec
from django.core.exceptions import EmptyResultSet
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler

from catalog.domain import limits

if TYPE_CHECKING:
    _CharField = models.CharField[str, str]
else:
    _CharField = models.CharField


class NameField(_CharField):
    """Short text that sorts by its bytes on every database, so that lists come in one order."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("max_length", limits.NAME_LENGTH)
        super().__init__(*args, **kwargs)

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        """Django doubles each index of a `varchar` for LIKE, which an index in byte order serves already."""
        if connection.vendor == "postgresql":
            return f"character varying({self.max_length})"
        return super().db_type(connection)

    def db_parameters(self, connection: BaseDatabaseWrapper) -> dict[str, str | None]:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}


class JSONTextField(models.Field):  # type: ignore[type-arg]
    """JSON that only Python reads. As plain text it is written and read several times as fast."""

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else msgspec.json.decode(value)  # an outer join gives NULL

    def get_prep_value(self, value: Any) -> str:
        return json_text(value)

    def get_internal_type(self) -> str:
        return "TextField"


@models.Field.register_lookup
@models.ForeignObject.register_lookup
class Among(models.Lookup):  # type: ignore[type-arg]
    """`in` for any number of names or ids, which travel as one parameter.

    A parameter for each would meet SQLite's limit, and take Django longer than the query takes.
    """

    lookup_name = "among"
    prepare_rhs = False

    def get_prep_lookup(self) -> list[str | int]:
        return list(self.rhs)

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> tuple[str, tuple[Any, ...]]:
        if not self.rhs:
            raise EmptyResultSet
        column, parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "postgresql":
            return f"{column} = ANY(%s)", (*parameters, self.rhs)
        return f"{column} IN (SELECT value FROM json_each(%s))", (*parameters, json_text(self.rhs))


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def word_field(words: Iterable[str], **options: Any) -> NameField:
    """Return a column that holds one of a few words."""
    return NameField(max_length=20, choices=[(str(word), str(word)) for word in words], **options)


def one_of(table: str, field: str, words: Iterable[str]) -> models.CheckConstraint:
    """Return the constraint that a column holds one of these words.

    It does not use `IN`, for which SQLite builds a table anew for each row that it checks.
    """
    allowed = reduce(operator.or_, (models.Q(**{field: str(word)}) for word in words))
    return models.CheckConstraint(condition=allowed, name=f"{table}_{field}_is_known")
