"""Keeps the record of patches that appeared and went, and of upstream releases that arrived."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.utils import timezone

from catalog.domain.scan import Json
from catalog.domain.vocabulary import ChangeKind, Role
from catalog.ingest import bulk
from catalog.ingest.evidence import snapshot_ids
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.ordering import built
from catalog.ingest.ledger.records import LedgerPatch, LedgerSnapshot, SnapshotKey
from catalog.ingest.report import WriteReport
from catalog.ingest.write import Write
from catalog.models import Change, IndexedRelease, Snapshot
from catalog.upstream.index import SymbolIndex


class Event(NamedTuple):
    """A patch that appeared, went or was found: a `Change` that is not stored yet."""

    repository: str
    snapshot: SnapshotKey
    patch: str
    what: ChangeKind
    at: datetime | None
    witnessed: bool  # this catalog saw it happen, as opposed to working it out from loaded scans


def scan_events(
    ledger: Ledger, snapshot: LedgerSnapshot, earlier: Collection[LedgerSnapshot], report: WriteReport
) -> Iterator[Event]:
    """Yield what a scan has just changed. A patch appeared only if an earlier scan could have seen it.

    A difference from the scans of another edition of the scanner is left out: it may not be the project's
    doing.
    """
    event = partial(Event, ledger.repository, snapshot.key, at=timezone.now(), witnessed=True)
    for patch_id in sorted(report.went):
        seen_in = {each.key for each, _ in ledger.patches[patch_id].scans}
        editions = {each.scanner for each in earlier if each.key in seen_in}
        if not editions or snapshot.scanner in editions:
            yield event(patch_id, ChangeKind.WENT)
    for patch_id in sorted(report.appeared):
        editions = {each.scanner for each in earlier if _could_have_seen(each, ledger.patches[patch_id])}
        if not editions or snapshot.scanner in editions:
            yield event(patch_id, ChangeKind.APPEARED if editions else ChangeKind.FOUND)


def listed_events(ledger: Ledger, patch_ids: Iterable[str]) -> Iterator[Event]:
    """Yield an event for each row that a list has brought into a catalog in use, for the desk to show."""
    now = timezone.now()
    for patch_id in sorted(patch_ids):
        if listing := ledger.patches[patch_id].listing:
            yield Event(ledger.repository, listing[0].key, patch_id, ChangeKind.FOUND, now, witnessed=True)


def history_events(ledger: Ledger, new: Collection[SnapshotKey]) -> Iterator[Event]:
    """Yield how each newly loaded scan differs from the one before it, if one scanner made both.

    The events are dated as the scan's source is.
    """
    scans = [each for each in ledger.snapshots.values() if not each.is_list]
    if len(scans) < 2 or not any(scan.key in new for scan in scans):
        return
    scans.sort(key=lambda scan: -scan.position)
    dates = {scan: built(scan) for scan in scans}
    # Sorted, so that the order of the events does not depend on that in which the scans were loaded.
    for path in sorted(ledger.files):
        patches = sorted(ledger.files[path], key=lambda patch: patch.id)
        for patch_id, scan, what in _file_history(patches, scans):
            if scan.key in new:
                yield Event(ledger.repository, scan.key, patch_id, what, dates[scan], witnessed=False)


def revise_history(write: Write, ledger: Ledger, scans: Collection[SnapshotKey]) -> list[Event]:
    """Delete the changes of these loaded scans that no longer follow from them, and return those to add.

    A later release may ship a scan anew, or one between two others. What this catalog witnessed stays.
    """
    rows = Change.objects.filter(snapshot__repository=ledger.repository).values_list(
        "id", "witnessed", "snapshot__kind", "snapshot__ref", "patch", "what", "at"
    )
    loaded = set(scans) - {(kind, ref) for _, witnessed, kind, ref, *_ in rows if witnessed}
    stored = {((kind, ref), *rest): row_id for row_id, _, kind, ref, *rest in rows if (kind, ref) in loaded}
    wanted = {
        (each.snapshot, each.patch, each.what, each.at): each for each in history_events(ledger, loaded)
    }
    gone = [row_id for key, row_id in stored.items() if key not in wanted]
    new = [event for key, event in wanted.items() if key not in stored]
    Change.objects.filter(id__among=gone).delete()
    write.changed |= bool(gone or new)
    return new


def record_events(events: Iterable[Event]) -> None:
    """Store events as changes. Their snapshots must be stored already."""
    happened = list(events)
    ids = snapshot_ids({event.repository for event in happened})
    records = [
        {
            "patch_id": event.patch,
            "snapshot_id": ids[event.repository, event.snapshot],
            "what": event.what.value,
            "at": event.at,
            "witnessed": event.witnessed,
        }
        for event in happened
    ]
    bulk.insert(Change, records)


def load_changes(write: Write, records: list[Json], aliases: Mapping[str, str]) -> None:
    """Restore the changes in a backup, less those that are here already."""
    if not records:
        return
    snapshots = {
        tuple(identity): row_id
        for row_id, *identity in Snapshot.objects.values_list("id", "repository__key", "kind", "ref")
    }
    known = set(Change.objects.values_list("patch_id", "snapshot_id", "what", "at"))
    rows = []
    for record in records:
        row = {
            "patch_id": aliases.get(record["patch"], record["patch"]),
            "snapshot_id": snapshots.get((record["repository"].lower(), record["kind"], record["ref"])),
            "what": record["what"],
            "at": record.get("at"),
        }
        if row["snapshot_id"] and tuple(row.values()) not in known:
            rows.append(row | {"witnessed": record.get("witnessed", False)})
    bulk.insert(Change, rows)
    write.changed |= bool(rows)


def note_releases(index: SymbolIndex) -> None:
    """Date the releases that are newer than all that were known. A library's first ones get no date."""
    known = set(IndexedRelease.objects.values_list("library", "version"))
    rows = []
    for library in index.libraries():
        releases = index.releases(library)
        newest_known = max((at for at, each in enumerate(releases) if (library, each) in known), default=None)
        for at, version in enumerate(releases):
            if (library, version) not in known:
                arrived_at = timezone.now() if newest_known is not None and at > newest_known else None
                rows.append({"library": library, "version": version, "arrived_at": arrived_at})
    bulk.insert(IndexedRelease, rows)


def _file_history(
    patches: list[LedgerPatch], scans: list[LedgerSnapshot]
) -> Iterator[tuple[str, LedgerSnapshot, ChangeKind]]:
    """Yield each time that a file's patches appeared or went, given the scans from oldest to newest."""
    holders = {scan for scan in scans if _could_have_seen(scan, patches[0])}
    for patch in patches:
        was_there, scanner = None, None
        for scan in scans:
            sighting = patch.sightings.get(scan)
            if sighting or scan in holders:
                is_there = bool(sighting and not sighting.retracted and sighting.facts["role"] == Role.PATCH)
                if scan.scanner == scanner and was_there != is_there:
                    yield patch.id, scan, ChangeKind.APPEARED if is_there else ChangeKind.WENT
                was_there, scanner = is_there, scan.scanner


def _could_have_seen(scan: LedgerSnapshot, patch: LedgerPatch) -> bool:
    return scan.could_hold(patch.package_path, next(iter(patch.sightings.values())).path)
