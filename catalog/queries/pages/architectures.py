"""The patches on shared code, which every model's page mentions."""

from dataclasses import dataclass

from catalog.models import Patch, Target
from catalog.queries.pages.breakdown import count_by
from catalog.queries.revisions import per_revision
from catalog.upstream.families import TRANSFORMERS

_SHOWN_TARGETS = 8


@dataclass(frozen=True)
class SharedCode:
    """Patches on the parts of transformers that every architecture runs through."""

    patch_count: int
    projects: list[tuple[str | None, int]]
    targets: list[Target]


@per_revision
def shared_code() -> SharedCode:
    """Return the projects that patch shared code, and the targets that most of them patch."""
    projects = count_by(Patch.objects.in_force().filter(family=None, library=TRANSFORMERS), "repository")
    targets = Target.objects.filter(family=None, library=TRANSFORMERS, patch_count__gt=0)
    top = targets.order_by("-project_count", "-patch_count", "name")[:_SHOWN_TARGETS]
    return SharedCode(sum(count for _, count in projects), projects, list(top))
