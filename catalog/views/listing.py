"""What every filtered list page shares: its address, chips, sort links and pages."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from catalog.domain import limits
from catalog.queries.filters.base import CatalogFilter
from catalog.queries.search.matching import suggest_spelling
from catalog.queries.search.suggestions import model_in_search
from catalog.views.paging import requested_page

Parameters = dict[str, list[str]]
# A drop-down sends one value, so its option for "these several" holds them all, parted by this.
SEVERAL = "\t"


@dataclass(frozen=True)
class Chip:
    """A filter value in use, with the address that removes it."""

    name: str
    value: str
    without_url: str

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


@dataclass(frozen=True)
class Select:
    """A drop-down filter. Its options are pairs of value and label."""

    name: str
    label: str
    options: list[tuple[str, str]]
    unset: str = "any"

    def among(self, values: Container[str]) -> "Select":
        """Return the same drop-down with only these options."""
        return replace(self, options=[option for option in self.options if option[0] in values])


class Listing:
    """One request's view of a filtered list: its filters, its page and the links that change them.

    A default applies while its parameter is absent. An empty value (`role=`) takes it away.

    With `reads_models`, a search that names a model gives that model's patches, unless `match=text` is set.
    `order` applies where neither the address nor a search of the text gives one.
    """

    def __init__(
        self,
        request: HttpRequest,
        filter_class: type[CatalogFilter],
        defaults: Mapping[str, list[str]] | None = None,
        *,
        reads_models: bool = False,
        order: str = "",
    ) -> None:
        self.request = request
        self.defaults = dict(defaults or {})
        data = QueryDict(mutable=True)
        for name in filter_class.base_filters:
            given = request.GET.getlist(name) if name in request.GET else self.defaults.get(name, [])
            if name != "q":
                given = [part for value in given for part in value.split(SEVERAL)]
            data.setlist(name, list(dict.fromkeys(value.strip() for value in given if value.strip())))
        self.filters = filter_class(data)
        self.problems = self.filters.problems()
        self.parameters: Parameters = {name: values for name, values in data.lists() if values}
        for name, value in self.filters.values.items():
            if isinstance(value, list) and name != "target":
                self.parameters[name] = value  # as the catalog spells them
        self.selects: list[Select] = []

        may_name_one = reads_models and not self.problems and "model" not in self.parameters
        self.model = model_in_search(self.filters.query) if may_name_one else None
        self.lists_model = bool(self.model) and request.GET.get("match") != "text"
        self._asked = dict(self.parameters)  # of the filters, which know nothing of `match`
        if self.model and self.lists_model:
            others = {name: values for name, values in self._asked.items() if name != "q"}
            self._asked = {"model": [self.model.name], **others}
        elif self.model:
            self.parameters["match"] = ["text"]
        if order and not self.problems and self._asked.keys().isdisjoint(("q", "sort")):
            self._asked["sort"] = [order]
        if self.lists_model or self._asked.get("sort") != self.parameters.get("sort"):
            self.filters = filter_class(QueryDict(self.query_string))

    def url(self, **changes: list[str]) -> str:
        """Return this view's address with some parameters replaced. An empty list removes one."""
        parameters = self.parameters | changes
        for name, default in self.defaults.items():
            parameters[name] = [] if parameters.get(name) == default else parameters.get(name) or [""]
        query = urlencode(parameters, doseq=True, safe="/")
        return f"{self.request.path}?{query}" if query else self.request.path

    @property
    def query(self) -> str:
        return self.request.GET.get("q", "").replace("\0", "")

    @property
    def query_string(self) -> str:
        """The parameters that give exactly these rows in the API and the exports, which have no defaults."""
        return urlencode(self._asked, doseq=True, safe="/")

    @cached_property
    def chips(self) -> list[Chip]:
        return [
            Chip(name, value, self.url(**{name: [other for other in values if other != value]}))
            for name, values in self.parameters.items()
            for value in values[: limits.FILTER_VALUES]
            if name not in ("q", "sort", "match")
        ]

    @property
    def unfiltered_url(self) -> str:
        return self.url(**{name: [] for name in self.parameters if name not in ("q", "match")})

    @property
    def other_matches_url(self) -> str:
        """The address of the text's matches where a model's patches are shown, and the other way round."""
        return self.url(match=["text"] if self.lists_model else [])

    @property
    def mended_url(self) -> str:
        """The address without the parameters that were refused."""
        return self.url(**{name: [] for name in self.problems})

    def carried(self, shown: tuple[str, ...] = ()) -> list[tuple[str, str]]:
        """Return the parameters that the form has no control for, and so carries in hidden inputs."""
        selected = {select.name for select in self.selects}
        kept = {
            name: values for name, values in self.parameters.items() if name not in {"q", *shown, *selected}
        }
        return [(name, "") for name in self.defaults] + [
            (name, value) for name, values in kept.items() for value in values
        ]

    @cached_property
    def page(self) -> Page[Any]:
        return requested_page(self.request, self.filters.rows)

    @cached_property
    def spelling(self) -> str | None:
        """The search that may have been meant. It is costly, so ask only when nothing matches."""
        return suggest_spelling(self.filters.query) if self.filters.query else None

    @property
    def respelt_url(self) -> str:
        return self.url(q=[self.spelling or ""])

    def render(self, template: str, **context: Any) -> HttpResponse:
        context = {"listing": self, "carried": self.carried()} | context
        return render(self.request, template, context, status=400 if self.problems else 200)
