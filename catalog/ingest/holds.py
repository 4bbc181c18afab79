"""A scan that would remove many patches is more often a moved folder than a clean-up, so it waits."""

import json
import zlib

from django.utils import timezone

from catalog.domain import limits
from catalog.domain.scan import Scan
from catalog.models import Job, JobKind, JobState


def is_drastic(removed: int, before: int) -> bool:
    return removed > limits.UNHELD_REMOVALS and removed * limits.UNHELD_ONE_IN > before


def hold(job: Job | None, repository: str, scan: Scan, outcome: str) -> None:
    """Keep the scan with its job. A command has none, and gets one for each commit or release."""
    ref = scan.source.ref or scan.source.version or "local"
    if job is None:
        waiting = {"kind": JobKind.SAVE, "subject": repository, "ref": ref, "state": JobState.HELD}
        job = Job.objects.get_or_create(**waiting, defaults={"finished_at": timezone.now()})[0]
    packed = zlib.compress(json.dumps(scan.to_json()).encode())
    Job.objects.filter(id=job.id).update(held_scan=packed, outcome=outcome, ref=ref)


def held_scan(job: Job) -> Scan:
    return Scan.from_json(json.loads(zlib.decompress(job.held_scan)))
