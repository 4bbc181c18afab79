"""Finds the known patch that each sighting of a snapshot continues, in its own file or in another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from catalog.domain.grouping import grouped
from catalog.ingest.ledger.matching import match
from catalog.ingest.ledger.moves import Located, Moves
from catalog.ingest.ledger.records import LedgerPatch, LedgerSighting, LedgerSnapshot

FileOf = Callable[[str], str]  # a path's package path


def recognise(
    snapshot: LedgerSnapshot,
    incoming: list[LedgerSighting],
    free: list[LedgerPatch],
    *,
    file_of: FileOf,
    scans: Collection[LedgerSnapshot] | None,
) -> dict[int, LedgerPatch]:
    """Return patches of `free`, by the position in `incoming` of the sighting that continues each.

    `scans` are all of the repository's snapshots. Without them, no patch is followed to a new file.
    """
    if not incoming or not free:
        return {}
    files = [file_of(sighting.path) for sighting in incoming]
    found = _rows_listed_before(incoming, files, free, file_of) if snapshot.is_list else {}
    if snapshot.is_list:
        free = [patch for patch in free if not patch.listing]
    nearest = {patch: _candidate(snapshot, patch, patch.sightings, file_of) for patch in free}
    _match_within_files(snapshot, incoming, files, nearest.values(), found)

    if scans is not None and not snapshot.is_list:
        moves = Moves(snapshot, scans, incoming, files)
        revived = [
            position
            for position, patch in found.items()
            if not patch.listing and not moves.is_just_gone(nearest[patch])
        ]
        new = [position for position in range(len(incoming)) if position not in found]
        continued = set(found.values())
        found |= moves.find(new, revived, [nearest[patch] for patch in free if patch not in continued])

    if len(found) < len(incoming):
        continued = set(found.values())
        elsewhere = [
            _candidate(snapshot, patch, snapshots, file_of)
            for patch in free
            if patch not in continued
            for file, snapshots in _snapshots_by_file(patch, file_of).items()
            if file != nearest[patch].file
        ]
        _match_within_files(snapshot, incoming, files, elsewhere, found)
    return found


def _snapshots_by_file(patch: LedgerPatch, file_of: FileOf) -> dict[str, list[LedgerSnapshot]]:
    return grouped(patch.sightings, lambda snapshot: file_of(patch.sightings[snapshot].path))


def _match_within_files(
    snapshot: LedgerSnapshot,
    incoming: list[LedgerSighting],
    files: list[str],
    candidates: Iterable[Located],
    found: dict[int, LedgerPatch],
) -> None:
    """Add to `found` the sightings that continue a candidate of their own file."""
    known = grouped(candidates, lambda candidate: candidate.file)
    waiting = grouped((at for at in range(len(incoming)) if at not in found), files.__getitem__)
    taken = set(found.values())
    for file in sorted(waiting.keys() & known.keys()):
        positions, free = waiting[file], [each for each in known[file] if each.patch not in taken]
        matched = match([incoming[position] for position in positions], free, listed=snapshot.is_list)
        found.update((positions[at], patch) for at, patch in matched.items())
        taken.update(matched.values())


def _candidate(
    snapshot: LedgerSnapshot, patch: LedgerPatch, among: Iterable[LedgerSnapshot], file_of: FileOf
) -> Located:
    """Return a patch as the nearest of these snapshots saw it. Of two that are as near, the newer counts."""

    def distance(other: LedgerSnapshot) -> tuple[bool, int, int]:
        # A list has no age, so it is compared with the newest scan.
        steps = other.position if snapshot.is_list else abs(other.position - snapshot.position)
        return other.is_list, steps, other.position

    nearest = min(among, key=distance)
    sighting = patch.sightings[nearest]
    return Located(patch, sighting, distance(nearest)[1], nearest.is_list, nearest, file_of(sighting.path))


def _rows_listed_before(
    incoming: list[LedgerSighting], files: list[str], free: list[LedgerPatch], file_of: FileOf
) -> dict[int, LedgerPatch]:
    """Return the rows that an earlier list gave for the same file, wherever their patches are now."""
    found: dict[int, LedgerPatch] = {}
    waiting = {patch: listing[1] for patch in free if (listing := patch.listing)}
    # The same line or statement if there is one, or else the same code.
    for names in (
        ("line", "statement", "written", "replacement", "target"),
        ("statement",),
        ("written", "replacement"),
    ):

        def key(sighting: LedgerSighting, names: tuple[str, ...] = names) -> tuple[object, ...]:
            return tuple(sighting.line if name == "line" else sighting.facts.get(name) for name in names)

        known: dict[tuple[object, ...], list[LedgerPatch]] = defaultdict(list)
        for patch, sighting in waiting.items():
            known[file_of(sighting.path), key(sighting)].append(patch)
        for position, sighting in enumerate(incoming):
            if position not in found and any(value := key(sighting)) and known.get((files[position], value)):
                found[position] = known[files[position], value].pop(0)
                del waiting[found[position]]
    return found
