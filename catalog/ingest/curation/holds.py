"""Holds a scan that would remove many patches: that is more often a moved folder than a clean-up."""

import json
import zlib
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from catalog.domain import limits
from catalog.domain.scan import Scan
from catalog.domain.vocabulary import SnapshotKind
from catalog.ingest.ledger.ordering import newest_first
from catalog.ingest.ledger.records import LedgerSnapshot, key_of
from catalog.models import Job, JobKind, JobState, Snapshot
from catalog.models.evidence import PACKED

OVERTAKEN = "A later scan has taken its place."


def is_drastic(removed: int, before: int) -> bool:
    """Whether removing so many of a project's patches needs a curator's consent."""
    return removed > limits.UNHELD_REMOVALS and removed * limits.UNHELD_ONE_IN > before


def hold(job: Job | None, repository: str, scan: Scan, outcome: str) -> None:
    """Keep the scan with its job. A command has none, and gets one for each commit or release."""
    _keep(job or _job_for(repository, scan), scan, outcome, timezone.now())


def hold_again(repository: str, scan: Scan, scanned_at: datetime, author: str) -> None:
    """Let a scan wait once more, since its acceptance was undone."""
    done = Job.objects.filter(subject=repository, ref=_ref(scan), state=JobState.DONE, finished_at=scanned_at)
    job = done.first() or _job_for(repository, scan)
    _keep(job, scan, f"{author} undid its acceptance, so this scan is held again.", scanned_at)
    Job.objects.filter(id=job.id).update(state=JobState.HELD)


def settle_held(repository: str, ref: str, outcome: str) -> None:
    """Close the jobs that hold a scan which is now in the catalog."""
    _holding(repository).filter(ref=ref).update(state=JobState.DONE, outcome=outcome, held_scan=b"")


def held_scan(job: Job) -> Scan:
    return Scan.from_json(json.loads(zlib.decompress(job.held_scan)))


def held_at(job: Job) -> datetime:
    """Return when a held scan was made. Accepting it later does not make it any newer."""
    return job.finished_at or job.queued_at


def drop_overtaken(repository: str, scan: Scan, scanned_at: datetime) -> None:
    """Close the held and dismissed scans that are older than one which has entered the catalog."""
    entered = _snapshot(scan, scanned_at)
    for job in _holding(repository).filter(state__in=[JobState.HELD, JobState.DISMISSED]):
        if _overtakes(entered, _snapshot(held_scan(job), held_at(job))):
            Job.objects.filter(id=job.id).update(state=JobState.DISMISSED, outcome=OVERTAKEN, held_scan=b"")


def overtaking_scan(job: Job) -> Snapshot | None:
    """Return a scan in the catalog that is newer than the job's, if there is one."""
    held = _snapshot(held_scan(job), held_at(job))
    later = Snapshot.objects.filter(repository=job.subject, scanned_at__gt=held_at(job)).defer(*PACKED)
    newer = (
        each
        for each in later
        if _overtakes(LedgerSnapshot(each.kind, each.ref, each.scanned_at, each.summary), held)
    )
    return next(newer, None)


def _overtakes(scan: LedgerSnapshot, held: LedgerSnapshot) -> bool:
    """Whether a scan takes a held one's place. Commits and releases never take each other's."""
    if scan.is_release != held.is_release or scan.kind == SnapshotKind.FILE:
        return False
    if scan.key == held.key:
        return bool(scan.scanned_at and held.scanned_at and scan.scanned_at > held.scanned_at)
    return newest_first([scan, held])[0] is scan


def _snapshot(scan: Scan, scanned_at: datetime) -> LedgerSnapshot:
    return LedgerSnapshot(*key_of(scan), scanned_at, {"source": scan.source.to_json()})


def _holding(repository: str) -> QuerySet[Job]:
    return Job.objects.filter(subject=repository).exclude(held_scan=b"")


def _ref(scan: Scan) -> str:
    return key_of(scan)[1]


def _job_for(repository: str, scan: Scan) -> Job:
    """Return the held job for a scan that a command saved, creating it if need be."""
    waiting = {"kind": JobKind.SAVE, "subject": repository, "ref": _ref(scan), "state": JobState.HELD}
    return Job.objects.filter(**waiting).first() or Job.objects.create(**waiting)


def _keep(job: Job, scan: Scan, outcome: str, scanned_at: datetime) -> None:
    packed = zlib.compress(json.dumps(scan.to_json()).encode())
    Job.objects.filter(id=job.id).update(
        held_scan=packed, outcome=outcome, ref=_ref(scan), finished_at=scanned_at
    )
