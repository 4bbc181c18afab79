"""The columns that the patch list searches, counts and sorts by, held in memory for one revision.

A set of patches is an integer with one bit for each, so that `&` narrows it and `bit_count` counts it.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, islice

from django.db.models import QuerySet
from django.http import QueryDict

from catalog.models import Patch
from catalog.queries.filters.base import NONE
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.reading import per_revision

FACETS = ("repository", "component", "family", "library", "upstream", "role", "state", "scope", "evidence")

Bits = int
_DIGIT_TO_FLAG = bytes.maketrans(b"01", b"\0\1")
_CHUNK = 5000


class Columns:
    """The visible patches. A patch's position is its place in the list's default order."""

    def __init__(self) -> None:
        names = ("id", "search_text", "name_key", *FACETS)
        found: list[list[str]] = [[] for _ in names]
        rows = PatchFilter(QueryDict()).rows.values_list(*names).iterator(_CHUNK)
        while chunk := list(islice(rows, _CHUNK)):
            for column, values in zip(found, zip(*chunk, strict=True), strict=True):
                shared = {value: value or NONE for value in values}  # equal strings, once
                column.extend(map(shared.__getitem__, values))
        self.ids, self.texts, self.own_names, *facets = found
        self._values = dict(zip(FACETS, facets, strict=True))
        self._positions = {patch_id: position for position, patch_id in enumerate(self.ids)}
        self._orders: dict[str, Sequence[int]] = {}
        self.all: Bits = (1 << len(self.ids)) - 1
        self.having = {facet: self._sets_by_value(column) for facet, column in self._values.items()}

    def bits(self, positions: Iterable[int]) -> Bits:
        packed = bytearray(len(self.ids) // 8 + 1)
        for position in positions:
            packed[position >> 3] |= 1 << (position & 7)
        return int.from_bytes(packed, "little")

    def positions_of(self, patches: QuerySet[Patch]) -> list[int]:
        found = map(self._positions.get, patches.values_list("id", flat=True))
        return [position for position in found if position is not None]

    def in_order(self, patches: Bits, order: str) -> list[int]:
        """The positions in a set. The database sorts all patches once for each order that is asked for."""
        flags = self._flags(patches)
        if not order:
            return list(compress(range(len(self.ids)), flags))
        if order not in self._orders:
            self._orders[order] = array("I", self.positions_of(PatchFilter(QueryDict(f"sort={order}")).rows))
        return [position for position in self._orders[order] if flags[position]]

    def count_by(self, facet: str, patches: Bits) -> Counter[str]:
        shared = ((value, patches & bits) for value, bits in self.having[facet].items())
        return Counter({value: bits.bit_count() for value, bits in shared if bits})

    def count_pairs(self, first: str, second: str, patches: Bits) -> Counter[tuple[str, str]]:
        pairs = zip(self._values[first], self._values[second], strict=True)
        return Counter(compress(pairs, self._flags(patches)))

    def _flags(self, patches: Bits) -> bytes:
        return f"{patches:0{len(self.ids)}b}".encode()[::-1].translate(_DIGIT_TO_FLAG)

    def _sets_by_value(self, column: list[str]) -> dict[str, Bits]:
        positions = defaultdict(list)
        for position, value in enumerate(column):
            positions[value].append(position)
        return {value: self.bits(found) for value, found in positions.items()}


@per_revision
def current_columns() -> Columns:
    return Columns()
