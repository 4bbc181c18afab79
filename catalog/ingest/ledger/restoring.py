"""Enters stored scans into a ledger, with the ids that they came with."""

from collections import defaultdict

from catalog.domain.summaries import scanner_of
from catalog.formats.document import Document, SnapshotRecord
from catalog.ingest.ledger.book import Arrival, Ledger
from catalog.ingest.ledger.records import LedgerSighting, LedgerSnapshot


def restore_snapshots(ledger: Ledger, part: Document, reserved: set[str]) -> None:
    """Enter the scans that a backup or fixture holds. `reserved` ids are known to name other patches."""
    arrivals: dict[tuple[str, str], dict[str, Arrival]] = defaultdict(dict)
    for each in part.sightings:
        arrivals[each.kind, each.ref][each.patch] = Arrival(
            LedgerSighting(each.path, each.line, each.facts, each.retracted), each.patch
        )
    reserved = reserved | {each.patch for each in part.sightings}
    snapshots = []
    for record in part.snapshots:
        known = ledger.snapshots.get((record.kind, record.ref))
        if known and _supersedes(known, record):
            continue
        imports = None if record.kind == "list" else record.imports
        snapshot = LedgerSnapshot(
            record.kind, record.ref, record.scanned_at, record.summary, imports, routines=record.routines
        )
        snapshots.append(ledger.add_snapshot(snapshot))
    for snapshot in snapshots:
        ledger.enter(
            snapshot, list(arrivals[snapshot.key].values()), whole=not snapshot.is_list, reserved=reserved
        )


def _supersedes(known: LedgerSnapshot, record: SnapshotRecord) -> bool:
    """Whether this catalog has read the same source with a later scanner, or with the same one since."""
    if known.scanner != scanner_of(record.summary):
        return known.scanner > scanner_of(record.summary)
    return bool(known.scanned_at and record.scanned_at and known.scanned_at > record.scanned_at)
