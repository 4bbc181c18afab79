"""What needs a curator's attention."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Exists, Manager, OuterRef, Q, QuerySet
from django.utils import timezone

from catalog.domain.vocabulary import ChangeKind, Evidence, Origin, Scope, Subject
from catalog.models import (
    Architecture,
    AwaitedPatch,
    Change,
    Feature,
    Job,
    JobState,
    Override,
    Patch,
    Repository,
)
from catalog.models.jobs import ACTIVE
from catalog.models.patches import IN_FORCE
from catalog.queries.revisions import per_revision

_NAMED_PROJECTS = 5
_WORKER_PATIENCE = timedelta(seconds=20)
# Verifying or hiding a patch is how a curator takes it off the desk.
_UNCHECKED = IN_FORCE & Q(verified=False)


@dataclass(frozen=True)
class Queue:
    """One kind of patch that waits for a curator."""

    title: str
    meaning: str
    condition: Callable[[], Q]


def disputed_overrides() -> QuerySet[Override]:
    """Return the disputed overrides, except shipped ones that a local decision has replaced."""
    same_place = {column: OuterRef(column) for column in ("subject", "key", "field")}
    replaced = Exists(Override.objects.filter(origin=Origin.LOCAL, **same_place))
    return Override.objects.filter(Q(origin=Origin.LOCAL) | ~replaced, disputed=True)


def waiting_overrides() -> QuerySet[Override]:
    """Return the local decisions whose patch, project, architecture or feature is not in the catalog."""
    tables: dict[Subject, Manager[Any]] = {
        Subject.PATCH: Patch.objects,
        Subject.REPOSITORY: Repository.objects,
        Subject.ARCHITECTURE: Architecture.objects,
        Subject.FEATURE: Feature.objects,
    }
    absent = Q()
    for subject, rows in tables.items():
        absent |= Q(~Exists(rows.filter(pk=OuterRef("key"))), subject=subject)
    return Override.objects.filter(absent, origin=Origin.LOCAL)


def waiting_remark() -> str:
    """Return a sentence on how many decisions wait and what to scan for them, or "" if none do."""
    waiting = waiting_overrides()
    if not (count := waiting.count()):
        return ""
    awaited = AwaitedPatch.objects.filter(id__in=waiting.filter(subject=Subject.PATCH).values("key"))
    names = list(awaited.order_by("repository").values_list("repository", flat=True).distinct())
    others = f" and {len(names) - _NAMED_PROJECTS:,} more" if len(names) > _NAMED_PROJECTS else ""
    awaited_scan = f"a scan of {', '.join(names[:_NAMED_PROJECTS])}{others}" if names else "a scan or a list"
    if count == 1:
        return f"1 decision is waiting for {awaited_scan}: what it is about is not in the catalog yet."
    return (
        f"{count:,} decisions are waiting for {awaited_scan}: what they are about is not in the catalog yet."
    )


def _new() -> Q:
    """Match the unchecked patches that arrived after the first load."""
    arrivals = Change.objects.filter(witnessed=True).exclude(what=ChangeKind.WENT)
    return _UNCHECKED & Q(id__in=arrivals.values("patch"))


QUEUES = {
    "new": Queue("New patches", "A scan or a list brought them since the first load.", _new),
    "disputed": Queue(
        "Disputed values",
        "A newer scan disagrees with what a curator decided.",
        lambda: Q(id__in=disputed_overrides().filter(subject=Subject.PATCH).values("key")),
    ),
    "unresolved": Queue(
        "Unresolved targets",
        "Process-wide patches whose code does not say what they write to.",
        lambda: _UNCHECKED & Q(target=None, scope=Scope.PROCESS),
    ),
    "unconfirmed": Queue(
        "Unconfirmed rows",
        "A list gave them, and no scan has found them.",
        lambda: _UNCHECKED & Q(evidence=Evidence.LISTED),
    ),
    "featureless": Queue(
        "Patches without a feature",
        "No feature's rules claim them, or those of two do.",
        lambda: IN_FORCE & Q(feature=None),  # verified ones too, since new patches are verified in bulk
    ),
}


@per_revision
def queue_length(name: str) -> int:
    return Patch.objects.filter(QUEUES[name].condition()).count()


def is_new_family() -> Q:
    """Match the families that only a scan or a list has named."""
    return Q(location="", spelling_of="")


def needs_attention() -> Q:
    """Match the held scans, and the failed jobs that no later run has overtaken."""
    later = Job.objects.filter(kind=OuterRef("kind"), subject=OuterRef("subject"), id__gt=OuterRef("id"))
    return Q(state=JobState.HELD) | Q(~Exists(later), state=JobState.FAILED)


def is_worker_missing() -> bool:
    """Whether jobs wait, and no worker has shown a sign of life for a while."""
    lately = timezone.now() - _WORKER_PATIENCE
    waiting = Job.objects.filter(state__in=ACTIVE, queued_at__lt=lately)
    alive = Job.objects.filter(
        Q(state=JobState.RUNNING, heartbeat_at__gte=lately) | Q(finished_at__gte=lately)
    )
    return waiting.exists() and not alive.exists()
