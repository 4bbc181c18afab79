"""`matching.search` and `matching.relevance` for rows in memory. It reads distinct names, not rows."""

import operator
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain

from catalog.queries.search import matching
from catalog.queries.search.bits import Bits, positions_by_key, to_bits, to_positions

_SEPARATOR = re.compile(r"[\n./]")
_NAME = re.compile(r"[^\n./]+.", re.DOTALL)  # with the separator after it, which tells its rank
_COMMON = 150  # a name in one of so many rows has its set made beforehand


class TextIndex:
    """An index from the names in some search texts to the positions of those texts."""

    def __init__(self, texts: Iterable[str], own_names: Iterable[str] = ()) -> None:
        shared: dict[str, str] = {}  # rows have most of their lines in common, so each is kept once
        split = (text.split("\n") for text in texts)
        self._lines = [tuple(map(shared.setdefault, lines, lines)) for lines in split]
        size = len(self._lines)
        self._all: Bits = (1 << size) - 1
        self._rare = positions_by_key(map(_NAME.findall, map("\n".join, self._lines)))
        self._joined = "\0".join(["", *self._rare, ""])  # one string is searched far faster than many
        common = [name for name, rows in self._rare.items() if len(rows) * _COMMON > size]
        self._common = {name: self._bits(self._rare.pop(name)) for name in common}
        self._own_names = positions_by_key(zip(own_names))

    def ranked(self, query: str) -> list[Bits]:
        """Return the rows that hold every word: one set for each rank, the best first."""
        return _best_first(self.by_rank(query))

    def by_rank(self, query: str) -> dict[int, Bits]:
        """Return the rows that hold every word, by the sum of the words' ranks."""
        words = matching.words(query)
        totals = {0: self._all} if words else {}
        for word in words:
            ranks = self._ranks(word)
            before, totals = totals, defaultdict(int)
            for total, rows in before.items():
                for rank, ranked in ranks.items():
                    totals[total + rank] |= rows & ranked
        return totals

    def _ranks(self, word: str) -> dict[int, Bits]:
        """Return the rows that hold a word, each under the best rank that it has."""
        spellings = matching.spellings_of(word)
        left = reduce(operator.or_, map(self._holding, spellings))
        better = {matching.OWN_NAME: self._bits(self._own_names.get(spellings[0], ()))}
        for rank, after in matching.WHOLE_NAME_ENDINGS.items():
            better[rank] = reduce(operator.or_, (self._whole(each, after, left) for each in spellings))
        ranks = {}
        for rank, rows in better.items():
            ranks[rank], left = left & rows, left & ~rows
        return ranks | {matching.PART_OF_A_NAME: left}

    def _holding(self, text: str) -> Bits:
        """Return the rows that hold a text anywhere."""
        if not _SEPARATOR.search(text):
            return self._named(list(self._names_with(text)))
        with_each_piece = map(self._holding, set(_SEPARATOR.split(text)) - {""})
        return self._checked(reduce(operator.and_, with_each_piece, self._all), [text])

    def _names_with(self, text: str) -> Iterator[str]:
        """Yield the distinct names that contain a text."""
        joined, end = self._joined, 0
        while (at := joined.find(text, end)) >= 0:
            end = joined.index("\0", at + 1)
            yield joined[joined.rindex("\0", 0, at) + 1 : end]

    def _whole(self, text: str, after: str, among: Bits) -> Bits:
        """Return the rows that hold a text as a whole name, followed by the separator `after`."""
        if not _SEPARATOR.search(text):
            return self._named([text + after])
        return self._checked(among, matching.as_whole_name(text, after))

    def _named(self, names: list[str]) -> Bits:
        """Return the rows that have any of these names."""
        rare = chain.from_iterable(self._rare.get(name, ()) for name in names)
        return reduce(operator.or_, filter(None, map(self._common.get, names)), self._bits(rare))

    def _checked(self, among: Bits, parts: list[str]) -> Bits:
        """Return those of some rows that hold any of the parts, by reading their whole texts."""
        texts = ((at, "\n".join(self._lines[at])) for at in to_positions(among))
        return self._bits(at for at, text in texts for part in parts if part in text)

    def _bits(self, positions: Iterable[int]) -> Bits:
        return to_bits(positions, len(self._lines))


class AmendedTexts:
    """A large index, with a small one in place of the rows that have changed since it was built."""

    def __init__(self, built: TextIndex, amended: Mapping[int, Sequence[str]]) -> None:
        """`amended` has the text and the own name at each position."""
        self._built, self._positions = built, list(amended)
        self._outdated = sum(1 << position for position in amended)
        self._fresh = TextIndex([row[0] for row in amended.values()], [row[1] for row in amended.values()])

    def ranked(self, query: str) -> list[Bits]:
        if not self._positions:
            return self._built.ranked(query)
        totals = {rank: rows & ~self._outdated for rank, rows in self._built.by_rank(query).items()}
        for rank, rows in self._fresh.by_rank(query).items():
            totals[rank] = totals.get(rank, 0) | sum(1 << self._positions[at] for at in to_positions(rows))
        return _best_first(totals)


def _best_first(totals: Mapping[int, Bits]) -> list[Bits]:
    return [totals[total] for total in sorted(totals) if totals[total]]
