"""Enters lists and scans into a repository's evidence, so that one patch appears once and keeps its id."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from catalog.domain.paths import package_path
from catalog.domain.scan import Json, Scan
from catalog.domain.summaries import summary_of
from catalog.domain.vocabulary import SnapshotKind
from catalog.formats.document import CURATOR, LISTED_AT, Row
from catalog.ingest.ledger.ordering import newest_first
from catalog.ingest.ledger.recognising import recognise
from catalog.ingest.ledger.records import Entry, Reading, ReadingKey, Seen, key_of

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
        self._number_readings()
        return known

    def drop_readings(self, keys: Iterable[ReadingKey]) -> set[str]:
        """Forget some snapshots. Return the ids of the patches that no other has seen, which go too."""
        dropped = [self.readings.pop(key) for key in keys if key in self.readings]
        self._number_readings()
        unseen = set()
        for entry in list(self.entries.values()):
            for reading in dropped:
                entry.sightings.pop(reading, None)
            if entry.sightings:
                self._refile(entry)
            else:
                self._unfile(self.entries.pop(entry.id))
                unseen.add(entry.id)
        return unseen

    def _number_readings(self) -> None:
        for position, each in enumerate(newest_first(self.readings.values())):
            each.position = position

    def add_entry(self, patch_id: str, path: str) -> Entry:
        entry = self.entries[patch_id] = Entry(patch_id, path)
        self.files[path].append(entry)
        return entry

    def file_of(self, path: str) -> str:
        """Return the name that a commit's and a wheel's copy of a file share."""
        return package_path(path, self.packages)

    def _refile(self, entry: Entry) -> None:
        """Put a patch in the file where the newest scan saw it."""
        seen = entry.scans[0][1] if entry.scans else next(iter(entry.sightings.values()))
        if (path := self.file_of(seen.path)) != entry.package_path:
            self._unfile(entry)
            entry.package_path = path
            self.files[path].append(entry)

    def _unfile(self, entry: Entry) -> None:
        self.files[entry.package_path].remove(entry)
        if not self.files[entry.package_path]:
            del self.files[entry.package_path]

    def add_scan(self, scan: Scan, scanned_at: datetime) -> Reading:
        data = scan.to_json()
        kind, ref = key_of(scan)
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
        file_of = cache(self.file_of)
        for arrival, entry in zip(arrivals, entries, strict=True):
            if reading.is_list and _is_later(entry.sightings.get(reading), arrival.seen):
                continue
            entry.sightings[reading] = arrival.seen
            if arrival.seen.retracted or file_of(arrival.seen.path) != entry.package_path:
                self._refile(entry)
        found = set(entries)
        for entry in self.entries.values() if whole else ():
            seen = entry.sightings.get(reading)
            if seen and entry not in found and seen.path not in reading.skipped:
                entry.sightings[reading] = Seen(seen.path, seen.line, seen.facts, retracted=True)
                self._refile(entry)

    def add_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> list[Entry]:
        """Enter listed rows, and return the patch of each of `distinct_rows(rows)`.

        A bare row is derived afresh. One with fields of its own only ever adds, unless the patch's row was
        taken back, or a curator has listed it anew in another catalog.
        """
        rows = distinct_rows(rows)
        arrivals = [_arrival(row, derive(row.given)) for row in rows]
        reading = self.readings.get((SnapshotKind.LIST, origin)) or Reading(SnapshotKind.LIST.value, origin)
        entries = self._place(reading, arrivals, {row.id for row in rows if row.id})
        for row, arrival, entry in zip(rows, arrivals, entries, strict=True):
            if not entry.listing:
                if row.given.get("statement") or not entry.sightings:
                    self.put_row(entry.id, origin, arrival.seen)
            elif successor := _successor(entry.listing[1], arrival.seen, is_curators=origin == CURATOR):
                self.put_row(entry.id, origin, successor)
        return entries

    def put_row(self, patch_id: str, origin: str, seen: Seen) -> None:
        """Give a patch this row. A patch has only one, which stays in the list that first had it."""
        entry = self.entries.get(patch_id) or self.add_entry(patch_id, self.file_of(seen.path))
        reading = entry.listing[0] if entry.listing else self.readings.get((SnapshotKind.LIST, origin))
        entry.sightings[reading or self.add_reading(Reading(SnapshotKind.LIST.value, origin))] = seen
        if len(entry.sightings) == 1 and seen.path != entry.package_path:
            self._refile(entry)
        self.mentioned.add(patch_id)

    def replace_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> None:
        """Enter rows by their ids alone, each in place of what this origin said of that patch before."""
        reading = self.add_reading(Reading(SnapshotKind.LIST.value, origin))
        for patch_id, row in ((row.id, row) for row in rows if row.id):
            entry = self.entries.get(patch_id) or self.add_entry(patch_id, self.file_of(row.path))
            entry.sightings[reading] = _arrival(row, derive(row.given)).seen
            self.mentioned.add(patch_id)

    def _place(self, reading: Reading, arrivals: Sequence[Arrival], reserved: set[str]) -> list[Entry]:
        """The patch that each sighting belongs to, known or new."""
        placed: dict[int, Entry] = {}
        for position, arrival in enumerate(arrivals):
            if arrival.id and (entry := self.entries.get(self.aliases.get(arrival.id, arrival.id))):
                placed[position] = entry
        unknown = [position for position in range(len(arrivals)) if position not in placed]
        taken = reserved | {entry.id for entry in placed.values()} | set(self.aliases.values())
        free = [each for each in self.entries.values() if each.id not in taken and each.sightings]
        found = recognise(
            reading,
            [arrivals[position].seen for position in unknown],
            free,
            file_of=cache(self.file_of),
            # An id that was given elsewhere is not given up on a guess.
            scans=None if any(arrival.id for arrival in arrivals) else self.readings.values(),
        )
        for at, position in enumerate(unknown):
            arrival, path = arrivals[position], self.file_of(arrivals[position].seen.path)
            entry = found.get(at) or self.add_entry(arrival.id or self._mint(path, arrival.seen, taken), path)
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


def distinct_rows(rows: Iterable[Row]) -> list[Row]:
    """Return each row once, where a list repeats some."""
    return list({(row.id or _identity(row)): row for row in rows}.values())


def _successor(old: Seen, new: Seen, *, is_curators: bool) -> Seen | None:
    """Return what a patch's row becomes when a list gives it again, or None if it stays."""
    if old.retracted:
        return None if is_curators and _is_later(old, new) else new
    if is_curators and old.listed_at and _is_later(new, old):
        return new
    if old.facts.get("bare") and new.facts.get("bare"):
        facts = {name: value for name, value in new.facts.items() if name != LISTED_AT}
        dated = {LISTED_AT: old.facts[LISTED_AT]} if LISTED_AT in old.facts else {}
        return Seen(new.path, new.line, facts | dated)
    return None


def _is_later(row: Seen | None, other: Seen) -> bool:
    """Tell whether a curator added or took back one row after the other."""
    return bool(row and row.listed_at and (not other.listed_at or row.listed_at > other.listed_at))


def _identity(row: Row) -> str:
    return (
        row.path + "\0" + (row.given["statement"] if row.is_bare else json.dumps(row.given, sort_keys=True))
    )


def _arrival(row: Row, facts: Json) -> Arrival:
    line = facts.pop("line", None)
    if row.listed_at:
        facts[LISTED_AT] = row.listed_at.isoformat()
    return Arrival(Seen(row.path, line, facts | {"bare": True} if row.is_bare else facts), row.id)
