"""Recognises patches whose file was renamed, or whose function went to another file.

A patch has moved if it is missing from its file, and the same write is new in another. Where that could be
read in two ways nothing is paired: a wrong pair would put a curator's decision on another patch.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from catalog.domain.families import families_in
from catalog.domain.grouping import grouped
from catalog.formats.document import LABELLED
from catalog.ingest.ledger.matching import Candidate, Key, match
from catalog.ingest.ledger.records import LedgerPatch, LedgerSighting, LedgerSnapshot
from catalog.sources.layout import is_test


@dataclass(slots=True, eq=False)
class Located(Candidate):
    """A candidate, with the snapshot that saw it and the package path that it had there."""

    snapshot: LedgerSnapshot
    file: str


def _write(sighting: LedgerSighting) -> Hashable:
    return tuple(map(sighting.facts.get, ("written", "replacement", "target", "role", "scope", "function")))


def _write_in_its_branch(sighting: LedgerSighting) -> Hashable:
    conditions = tuple(each.get("text") for each in sighting.facts.get("conditions", ()))
    return _write(sighting), conditions, tuple(families_in(sighting.facts))


def _distinctive_write(sighting: LedgerSighting) -> Hashable | None:
    return _write(sighting) if sighting.facts.get("target") or sighting.facts.get("function") else None


def _effect(sighting: LedgerSighting) -> Hashable | None:
    """Return a key of what a write does: in its new file, the code may import names in another way."""
    target, replacement = sighting.facts.get("target"), sighting.facts.get("replacement")
    if not target or not replacement:
        return None
    return target, replacement.rpartition(".")[2], sighting.facts["role"], sighting.facts["scope"]


def _with_path_end(key: Key, parts: int, sighting: LedgerSighting) -> Hashable | None:
    """Return a key with the end of the path, which tells look-alike files apart when a folder moves."""
    value = key(sighting)
    return value and (value, *sighting.path.split("/")[-parts:])


def _narrowing(*keys: Key) -> list[Key]:
    """Return each key, followed by the same with more and more of the path."""
    found: list[Key] = []
    for key in keys:
        found += [key, *(partial(_with_path_end, key, parts) for parts in (1, 2, 3))]
    return found


_JUST_GONE = _narrowing(_write_in_its_branch, _write, _effect)
_LONG_GONE = _narrowing(_distinctive_write)


class Moves:
    """Pairs the sightings of one scan with patches that other scans saw in other files."""

    def __init__(
        self,
        scan: LedgerSnapshot,
        snapshots: Collection[LedgerSnapshot],
        incoming: Sequence[LedgerSighting],
        files: Sequence[str],
    ) -> None:
        """`files` has the package path of each sighting in `incoming`."""
        self._scan, self._snapshots, self._incoming, self._files = scan, snapshots, incoming, files
        self._lacked_between = cache(self._is_lacked_between)
        self._present = set(files)
        self._is_first = all(each.is_list or each is scan for each in snapshots)
        self._found: dict[int, Located] = {}

    def is_just_gone(self, candidate: Located) -> bool:
        """Whether the scan next to this one, in either direction, has the patch."""
        sighting = candidate.sighting
        return not sighting.retracted and not self._lacked_between(
            candidate.snapshot, candidate.file, sighting.path
        )

    def find(
        self, new: Iterable[int], revived: Iterable[int], missing: list[Located]
    ) -> dict[int, LedgerPatch]:
        """Return the moved patches, by the position of the sighting that continues each.

        `new` sightings continue nothing in their own file, and `revived` ones only a long-gone patch.
        """
        new, revived = list(new), list(revived)
        scanned = [each for each in missing if not each.listed]
        just_gone = [each for each in scanned if self.is_just_gone(each)]
        for key in _JUST_GONE:
            self._pair(key, [*new, *revived], just_gone)
        self._pair_rest_of_renamed_files(new, just_gone)
        for key in _LONG_GONE:
            self._pair(key, new, scanned)
        self._pair(_effect, new, [each for each in missing if each.listed and self._is_gone_file(each)])
        return {position: candidate.patch for position, candidate in self._found.items()}

    def _is_gone_file(self, row: Located) -> bool:
        """Whether a listed row's file may have moved before the project's first scan.

        After that, a row that no scan has found is more likely one that the scanner cannot see.
        """
        return (
            self._is_first
            and row.snapshot.ref != LABELLED
            and row.file not in self._present
            and not is_test(row.file)
        )

    def _is_lacked_between(self, other: LedgerSnapshot, file: str, path: str) -> bool:
        """Whether a scan between this one and the other could have seen the file."""
        low, high = sorted([self._scan.position, other.position])
        return any(
            low < each.position < high and each.scanner >= other.scanner and each.could_hold(file, path)
            for each in self._snapshots
        )

    def _unpaired(self, positions: list[int], candidates: list[Located]) -> tuple[list[int], list[Located]]:
        taken = set(self._found.values())
        return (
            [position for position in positions if position not in self._found],
            [candidate for candidate in candidates if candidate not in taken],
        )

    def _pair(self, key: Key, positions: list[int], candidates: list[Located]) -> None:
        """Pair those that share a key, if one file lost as many of them as one other file gained."""
        positions, candidates = self._unpaired(positions, candidates)
        if not positions or not candidates:
            return
        lost = grouped(candidates, lambda candidate: key(candidate.sighting))
        for value, gained in grouped(positions, lambda position: key(self._incoming[position])).items():
            if not value or len(lost.get(value, ())) != len(gained):
                continue
            if len({each.file for each in lost[value]}) > 1 or len({self._files[at] for at in gained}) > 1:
                continue
            gained.sort(key=lambda position: self._incoming[position].line or 0)
            in_order = sorted(lost[value], key=lambda each: (each.sighting.line or 0, each.patch.id))
            for position, candidate in zip(gained, in_order, strict=True):
                if self._could_have_moved(candidate, position):
                    self._found[position] = candidate

    def _could_have_moved(self, candidate: Located, position: int) -> bool:
        """Whether a patch and a sighting in another file can be one, and not two copies."""
        old, new = candidate.sighting, self._incoming[position]
        old_families, new_families = families_in(old.facts), families_in(new.facts)
        if old_families and new_families and set(old_families).isdisjoint(new_families):
            return False  # the same line, written for another model
        # Each scan must have looked where the other has the patch, or else there may be two copies.
        scan, other, file = self._scan, candidate.snapshot, self._files[position]
        if scan.could_hold(candidate.file, old.path) and (other.is_list or other.could_hold(file, new.path)):
            return True
        # A wheel cannot hold another package's files, but the package itself may have been renamed.
        old_package, new_package = candidate.file.partition("/")[0], file.partition("/")[0]
        return old_package in other.packages - scan.packages and new_package in scan.packages - other.packages

    def _pair_rest_of_renamed_files(self, positions: list[int], candidates: list[Located]) -> None:
        """Where most of a vanished file turned up in another, match the rest as within one file."""
        sizes = Counter(each.file for each in candidates)
        moved = Counter((each.file, self._files[position]) for position, each in self._found.items())
        for (old, new), count in sorted(moved.items()):
            if old not in self._present and 2 * count >= sizes[old]:
                waiting, rest = self._unpaired(positions, candidates)
                waiting = [position for position in waiting if self._files[position] == new]
                by_patch = {each.patch: each for each in rest if each.file == old}
                incoming = [self._incoming[position] for position in waiting]
                for at, patch in match(incoming, list(by_patch.values()), listed=False).items():
                    self._found[waiting[at]] = by_patch[patch]
