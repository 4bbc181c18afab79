"""What the filters of all lists share: the search, the order, and the refusal of what is unknown."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import F, Q, QuerySet
from django.http import QueryDict
from django_filters.filters import CharFilter, Filter
from django_filters.filterset import FilterSet

from catalog.domain import limits
from catalog.formats.statements import shorten
from catalog.queries.search import matching

NONE = "none"  # the value that asks for rows with no family, library or target

# Gives the stored spellings of a value; none if it is unknown.
Recognise = Callable[[str], Iterable[str]]


def unknown_parameters(given: Iterable[str], *known: str) -> dict[str, list[str]]:
    """Return a message for each given parameter that is not known. Ignoring one would hide a misspelling."""
    choices = f" Choose from {', '.join(known)}." if known else ""
    return {shorten(name): [f"Unknown parameter.{choices}"] for name in given if name not in known}


class _ManyValues(forms.Field):
    widget = forms.MultipleHiddenInput

    def __init__(self, *, recognise: Recognise, hint: str, **options: Any) -> None:
        super().__init__(**options)
        self.recognise, self.hint = recognise, hint

    def to_python(self, value: Any) -> list[str]:
        given = list(dict.fromkeys(filter(None, map(str.strip, value or ()))))
        if len(given) > limits.FILTER_VALUES:
            raise ValidationError(f"More than {limits.FILTER_VALUES} values.")
        found: list[str] = []
        for each in given:
            usable = len(each) <= limits.NAME_LENGTH and "\0" not in each
            if not (spellings := list(self.recognise(each)) if usable else []):
                raise ValidationError(f"Unknown value {shorten(each)!r}.{self.hint}")
            found += spellings
        return list(dict.fromkeys(found))


class AnyOf(Filter):
    """A filter that may be repeated to mean "or". An unknown value is an error, not an empty list."""

    field_class: Any = _ManyValues
    words: tuple[str, ...] = ()

    def __init__(self, recognise: Recognise, help_text: str, hint: str = "", **options: Any) -> None:
        super().__init__(recognise=recognise, help_text=help_text, hint=hint, **options)  # type: ignore[no-untyped-call]

    def filter(self, qs: QuerySet[Any], value: list[str]) -> QuerySet[Any]:
        if not value:
            return qs
        chosen = Q(**{f"{self.field_name}__in": [each for each in value if each != NONE]})
        if NONE in value:
            nullable = qs.model._meta.get_field(self.field_name).null
            chosen |= Q(**{str(self.field_name): None if nullable else ""})
        return qs.filter(chosen)


class AnyWord(AnyOf):
    """A filter whose values come from a fixed list of words."""

    def __init__(self, words: Iterable[str], help_text: str, **options: Any) -> None:
        self.words = allowed = tuple(map(str, words))
        hint = f" Choose from {', '.join(allowed)}."
        super().__init__(lambda value: {value.lower()}.intersection(allowed), help_text, hint, **options)


def _few_words(query: str) -> None:
    if len(matching.words(query)) > limits.QUERY_WORDS:
        raise ValidationError(f"More than {limits.QUERY_WORDS} words.")


class CatalogFilter(FilterSet):
    """A search, filters and an order. Check `problems` before reading `rows`."""

    base_filters: dict[str, Any]
    # Each order's columns. The first is the default, and breaks the others' ties.
    orders: ClassVar[dict[str, tuple[str, ...]]]
    name_column: ClassVar[str | None] = None

    q = CharFilter(  # type: ignore[no-untyped-call]
        method="_search",
        max_length=limits.QUERY_LENGTH,
        validators=[_few_words],
        help_text="Parts of names, in any letter case. Every word must match.",
    )
    sort = CharFilter(  # type: ignore[no-untyped-call]
        method="_unfiltered", help_text="The order; a leading minus reverses it."
    )

    def __init__(self, data: QueryDict, queryset: QuerySet[Any] | None = None) -> None:
        # A FilterSet copies each filter and builds a form field for it, so it gets only those in use.
        self.base_filters = {name: each for name, each in self.base_filters.items() if data.getlist(name)}
        super().__init__(data or QueryDict("q="), self.everything() if queryset is None else queryset)  # type: ignore[no-untyped-call]

    @staticmethod
    def everything() -> QuerySet[Any]:
        """Return the rows before any filter."""
        raise NotImplementedError

    def unknown_parameters(self, *allowed: str) -> dict[str, list[str]]:
        """Return a message for each parameter that is neither a filter nor `allowed`."""
        return unknown_parameters(self.data, *type(self).base_filters, *allowed)

    def problems(self) -> dict[str, list[str]]:
        """Return the messages for each parameter whose value is refused."""
        found = {name: list(map(str, messages)) for name, messages in self.errors.items()}
        if self.order and self.order.removeprefix("-") not in self.orders:
            found["sort"] = [f"Unknown value {shorten(self.order)!r}. Choose from {', '.join(self.orders)}."]
        if len(self.data.getlist("q")) > 1:
            found["q"] = ["Give one search; its words are separated by spaces."]
        return found

    @property
    def values(self) -> dict[str, Any]:
        """The valid filters that are set."""
        self.is_valid()  # type: ignore[no-untyped-call]
        return {name: value for name, value in self.form.cleaned_data.items() if value}

    @property
    def query(self) -> str:
        return str(self.values.get("q", ""))

    @property
    def order(self) -> str:
        return str(self.values.get("sort", ""))

    def filtered(self, *, without: Iterable[str] = ()) -> QuerySet[Any]:
        """Return the rows that pass the filters, less those named in `without`."""
        rows: QuerySet[Any] = self.queryset.all()
        for name, value in self.values.items():
            if name not in without:
                rows = self.filters[name].filter(rows, value)
        return rows

    @property
    def rows(self) -> QuerySet[Any]:
        return self.in_order(self.filtered())

    def in_order(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        """Sort rows as `sort` asks, or else by how well they fit the search."""
        default = next(iter(self.orders.values()))
        if self.order:
            reverse = self.order.startswith("-")
            first = [_sorted_by(column, reverse) for column in self.orders[self.order.removeprefix("-")]]
        else:
            first = list(filter(None, [matching.relevance(self.query, self.name_column)]))
        return rows.order_by(*first, *default)

    def _search(self, rows: QuerySet[Any], name: str, query: str) -> QuerySet[Any]:
        return matching.search(rows, query)

    def _unfiltered(self, rows: QuerySet[Any], name: str, value: str) -> QuerySet[Any]:
        return rows


def _sorted_by(column: str, reverse: bool) -> Any:
    name = column.removeprefix("-")
    descending = column.startswith("-") != reverse
    if name == "family_id":  # the two databases put nulls at opposite ends
        return F(name).desc(nulls_last=True) if descending else F(name).asc(nulls_last=True)
    return f"-{name}" if descending else name
