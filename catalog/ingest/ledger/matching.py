"""Finds which known patch a new sighting continues, within one file."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from catalog.ingest.ledger.records import LedgerPatch, LedgerSighting

_LEADING_NAME = re.compile(r"[\s(]*(?:(?:class|static)method\(|(?:functools\.)?partial\((?=\w))?([\w.]+)")


@dataclass(slots=True, eq=False)
class Candidate:
    """A known patch, as the snapshot nearest to the new one saw it."""

    patch: LedgerPatch
    sighting: LedgerSighting
    distance: int
    listed: bool


Key = Callable[[LedgerSighting], Hashable | None]


def _fields(*names: str) -> Key:
    return lambda sighting: tuple(sighting.facts.get(name) for name in names)


def _written_and_leading_name(sighting: LedgerSighting) -> Hashable | None:
    """Return a key that a row and a scan share, though the row's replacement may be cut short."""
    leading = _LEADING_NAME.match(sighting.facts.get("replacement") or "")
    return leading and (sighting.facts["written"], leading[1].rpartition(".")[2])


def _target_and_role(sighting: LedgerSighting) -> Hashable | None:
    return sighting.facts.get("target") and (
        sighting.facts["target"],
        sighting.facts["role"],
        sighting.facts["scope"],
    )


def _same_path_to_the_target(sighting: LedgerSighting) -> Hashable | None:
    """Return a key without the target, which may change once its library is indexed."""
    return sighting.facts.get("import_path") and (_SAME_CODE(sighting), sighting.facts["import_path"])


def _line_and_role(sighting: LedgerSighting) -> Hashable | None:
    return sighting.line, sighting.facts["role"]


_SAME_CODE = _fields("written", "replacement")
# Two scans agree on more than a row and a scan can, so their surest keys come first.
_SAME_WRITE = _fields("written", "replacement", "target", "function")
_BETWEEN_SCANS = (_SAME_WRITE, _fields("written", "replacement", "target"))
# A function may make one write in several branches. Source order would mix them up when it gains one.
_IN_THE_SAME_BRANCH: tuple[Key, ...] = (
    lambda sighting: (
        _SAME_WRITE(sighting),
        *(each.get("text") for each in sighting.facts.get("conditions", ())),
    ),
    lambda sighting: (_SAME_WRITE(sighting), *sighting.facts.get("families", ())),
)
_WITH_A_ROW = (_written_and_leading_name, _target_and_role, _fields("written", "role"), _fields("written"))


def match(
    incoming: Sequence[LedgerSighting], candidates: Sequence[Candidate], *, listed: bool
) -> dict[int, LedgerPatch]:
    """Return known patches, by the position in `incoming` of the sighting that continues each.

    `listed` says that the sightings are a list's rows. The keys are tried from the surest to the loosest.
    """
    pairing = _Pairing(incoming)
    scanned = [each for each in candidates if not listed and not each.listed]
    with_a_row = [each for each in candidates if listed != each.listed]
    for key in _IN_THE_SAME_BRANCH:
        pairing.pair(key, scanned, only_if_sure=True)
    for key in _BETWEEN_SCANS:
        pairing.pair(key, scanned)
    pairing.pair(_SAME_CODE, with_a_row)
    pairing.pair(_same_path_to_the_target, scanned)
    pairing.pair(_unless_a_table([*incoming], [each.sighting for each in scanned]), scanned)
    pairing.pair(_target_and_role, scanned)
    # A better scanner may find the target of an unresolved patch, or one for each family that it serves.
    unresolved = [each for each in scanned if not each.sighting.facts.get("target")]
    pairing.pair(_fields("written", "function", "role"), unresolved)
    pairing.pair(_line_and_role, [each for each in unresolved if each.distance == 0])
    for key in _WITH_A_ROW:
        pairing.pair(key, with_a_row)
    return pairing.found


def _unless_a_table(*sides: list[LedgerSighting]) -> Key:
    """Return a key of the code as it is written, which passes over a loop's writes to many targets.

    There the code is the same each time, and only the target tells the patches apart.
    """
    tables = set()
    for side in sides:
        targets: dict[Hashable, str | None] = {}
        for sighting in side:
            code, target = _SAME_CODE(sighting), sighting.facts.get("target")
            if targets.setdefault(code, target) != target:
                tables.add(code)
    return lambda sighting: None if _SAME_CODE(sighting) in tables else _SAME_CODE(sighting)


class _Pairing:
    """The sightings that still wait for a patch, and the pairs found so far."""

    def __init__(self, incoming: Sequence[LedgerSighting]) -> None:
        self.waiting = dict(sorted(enumerate(incoming), key=lambda pair: pair[1].line or 0))
        self.found: dict[int, LedgerPatch] = {}
        self.taken: set[LedgerPatch] = set()

    def pair(self, key: Key, candidates: Sequence[Candidate], *, only_if_sure: bool = False) -> None:
        """Pair those that share a key, in source order. Patches seen lately go before long-gone ones.

        `only_if_sure` passes over a key that several have on either side.
        """
        known: dict[Hashable, list[Candidate]] = defaultdict(list)
        for candidate in candidates if self.waiting else ():
            if candidate.patch not in self.taken and (value := key(candidate.sighting)):
                known[value].append(candidate)
        new: dict[Hashable, list[int]] = defaultdict(list)
        for position, sighting in self.waiting.items() if known else ():
            if (value := key(sighting)) in known:
                new[value].append(position)
        for value, positions in new.items():
            if only_if_sure and len(positions) + len(known[value]) > 2:
                continue
            nearest = sorted(
                known[value], key=lambda each: (each.distance, each.sighting.line or 0, each.patch.id)
            )
            chosen = sorted(nearest[: len(positions)], key=lambda each: each.sighting.line or 0)
            for position, candidate in zip(positions, chosen, strict=False):
                self.found[position] = candidate.patch
                self.taken.add(candidate.patch)
                del self.waiting[position]
