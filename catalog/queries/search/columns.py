"""The columns that the patch list searches, counts and sorts by, held in memory.

They are read whole once for each layout. After an edit, only the amended patches are read again.
"""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from itertools import compress, count, islice
from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from catalog.models import CatalogState, Patch
from catalog.queries.filters.base import NONE
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.revisions import per_layout, per_revision
from catalog.queries.search.bits import Bits, positions_by_key, to_bits, to_flags, to_positions
from catalog.queries.search.texts import AmendedTexts, TextIndex

FACETS = (
    *("repository", "component", "family", "library", "upstream", "role", "state", "scope", "evidence"),
    *("purpose", "hardware", "trigger", "feature"),
)

# The column of each facet. A patch is in the set of each of its families.
_FACET_COLUMNS = {facet: "families" if facet == "family" else facet for facet in FACETS}
_TEXTS = ("search_text", "name_key")
_CHUNK = 2000


class Columns:
    """Every patch's facet values, as sets of positions.

    A patch's position is its place in the list's default order. `all` is the set of the visible patches, and
    `having[facet][value]` that of the patches with one value.
    """

    def __init__(self) -> None:
        ids, *facets = _read("id", *_FACET_COLUMNS.values())
        self.ids: list[str] = ids
        self._size = size = len(self.ids)
        values = dict(zip(FACETS, facets, strict=True))
        self._families, self._repositories = values["family"], values["repository"]
        self._orders: dict[str, Sequence[int]] = {}
        self.all: Bits = (1 << size) - 1 - self.bits_of(Patch.objects.filter(hidden=True))
        self.having = {
            facet: {
                value: to_bits(found, size)
                for value, found in positions_by_key(column if facet == "family" else zip(column)).items()
            }
            for facet, column in values.items()
        }

    def amended(self, rows: Mapping[int, Mapping[str, Any]]) -> "Columns":
        """Return a copy with other values at these positions. It shares every set that stays as it is."""
        new = copy(self)
        new.having = {facet: dict(sets) for facet, sets in self.having.items()}
        new._families, new._orders = list(self._families), {}
        outdated = to_bits(rows, self._size)
        for sets in new.having.values():
            sets.update({value: bits & ~outdated for value, bits in sets.items() if bits & outdated})
        new.all &= ~outdated
        for position, row in rows.items():
            new.all |= (not row["hidden"]) << position
            families = new._families[position] = tuple(row["families"]) or (NONE,)
            for facet, sets in new.having.items():
                for value in families if facet == "family" else [row[facet] or NONE]:
                    sets[value] = sets.get(value, 0) | 1 << position
        return new

    def bits_of(self, patches: QuerySet[Patch]) -> Bits:
        """Return the set of the patches that a query finds."""
        wanted = set(patches.order_by().values_list("id", flat=True))
        return to_bits(compress(range(self._size), map(wanted.__contains__, self.ids)), self._size)

    def ids_in_order(self, patches: Bits, order: str = "") -> Iterator[str]:
        """Yield the ids of a set of patches. The database sorts all patches once for each order."""
        if not order:
            return map(self.ids.__getitem__, to_positions(patches))
        if order not in self._orders:
            self._orders[order] = self._sorted(order)
        flags = to_flags(patches, self._size)
        return (self.ids[position] for position in self._orders[order] if flags[position])

    def count_by(self, facet: str, patches: Bits) -> Counter[str]:
        """Return how many of these patches have each value of a facet."""
        shared = ((value, patches & bits) for value, bits in self.having[facet].items())
        return Counter({value: bits.bit_count() for value, bits in shared if bits})

    def count_by_family_and_repository(self, patches: Bits) -> Counter[tuple[str, str]]:
        pairs = zip(self._families, self._repositories, strict=True)
        counts: Counter[tuple[str, str]] = Counter()
        for (families, repository), found in Counter(compress(pairs, to_flags(patches, self._size))).items():
            for family in families:
                counts[family, repository] += found
        return counts

    def _sorted(self, order: str) -> Sequence[int]:
        positions = {patch_id: position for position, patch_id in enumerate(self.ids)}
        ids = PatchFilter(QueryDict(f"sort={order}")).rows.values_list("id", flat=True)
        return array("I", map(positions.__getitem__, ids.iterator(_CHUNK)))


@per_revision
def current_columns() -> Columns:
    """Return the columns as of the current revision."""
    built, amended = _built_columns(), _amended_rows()
    return built.amended(amended) if amended else built


@per_revision
def current_texts() -> AmendedTexts:
    """Return the patches' text index. It is built apart from the columns, since only a search needs it."""
    amended = {position: [row[name] for name in _TEXTS] for position, row in _amended_rows().items()}
    return AmendedTexts(_built_texts(), amended)


@per_layout
def _built_columns() -> Columns:
    return Columns()


@per_layout
def _built_texts() -> TextIndex:
    return TextIndex(*(_in_order().values_list(name, flat=True).iterator(_CHUNK) for name in _TEXTS))


@per_revision
def _amended_rows() -> dict[int, Mapping[str, Any]]:
    """Return the values of the patches that were edited since the columns were built, by position."""
    ids = CatalogState.objects.values_list("amended", flat=True).first() or ()
    amended = Patch.objects.filter(id__among=ids).values("id", "hidden", *_FACET_COLUMNS.values(), *_TEXTS)
    rows = {row["id"]: row for row in amended}
    known = _built_columns().ids
    return {position: rows[known[position]] for position in compress(count(), map(rows.__contains__, known))}


def _in_order() -> QuerySet[Patch]:
    return PatchFilter(QueryDict(), Patch.objects.all()).rows


def _read(*names: str) -> list[list[Any]]:
    """Return whole columns, with `NONE` for an empty value, and each patch's families as a tuple."""
    columns: list[list[Any]] = [[] for _ in names]
    rows = _in_order().values_list(*names).iterator(_CHUNK)
    while chunk := list(islice(rows, _CHUNK)):
        for name, column, values in zip(names, columns, zip(*chunk, strict=True), strict=True):
            keys, none = (list(map(tuple, values)), (NONE,)) if name == "families" else (values, NONE)
            shared = {value: value or none for value in keys}  # equal values are kept once
            column.extend(map(shared.__getitem__, keys))
    return columns
