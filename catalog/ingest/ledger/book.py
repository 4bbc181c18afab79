"""Enters lists and scans into a repository's evidence, so that one patch appears once and keeps its id."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from catalog.domain.paths import package_path
from catalog.domain.scan import Json, Scan
from catalog.domain.summaries import summary_of
from catalog.domain.vocabulary import RELEASE_KINDS, SnapshotKind
from catalog.formats.document import Row
from catalog.ingest.ledger.matching import Candidate, match
from catalog.ingest.ledger.ordering import newest_first
from catalog.ingest.ledger.records import Entry, Reading, ReadingKey, Seen

_ID_LENGTH = 12
_NOT_FACTS = ("path", "line", "statement", "evidence")


@dataclass(slots=True)
class Arrival:
    """A sighting on its way in, with the id that it had elsewhere."""

    seen: Seen
    id: str | None = None


class Ledger:
    def __init__(self, repository: str, packages: Iterable[str] = (), tags: Json | None = None) -> None:
        self.repository = repository
        self.tags = tags or {}
        self.packages = set(packages)
        self.readings: dict[ReadingKey, Reading] = {}
        self.entries: dict[str, Entry] = {}
        self.files: dict[str, list[Entry]] = defaultdict(list)
        # Each id that came in, and the id that this catalog already had for that patch.
        self.aliases: dict[str, str] = {}
        self.mentioned: set[str] = set()

    def add_reading(self, reading: Reading) -> Reading:
        """Enter a snapshot, or bring the known one up to date."""
        known = self.readings.setdefault(reading.key, reading)
        if known is not reading and not reading.is_list:
            known.scanned_at, known.summary = reading.scanned_at, reading.summary
            known.imports, known.routines = reading.imports, reading.routines
        self.packages |= known.packages
        for position, each in enumerate(newest_first(self.readings.values())):
            each.position = position
        return known

    def add_entry(self, patch_id: str, path: str) -> Entry:
        entry = self.entries[patch_id] = Entry(patch_id, path)
        self.files[path].append(entry)
        return entry

    def add_scan(self, scan: Scan, scanned_at: datetime) -> Reading:
        data = scan.to_json()
        kind = scan.source.kind.value
        ref = (scan.source.version if kind in RELEASE_KINDS else None) or scan.source.ref or "local"
        summary = summary_of(data)
        known = self.readings.get((kind, ref))
        before = known and (known.scanned_at, known.summary, self._seen_in(known))
        read = partial(
            Reading, kind, ref, summary=summary, imports=data["imports"], routines=data["routines"]
        )
        reading = self.add_reading(read(scanned_at))
        arrivals = [
            Arrival(Seen(each["path"], each["line"], {k: v for k, v in each.items() if k not in _NOT_FACTS}))
            for each in data["patches"]
        ]
        self.enter(reading, arrivals, whole=kind != SnapshotKind.FILE)
        if before and before[1:] == (summary, self._seen_in(reading)):
            # The same reading again is no news, so it keeps its time.
            self.add_reading(read(before[0]))
        return reading

    def _seen_in(self, reading: Reading) -> list[Seen]:
        return [entry.sightings[reading] for entry in self.entries.values() if reading in entry.sightings]

    def enter(
        self, reading: Reading, arrivals: Sequence[Arrival], *, whole: bool, reserved: Iterable[str] = ()
    ) -> None:
        """Enter one snapshot's sightings. `reserved` are ids that the same file gives to other patches."""
        entries = self._place(reading, arrivals, set(reserved))
        for arrival, entry in zip(arrivals, entries, strict=True):
            entry.sightings[reading] = arrival.seen
        found = set(entries)
        for entry in self.entries.values() if whole else ():
            seen = entry.sightings.get(reading)
            if seen and entry not in found and seen.path not in reading.skipped:
                entry.sightings[reading] = Seen(seen.path, seen.line, seen.facts, retracted=True)

    def add_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> list[Entry]:
        """Enter listed rows. A bare row is derived afresh; one with fields of its own only ever adds."""
        distinct = {(row.id or _identity(row)): row for row in rows}
        arrivals = [_arrival(row, derive(row.given)) for row in distinct.values()]
        reading = self.readings.get((SnapshotKind.LIST, origin)) or Reading(SnapshotKind.LIST.value, origin)
        entries = self._place(reading, arrivals, {row.id for row in rows if row.id})
        for row, arrival, entry in zip(distinct.values(), arrivals, entries, strict=True):
            listing = entry.listing
            if listing and row.is_bare and listing[1].facts.get("bare"):
                entry.sightings[listing[0]] = arrival.seen
            elif not listing and (row.given.get("statement") or not entry.sightings):
                if reading.key not in self.readings:
                    self.add_reading(reading)
                entry.sightings[reading] = arrival.seen
        return entries

    def replace_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> None:
        """Enter rows by their ids alone, each in place of what this origin said of that patch before."""
        reading = self.add_reading(Reading(SnapshotKind.LIST.value, origin))
        for patch_id, row in ((row.id, row) for row in rows if row.id):
            entry = self.entries.get(patch_id) or self.add_entry(
                patch_id, package_path(row.path, self.packages)
            )
            entry.sightings[reading] = _arrival(row, derive(row.given)).seen
            self.mentioned.add(patch_id)

    def _place(self, reading: Reading, arrivals: Sequence[Arrival], reserved: set[str]) -> list[Entry]:
        """The patch that each sighting belongs to, known or new."""
        placed: dict[int, Entry] = {}
        unknown: dict[str, list[int]] = defaultdict(list)
        for position, arrival in enumerate(arrivals):
            if arrival.id and (entry := self.entries.get(self.aliases.get(arrival.id, arrival.id))):
                placed[position] = entry
            else:
                unknown[package_path(arrival.seen.path, self.packages)].append(position)
        taken = reserved | {entry.id for entry in placed.values()} | set(self.aliases.values())
        for path, positions in unknown.items():
            free = [entry for entry in self.files.get(path, ()) if entry.id not in taken]
            found = _recognise(reading, [arrivals[position].seen for position in positions], free)
            for at, position in enumerate(positions):
                arrival = arrivals[position]
                entry = found.get(at) or self.add_entry(
                    arrival.id or self._mint(path, arrival.seen, taken), path
                )
                placed[position] = entry
                if arrival.id and arrival.id != entry.id:
                    self.aliases[arrival.id] = entry.id
        self.mentioned.update(entry.id for entry in placed.values())
        return [placed[position] for position in range(len(arrivals))]

    def _mint(self, path: str, seen: Seen, taken: set[str]) -> str:
        parts = [self.repository.lower(), path, seen.facts["written"], seen.facts.get("replacement") or ""]
        ordinal = 0
        while (found := _hashed("\0".join([*parts, str(ordinal)]))) in self.entries or found in taken:
            ordinal += 1
        return found


def _hashed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return base64.b32encode(digest[:10]).decode()[:_ID_LENGTH].lower()


def _identity(row: Row) -> str:
    return (
        row.path + "\0" + (row.given["statement"] if row.is_bare else json.dumps(row.given, sort_keys=True))
    )


def _arrival(row: Row, facts: Json) -> Arrival:
    line = facts.pop("line", None)
    return Arrival(Seen(row.path, line, facts | {"bare": True} if row.is_bare else facts), row.id)


def _recognise(reading: Reading, incoming: list[Seen], free: list[Entry]) -> dict[int, Entry]:
    if not free:
        return {}
    found = _listed_before(incoming, free) if reading.is_list else {}
    known = set(found.values())
    candidates = [
        _candidate(reading, entry)
        for entry in free
        if entry not in known and not (reading.is_list and entry.listing)
    ]
    rest = [position for position in range(len(incoming)) if position not in found]
    matched = match([incoming[position] for position in rest], candidates, listed=reading.is_list)
    return found | {rest[at]: entry for at, entry in matched.items()}


def _listed_before(incoming: list[Seen], free: list[Entry]) -> dict[int, Entry]:
    """Rows that an earlier list gave: the same line or statement if there is one, or else the same code."""
    found: dict[int, Entry] = {}
    waiting = {entry: listing[1] for entry in free if (listing := entry.listing)}
    for names in (
        ("line", "statement", "written", "replacement", "target"),
        ("statement",),
        ("written", "replacement"),
    ):

        def key(seen: Seen, names: tuple[str, ...] = names) -> tuple[object, ...]:
            return tuple(seen.line if name == "line" else seen.facts.get(name) for name in names)

        known: dict[tuple[object, ...], list[Entry]] = defaultdict(list)
        for entry, seen in waiting.items():
            known[key(seen)].append(entry)
        for position, seen in enumerate(incoming):
            if position not in found and any(value := key(seen)) and known.get(value):
                found[position] = known[value].pop(0)
                del waiting[found[position]]
    return found


def _candidate(reading: Reading, entry: Entry) -> Candidate:
    def distance(other: Reading) -> tuple[bool, int]:
        # A list has no age, so it is compared with the newest scan.
        return other.is_list, other.position if reading.is_list else abs(other.position - reading.position)

    nearest = min(entry.sightings, key=distance)
    return Candidate(entry, entry.sightings[nearest], distance(nearest)[1], nearest.is_list)
