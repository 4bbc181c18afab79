from dataclasses import dataclass

from django.db.models import Sum

from catalog.models import Architecture, Repository, Target
from catalog.queries.reading import per_revision

_SHOWN = 10


@dataclass(frozen=True)
class Overview:
    patch_count: int
    repository_count: int
    target_count: int
    architecture_count: int
    architectures: list[Architecture]
    most_patched: list[Target]
    most_shared: list[Target]
    repositories: list[Repository]


@per_revision
def overview() -> Overview:
    targets = Target.objects.filter(patch_count__gt=0)
    architectures = Architecture.objects.filter(project_count__gt=0)
    # A family's heads all have the same patches, so its best known one stands for them.
    leaders: dict[str, Architecture] = {}
    for architecture in architectures.order_by("-project_count", "-patch_count", "-prominence", "name"):
        leaders.setdefault(architecture.family_id or architecture.name, architecture)
    return Overview(
        patch_count=Repository.objects.aggregate(total=Sum("patch_count", default=0))["total"],
        repository_count=Repository.objects.count(),
        target_count=targets.count(),
        architecture_count=architectures.count(),
        architectures=list(leaders.values())[:_SHOWN],
        most_patched=list(targets.order_by("-patch_count", "name")[:_SHOWN]),
        most_shared=list(
            targets.filter(project_count__gt=1).order_by("-project_count", "-patch_count", "name")[:_SHOWN]
        ),
        repositories=list(Repository.objects.order_by("-patch_count", "key")[:_SHOWN]),
    )
