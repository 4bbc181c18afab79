"""Merges a fresh scan into the catalog."""

from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from packaging.utils import canonicalize_name

from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import RELEASE_KINDS
from catalog.formats import values
from catalog.formats.fitting import fitted_scan
from catalog.ingest.changes import record_events, scan_events
from catalog.ingest.curation.holds import drop_overtaken, hold, is_drastic
from catalog.ingest.curation.identities import deliver_waiting_decisions
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.report import WriteReport
from catalog.ingest.repositories import declare_repository
from catalog.ingest.transaction import writing
from catalog.ingest.write import Write
from catalog.models import Job, Repository


def save_scan(repository: str, scan: Scan, *, dry_run: bool = False, job: Job | None = None) -> WriteReport:
    """Merge a scan into the catalog, adding the repository if it is new. A drastic one is held instead."""
    with writing(dry_run=dry_run) as write:
        known = Repository.objects.filter(key=values.repository_name(repository).lower()).first()
        enter_scan(write, repository, scan)
        removed = len(write.report.went)
        if not (known and is_drastic(removed, known.patch_count)):
            return write.report
        write.changed = False
        transaction.set_rollback(True)
    outcome = (
        f"This scan would remove {removed:,} of the {known.patch_count:,} patches of {known.name}, "
        "so it is held until a curator accepts it in the admin."
    )
    outcome = " ".join([outcome, *write.report.remarks])
    if not dry_run:
        hold(job, known.name, fitted_scan(scan), outcome)
    return WriteReport(remarks=[outcome], held=True)


def enter_scan(write: Write, name: str, scan: Scan, scanned_at: datetime | None = None) -> None:
    """Merge a scan into the catalog. `scanned_at` is when it was made, if that was not just now."""
    scanned_at = scanned_at or timezone.now()
    if (fitting := fitted_scan(scan)) is not scan:
        write.report.remarks.append(
            "Some scanned values pass the limits, and are shortened, escaped or left unknown."
        )
        scan = fitting
    record: Json = {"name": values.repository_name(name)}
    if scan.source.kind in RELEASE_KINDS and scan.source.distribution:
        record["import_packages"] = list(scan.source.packages)
        # A fork's wheel often keeps the name of its origin, which must stay the project of that name.
        others = Repository.objects.exclude(key=record["name"].lower()).values_list("distribution", flat=True)
        if canonicalize_name(scan.source.distribution) not in map(canonicalize_name, others):
            record["distribution"] = scan.source.distribution
    repository = declare_repository(write, record, only_adds=True)
    with open_ledgers(write, [repository]) as [ledger]:
        earlier = [replace(snapshot) for snapshot in ledger.snapshots.values()]
        snapshot = ledger.add_scan(scan, scanned_at)
    events = list(scan_events(ledger, snapshot, earlier, write.report))
    record_events(events)
    if unsure := len(write.report.appeared) + len(write.report.went) - len(events):
        write.report.remarks.append(
            f"Another edition of the scanner made the earlier scans, so {unsure:,} of the differences "
            "may not be changes in the project."
        )
    drop_overtaken(repository, scan, scanned_at)
    deliver_waiting_decisions(write, {})
