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
from catalog.ingest.ledger.records import LedgerPatch, LedgerSighting, LedgerSnapshot, SnapshotKey, key_of

_ID_LENGTH = 12
_NOT_FACTS = ("path", "line", "statement", "evidence")


@dataclass(slots=True)
class Arrival:
    """A sighting on its way in, with the id that it had elsewhere."""

    sighting: LedgerSighting
    id: str | None = None


class Ledger:
    """One repository's snapshots, and its patches with their sightings."""

    def __init__(self, repository: str, packages: Iterable[str] = (), tags: Json | None = None) -> None:
        self.repository = repository
        self.tags = tags or {}
        self.packages = set(packages)
        self.snapshots: dict[SnapshotKey, LedgerSnapshot] = {}
        self.patches: dict[str, LedgerPatch] = {}
        self.files: dict[str, list[LedgerPatch]] = defaultdict(list)
        # Each id that came in, and the id that this catalog already had for that patch.
        self.aliases: dict[str, str] = {}
        self.mentioned: set[str] = set()

    def add_snapshot(self, snapshot: LedgerSnapshot) -> LedgerSnapshot:
        """Enter a snapshot, or bring the known one up to date."""
        known = self.snapshots.setdefault(snapshot.key, snapshot)
        if known is not snapshot and not snapshot.is_list:
            known.scanned_at, known.summary = snapshot.scanned_at, snapshot.summary
            known.imports, known.routines = snapshot.imports, snapshot.routines
        self.packages |= known.packages
        self._number_snapshots()
        return known

    def drop_snapshots(self, keys: Iterable[SnapshotKey]) -> set[str]:
        """Forget some snapshots. Return the ids of the patches that no other has seen, which go too."""
        dropped = [self.snapshots.pop(key) for key in keys if key in self.snapshots]
        self._number_snapshots()
        unseen = set()
        for patch in list(self.patches.values()):
            for snapshot in dropped:
                patch.sightings.pop(snapshot, None)
            if patch.sightings:
                self._refile(patch)
            else:
                self._unfile(self.patches.pop(patch.id))
                unseen.add(patch.id)
        return unseen

    def _number_snapshots(self) -> None:
        for position, each in enumerate(newest_first(self.snapshots.values())):
            each.position = position

    def add_patch(self, patch_id: str, path: str) -> LedgerPatch:
        patch = self.patches[patch_id] = LedgerPatch(patch_id, path)
        self.files[path].append(patch)
        return patch

    def file_of(self, path: str) -> str:
        """Return the name that a commit's and a wheel's copy of a file share."""
        return package_path(path, self.packages)

    def _refile(self, patch: LedgerPatch) -> None:
        """Put a patch in the file where the newest scan saw it."""
        sighting = patch.scans[0][1] if patch.scans else next(iter(patch.sightings.values()))
        if (path := self.file_of(sighting.path)) != patch.package_path:
            self._unfile(patch)
            patch.package_path = path
            self.files[path].append(patch)

    def _unfile(self, patch: LedgerPatch) -> None:
        self.files[patch.package_path].remove(patch)
        if not self.files[patch.package_path]:
            del self.files[patch.package_path]

    def add_scan(self, scan: Scan, scanned_at: datetime) -> LedgerSnapshot:
        """Enter a scan, in place of any earlier one of the same commit or release. Return its snapshot."""
        data = scan.to_json()
        kind, ref = key_of(scan)
        summary = summary_of(data)
        known = self.snapshots.get((kind, ref))
        before = known and (known.scanned_at, known.summary, self._sightings_in(known))
        snapshot_at = partial(
            LedgerSnapshot, kind, ref, summary=summary, imports=data["imports"], routines=data["routines"]
        )
        snapshot = self.add_snapshot(snapshot_at(scanned_at))
        arrivals = [
            Arrival(
                LedgerSighting(
                    each["path"], each["line"], {k: v for k, v in each.items() if k not in _NOT_FACTS}
                )
            )
            for each in data["patches"]
        ]
        self.enter(snapshot, arrivals, whole=kind != SnapshotKind.FILE)
        if before and before[1:] == (summary, self._sightings_in(snapshot)):
            # The same scan again is no news, so it keeps its time.
            self.add_snapshot(snapshot_at(before[0]))
        return snapshot

    def _sightings_in(self, snapshot: LedgerSnapshot) -> list[LedgerSighting]:
        return [patch.sightings[snapshot] for patch in self.patches.values() if snapshot in patch.sightings]

    def enter(
        self,
        snapshot: LedgerSnapshot,
        arrivals: Sequence[Arrival],
        *,
        whole: bool,
        reserved: Iterable[str] = (),
    ) -> None:
        """Enter one snapshot's sightings. `reserved` are ids that the same file gives to other patches.

        With `whole` these are all that it has, so its earlier sightings of other patches are retracted.
        """
        patches = self._place(snapshot, arrivals, set(reserved))
        file_of = cache(self.file_of)
        for arrival, patch in zip(arrivals, patches, strict=True):
            if snapshot.is_list and _is_later(patch.sightings.get(snapshot), arrival.sighting):
                continue
            patch.sightings[snapshot] = arrival.sighting
            if arrival.sighting.retracted or file_of(arrival.sighting.path) != patch.package_path:
                self._refile(patch)
        found = set(patches)
        for patch in self.patches.values() if whole else ():
            sighting = patch.sightings.get(snapshot)
            if sighting and patch not in found and sighting.path not in snapshot.skipped:
                patch.sightings[snapshot] = LedgerSighting(
                    sighting.path, sighting.line, sighting.facts, retracted=True
                )
                self._refile(patch)

    def add_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> list[LedgerPatch]:
        """Enter listed rows, and return the patch of each of `distinct_rows(rows)`.

        A bare row is derived afresh. One with fields of its own only ever adds, unless the patch's row was
        taken back, or a curator has listed it anew in another catalog.
        """
        rows = distinct_rows(rows)
        arrivals = [_arrival(row, derive(row.given)) for row in rows]
        snapshot = self.snapshots.get((SnapshotKind.LIST, origin)) or LedgerSnapshot(
            SnapshotKind.LIST.value, origin
        )
        patches = self._place(snapshot, arrivals, {row.id for row in rows if row.id})
        for row, arrival, patch in zip(rows, arrivals, patches, strict=True):
            if not patch.listing:
                if row.given.get("statement") or not patch.sightings:
                    self.put_row(patch.id, origin, arrival.sighting)
            elif successor := _successor(patch.listing[1], arrival.sighting, is_curators=origin == CURATOR):
                self.put_row(patch.id, origin, successor)
        return patches

    def put_row(self, patch_id: str, origin: str, sighting: LedgerSighting) -> None:
        """Give a patch this row. A patch has only one, which stays in the list that first had it."""
        patch = self.patches.get(patch_id) or self.add_patch(patch_id, self.file_of(sighting.path))
        snapshot = patch.listing[0] if patch.listing else self.snapshots.get((SnapshotKind.LIST, origin))
        patch.sightings[snapshot or self.add_snapshot(LedgerSnapshot(SnapshotKind.LIST.value, origin))] = (
            sighting
        )
        if len(patch.sightings) == 1 and sighting.path != patch.package_path:
            self._refile(patch)
        self.mentioned.add(patch_id)

    def replace_rows(self, origin: str, rows: Sequence[Row], derive: Callable[[Json], Json]) -> None:
        """Enter rows by their ids alone, each in place of what this origin said of that patch before."""
        snapshot = self.add_snapshot(LedgerSnapshot(SnapshotKind.LIST.value, origin))
        for patch_id, row in ((row.id, row) for row in rows if row.id):
            patch = self.patches.get(patch_id) or self.add_patch(patch_id, self.file_of(row.path))
            patch.sightings[snapshot] = _arrival(row, derive(row.given)).sighting
            self.mentioned.add(patch_id)

    def _place(
        self, snapshot: LedgerSnapshot, arrivals: Sequence[Arrival], reserved: set[str]
    ) -> list[LedgerPatch]:
        """Return the patch that each sighting belongs to, adding those that are new."""
        placed: dict[int, LedgerPatch] = {}
        for position, arrival in enumerate(arrivals):
            if arrival.id and (patch := self.patches.get(self.aliases.get(arrival.id, arrival.id))):
                placed[position] = patch
        unknown = [position for position in range(len(arrivals)) if position not in placed]
        taken = reserved | {patch.id for patch in placed.values()} | set(self.aliases.values())
        free = [each for each in self.patches.values() if each.id not in taken and each.sightings]
        found = recognise(
            snapshot,
            [arrivals[position].sighting for position in unknown],
            free,
            file_of=cache(self.file_of),
            # An id that was given elsewhere is not given up on a guess.
            scans=None if any(arrival.id for arrival in arrivals) else self.snapshots.values(),
        )
        for at, position in enumerate(unknown):
            arrival, path = arrivals[position], self.file_of(arrivals[position].sighting.path)
            patch = found.get(at) or self.add_patch(
                arrival.id or self._new_id(path, arrival.sighting, taken), path
            )
            placed[position] = patch
            if arrival.id and arrival.id != patch.id:
                self.aliases[arrival.id] = patch.id
        self.mentioned.update(patch.id for patch in placed.values())
        return [placed[position] for position in range(len(arrivals))]

    def _new_id(self, path: str, sighting: LedgerSighting, taken: set[str]) -> str:
        """Return an unused id, made from the repository, the file and the code as it is written."""
        parts = [
            self.repository.lower(),
            path,
            sighting.facts["written"],
            sighting.facts.get("replacement") or "",
        ]
        ordinal = 0
        while (found := _hashed("\0".join([*parts, str(ordinal)]))) in self.patches or found in taken:
            ordinal += 1
        return found


def _hashed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).digest()
    return base64.b32encode(digest[:10]).decode()[:_ID_LENGTH].lower()


def distinct_rows(rows: Iterable[Row]) -> list[Row]:
    """Return each row once, where a list repeats some."""
    return list({(row.id or _identity(row)): row for row in rows}.values())


def _successor(old: LedgerSighting, new: LedgerSighting, *, is_curators: bool) -> LedgerSighting | None:
    """Return what a patch's row becomes when a list gives it again, or None if it stays."""
    if old.retracted:
        return None if is_curators and _is_later(old, new) else new
    if is_curators and old.listed_at and _is_later(new, old):
        return new
    if old.facts.get("bare") and new.facts.get("bare"):
        facts = {name: value for name, value in new.facts.items() if name != LISTED_AT}
        dated = {LISTED_AT: old.facts[LISTED_AT]} if LISTED_AT in old.facts else {}
        return LedgerSighting(new.path, new.line, facts | dated)
    return None


def _is_later(row: LedgerSighting | None, other: LedgerSighting) -> bool:
    """Whether a curator added or took back one row after the other."""
    return bool(row and row.listed_at and (not other.listed_at or row.listed_at > other.listed_at))


def _identity(row: Row) -> str:
    """Return what tells a row without an id from the others in its list."""
    return (
        row.path + "\0" + (row.given["statement"] if row.is_bare else json.dumps(row.given, sort_keys=True))
    )


def _arrival(row: Row, facts: Json) -> Arrival:
    line = facts.pop("line", None)
    if row.listed_at:
        facts[LISTED_AT] = row.listed_at.isoformat()
    return Arrival(LedgerSighting(row.path, line, facts | {"bare": True} if row.is_bare else facts), row.id)
