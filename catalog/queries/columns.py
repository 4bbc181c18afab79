"""The columns that the patch list searches, counts and sorts by, held in memory for one revision."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, islice

from django.db.models import QuerySet
from django.http import QueryDict

from catalog.models import Patch
from catalog.queries.bits import Bits, positions_by_key, to_bits, to_flags, to_positions
from catalog.queries.filters.base import NONE
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.reading import per_revision
from catalog.queries.texts import TextIndex

FACETS = ("repository", "component", "family", "library", "upstream", "role", "state", "scope", "evidence")

_CHUNK = 2000


class Columns:
    """The visible patches. A patch's position is its place in the list's default order."""

    def __init__(self) -> None:
        self.ids, *facets = _read("id", *FACETS)
        self._size = size = len(self.ids)
        values = dict(zip(FACETS, facets, strict=True))
        self._families, self._repositories = values["family"], values["repository"]
        self._orders: dict[str, Sequence[int]] = {}
        self.all: Bits = (1 << size) - 1
        self.having = {
            facet: {value: to_bits(found, size) for value, found in positions_by_key(zip(column)).items()}
            for facet, column in values.items()
        }

    def bits_of(self, patches: QuerySet[Patch]) -> Bits:
        wanted = set(patches.order_by().values_list("id", flat=True))
        return to_bits(compress(range(self._size), map(wanted.__contains__, self.ids)), self._size)

    def ids_in_order(self, patches: Bits, order: str = "") -> Iterator[str]:
        """The database sorts all patches once for each order that is asked for."""
        if not order:
            return map(self.ids.__getitem__, to_positions(patches))
        if order not in self._orders:
            self._orders[order] = self._sorted(order)
        flags = to_flags(patches, self._size)
        return (self.ids[position] for position in self._orders[order] if flags[position])

    def count_by(self, facet: str, patches: Bits) -> Counter[str]:
        shared = ((value, patches & bits) for value, bits in self.having[facet].items())
        return Counter({value: bits.bit_count() for value, bits in shared if bits})

    def count_by_family_and_repository(self, patches: Bits) -> Counter[tuple[str, str]]:
        pairs = zip(self._families, self._repositories, strict=True)
        return Counter(compress(pairs, to_flags(patches, self._size)))

    def _sorted(self, order: str) -> Sequence[int]:
        positions = {patch_id: position for position, patch_id in enumerate(self.ids)}
        ids = PatchFilter(QueryDict(f"sort={order}")).rows.values_list("id", flat=True)
        return array("I", map(positions.__getitem__, ids.iterator(_CHUNK)))


@per_revision
def current_columns() -> Columns:
    return Columns()


@per_revision
def current_texts() -> TextIndex:
    """Apart from the columns, since only a search needs it."""
    return TextIndex(*_read("search_text", "name_key"))


def _read(*names: str) -> list[list[str]]:
    columns: list[list[str]] = [[] for _ in names]
    rows = PatchFilter(QueryDict()).rows.values_list(*names).iterator(_CHUNK)
    while chunk := list(islice(rows, _CHUNK)):
        for column, values in zip(columns, zip(*chunk, strict=True), strict=True):
            shared = {value: value or NONE for value in values}  # equal strings are kept once
            column.extend(map(shared.__getitem__, values))
    return columns
