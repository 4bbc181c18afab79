"""What a PatchFilter chooses, worked out in memory. The tests hold it to the rows that the SQL gives."""

import operator
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from typing import Any

from catalog.models import Patch
from catalog.queries import search
from catalog.queries.columns import FACETS, Bits, current_columns
from catalog.queries.filters.base import CatalogFilter

_IN_MEMORY = (*FACETS, "q", "sort")
_SHOWN_COLUMNS = (
    *("id", "repository_id", "path", "line", "source_url", "written", "replacement", "replacement_cut"),
    *("target_id", "family_id", "component", "role", "scope", "evidence", "state", "verified"),
    *("upstream", "upstream_since"),
)


class Selection:
    def __init__(self, filters: CatalogFilter) -> None:
        self.columns = columns = current_columns()
        self._order = filters.order
        self._ranks = search.ranks(filters.query, columns.texts, columns.own_names)
        values = filters.values
        self._passing: dict[str, Bits] = {
            facet: reduce(operator.or_, (columns.having[facet].get(value, 0) for value in values[facet]))
            for facet in FACETS
            if facet in values
        }
        if filters.query:
            self._passing["q"] = columns.bits(self._ranks)
        if values.keys() - _IN_MEMORY:
            others = filters.filtered(without=_IN_MEMORY).order_by()
            self._passing["others"] = columns.bits(columns.positions_of(others))

    def patches(self, *, without: str = "") -> Bits:
        sets = (bits for name, bits in self._passing.items() if name != without)
        return reduce(operator.and_, sets, self.columns.all)

    def ids(self) -> list[str]:
        positions = self.columns.in_order(self.patches(), self._order)
        if self._ranks and not self._order:
            positions.sort(key=self._ranks.__getitem__)
        return list(map(self.columns.ids.__getitem__, positions))

    def facet(self, name: str) -> Counter[str]:
        """How many patches each value of one filter would give, with the other filters as they are."""
        return self.columns.count_by(name, self.patches(without=name))


def table_rows(ids: Iterable[str]) -> list[Any]:
    """What a table shows of these patches, as named tuples: model instances take three times as long."""
    wanted = list(ids)
    rows = Patch.objects.filter(id__in=wanted).order_by().values_list(*_SHOWN_COLUMNS, named=True)
    found = {row[0]: row for row in rows}
    return [found[patch_id] for patch_id in wanted]
