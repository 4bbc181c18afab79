"""How many patches each value of a filter would give, with all the other filters as they are."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from catalog.models import Patch
from catalog.queries.filters.base import NONE
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.reading import per_revision

FACETS = ("repository", "component", "family", "library", "upstream", "role", "state", "scope", "evidence")

Cell = tuple[Any, ...]  # a value for each facet, then the number of patches


@dataclass(frozen=True)
class Facets:
    total: int
    counts: dict[str, Counter[str]]


def count_facets(filters: PatchFilter) -> Facets:
    """One query counts every combination of values, and the facets are summed from that."""
    narrowed = filters.values.keys() - {*FACETS, "sort"}
    cells = _cells(filters.filtered(without=FACETS)) if narrowed else _all_cells()
    chosen = [(at, set(filters.values[name])) for at, name in enumerate(FACETS) if name in filters.values]
    counts: list[Counter[str]] = [Counter() for _ in FACETS]
    total = 0
    for cell in cells:
        failed = [at for at, values in chosen if cell[at] not in values]
        # A cell that fails one filter still counts for that filter's own facet.
        for at in () if len(failed) > 1 else failed or range(len(FACETS)):
            counts[at][cell[at]] += cell[-1]
        total += 0 if failed else cell[-1]
    return Facets(total, dict(zip(FACETS, counts, strict=True)))


def _cells(patches: QuerySet[Patch]) -> list[Cell]:
    rows = patches.order_by().values_list(*FACETS).annotate(count=Count("*"))
    return [tuple(value or NONE for value in row) for row in rows]


@per_revision
def _all_cells() -> list[Cell]:
    return _cells(PatchFilter.everything())
