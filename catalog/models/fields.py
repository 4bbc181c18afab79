from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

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

    def db_parameters(self, connection: BaseDatabaseWrapper) -> dict[str, str | None]:
        collation = "C" if connection.vendor == "postgresql" else None
        return {**super().db_parameters(connection), "collation": collation}


def word_field(words: Iterable[str], **options: Any) -> NameField:
    return NameField(max_length=20, choices=[(str(word), str(word)) for word in words], **options)


def one_of(table: str, field: str, words: Iterable[str]) -> models.CheckConstraint:
    allowed = models.Q(**{f"{field}__in": [str(word) for word in words]})
    return models.CheckConstraint(condition=allowed, name=f"{table}_{field}_is_known")
