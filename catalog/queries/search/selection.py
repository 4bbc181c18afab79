"""What a PatchFilter chooses, worked out in memory. The tests hold it to the rows that the SQL gives."""

import operator
from collections import Counter
from collections.abc import Iterable
from functools import reduce
from itertools import chain, islice
from typing import Any

from catalog.models import Patch
from catalog.queries.filters.base import CatalogFilter
from catalog.queries.revisions import per_revision
from catalog.queries.search.bits import Bits
from catalog.queries.search.columns import FACETS, current_columns, current_texts
from catalog.queries.search.model_names import catalogued_model

_MODEL_FILTERS = ("model", "architecture")
_IN_MEMORY = (*FACETS, *_MODEL_FILTERS, "q", "sort")
_SHOWN_COLUMNS = (
    *("id", "repository_id", "path", "line", "source_url", "written", "replacement", "replacement_cut"),
    *("target_id", "family_id", "families", "library", "component", "upstream", "upstream_since"),
    *("role", "scope", "evidence", "state", "verified"),
    *("feature_id", "purpose", "hardware", "trigger"),
)


class Selection:
    """The ids of the patches that pass some filters, in order, as a Paginator takes them.

    Use it inside `consistent_reads`.
    """

    def __init__(self, filters: CatalogFilter) -> None:
        self.columns = columns = current_columns()
        self._order = filters.order
        self._ranks = current_texts().ranked(filters.query) if filters.query else [columns.all]
        values = filters.values
        self._passing: dict[str, Bits] = {
            facet: reduce(operator.or_, (columns.having[facet].get(value, 0) for value in values[facet]))
            for facet in FACETS
            if facet in values
        }
        self.families: list[str] = values.get("family", [])
        # For each filter on models that is set, the patches of each model that it names.
        self.models = {
            name: {model: self._of_model(model) for model in values[name]}
            for name in _MODEL_FILTERS
            if name in values
        }
        self._passing |= {name: reduce(operator.or_, found.values()) for name, found in self.models.items()}
        self._passing["q"] = reduce(operator.or_, self._ranks, 0)
        if values.keys() - _IN_MEMORY:  # such as `target` and `path`, which the database answers
            self._passing["others"] = columns.bits_of(filters.filtered(without=_IN_MEMORY))

    def _of_model(self, name: str) -> Bits:
        """Return the patches of a model: its family's, and those that a curator linked to it."""
        model = catalogued_model(name)
        patches = self.columns.having["family"].get(model.family or "", 0) if model else 0
        if model and model.architecture in _linked_architectures():
            patches |= self.columns.bits_of(Patch.objects.filter(architectures=name))
        return patches

    def patches(self, *, without: str = "") -> Bits:
        """Return the set of the patches that pass every filter but the one named by `without`."""
        sets = (bits for name, bits in self._passing.items() if name != without)
        return reduce(operator.and_, sets, self.columns.all)

    def __len__(self) -> int:
        return self.patches().bit_count()

    def __getitem__(self, page: slice) -> list[str]:
        chosen = self.patches()
        runs = [chosen] if self._order else [chosen & rank for rank in self._ranks]
        ids = chain.from_iterable(self.columns.ids_in_order(run, self._order) for run in runs)
        return list(islice(ids, page.start, page.stop))

    def facet(self, name: str) -> Counter[str]:
        """Return how many patches each value of one filter would give, with the others as they are."""
        return self.columns.count_by(name, self.patches(without=name))


@per_revision
def _linked_architectures() -> set[str]:
    return set(Patch.architectures.through.objects.values_list("architecture", flat=True))


def table_rows(ids: Iterable[str]) -> list[Any]:
    """Return what a table shows of these patches, in the order given.

    The rows are named tuples, since model instances take three times as long.
    """
    wanted = list(ids)
    rows = Patch.objects.filter(id__among=wanted).order_by().values_list(*_SHOWN_COLUMNS, named=True)
    found = {row[0]: row for row in rows}
    return [found[patch_id] for patch_id in wanted]
