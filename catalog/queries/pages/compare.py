"""Which targets some repositories share."""

from dataclasses import dataclass

from django.db.models import Count, Min, Q

from catalog.audit.overlaps import Overlap, ProjectWrite, find_overlaps
from catalog.domain.vocabulary import Scope
from catalog.models import Patch
from catalog.queries.pages.breakdown import Writer


@dataclass(frozen=True)
class SharedTarget:
    """A target on which compared repositories overlap."""

    name: str
    is_swap: bool  # one swaps this class, and another patches its members
    writers: list[list[ProjectWrite[Writer]]]  # for each compared repository


def shared_targets(repositories: list[str]) -> list[SharedTarget]:
    """Return where the repositories overlap, as the audit judges it, the most widely shared first."""
    patches = Patch.objects.in_force().filter(repository__in=repositories).exclude(target=None)
    rows = patches.order_by("target").values_list("target", "repository")
    counted = rows.annotate(
        first=Min("id"), count=Count("*"), wide=Count("id", filter=Q(scope=Scope.PROCESS))
    )
    writes = [
        ProjectWrite(repository, target, Writer(repository, first, count), wide > 0)
        for target, repository, first, count, wide in counted
    ]
    overlaps = sorted(find_overlaps(writes), key=lambda each: -len({write.project for write in each.writes}))
    return [_shared(overlap, repositories) for overlap in overlaps]


def _shared(overlap: Overlap[Writer], repositories: list[str]) -> SharedTarget:
    writers = [[write for write in overlap.writes if write.project == each] for each in repositories]
    return SharedTarget(overlap.target, overlap.is_swap, writers)
