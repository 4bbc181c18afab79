"""Finds the known patch that each sighting of a snapshot continues, in its own file or in another."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from catalog.domain.grouping import grouped
from catalog.ingest.ledger.matching import match
from catalog.ingest.ledger.moves import Located, Moves
from catalog.ingest.ledger.records import Entry, Reading, Seen

FileOf = Callable[[str], str]  # a path's package path


def recognise(
    reading: Reading,
    incoming: list[Seen],
    free: list[Entry],
    *,
    file_of: FileOf,
    scans: Collection[Reading] | None,
) -> dict[int, Entry]:
    """Return patches of `free`, by the position in `incoming` of the sighting that continues each.

    `scans` are all of the repository's snapshots. Without them, no patch is followed to a new file.
    """
    if not incoming or not free:
        return {}
    files = [file_of(seen.path) for seen in incoming]
    found = _rows_listed_before(incoming, files, free, file_of) if reading.is_list else {}
    if reading.is_list:
        free = [entry for entry in free if not entry.listing]
    nearest = {entry: _candidate(reading, entry, entry.sightings, file_of) for entry in free}
    _match_within_files(reading, incoming, files, nearest.values(), found)

    if scans is not None and not reading.is_list:
        moves = Moves(reading, scans, incoming, files)
        revived = [
            position
            for position, entry in found.items()
            if not entry.listing and not moves.is_just_gone(nearest[entry])
        ]
        new = [position for position in range(len(incoming)) if position not in found]
        continued = set(found.values())
        found |= moves.find(new, revived, [nearest[entry] for entry in free if entry not in continued])

    if len(found) < len(incoming):
        continued = set(found.values())
        elsewhere = [
            _candidate(reading, entry, readings, file_of)
            for entry in free
            if entry not in continued
            for file, readings in _readings_by_file(entry, file_of).items()
            if file != nearest[entry].file
        ]
        _match_within_files(reading, incoming, files, elsewhere, found)
    return found


def _readings_by_file(entry: Entry, file_of: FileOf) -> dict[str, list[Reading]]:
    return grouped(entry.sightings, lambda reading: file_of(entry.sightings[reading].path))


def _match_within_files(
    reading: Reading,
    incoming: list[Seen],
    files: list[str],
    candidates: Iterable[Located],
    found: dict[int, Entry],
) -> None:
    """Add to `found` the sightings that continue a candidate of their own file."""
    known = grouped(candidates, lambda candidate: candidate.file)
    waiting = grouped((at for at in range(len(incoming)) if at not in found), files.__getitem__)
    taken = set(found.values())
    for file in sorted(waiting.keys() & known.keys()):
        positions, free = waiting[file], [each for each in known[file] if each.entry not in taken]
        matched = match([incoming[position] for position in positions], free, listed=reading.is_list)
        found.update((positions[at], entry) for at, entry in matched.items())
        taken.update(matched.values())


def _candidate(reading: Reading, entry: Entry, among: Iterable[Reading], file_of: FileOf) -> Located:
    """Return a patch as the nearest of these snapshots saw it. Of two that are as near, the newer counts."""

    def distance(other: Reading) -> tuple[bool, int, int]:
        # A list has no age, so it is compared with the newest scan.
        steps = other.position if reading.is_list else abs(other.position - reading.position)
        return other.is_list, steps, other.position

    nearest = min(among, key=distance)
    seen = entry.sightings[nearest]
    return Located(entry, seen, distance(nearest)[1], nearest.is_list, nearest, file_of(seen.path))


def _rows_listed_before(
    incoming: list[Seen], files: list[str], free: list[Entry], file_of: FileOf
) -> dict[int, Entry]:
    """Return the rows that an earlier list gave for the same file, wherever their patches are now."""
    found: dict[int, Entry] = {}
    waiting = {entry: listing[1] for entry in free if (listing := entry.listing)}
    # The same line or statement if there is one, or else the same code.
    for names in (
        ("line", "statement", "written", "replacement", "target"),
        ("statement",),
        ("written", "replacement"),
    ):

        def key(seen: Seen, names: tuple[str, ...] = names) -> tuple[object, ...]:
            return tuple(seen.line if name == "line" else seen.facts.get(name) for name in names)

        known: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
        for entry, seen in waiting.items():
            known[file_of(seen.path), key(seen)].append(entry)
        for position, seen in enumerate(incoming):
            if position not in found and any(value := key(seen)) and known.get((files[position], value)):
                found[position] = known[files[position], value].pop(0)
                del waiting[found[position]]
    return found
