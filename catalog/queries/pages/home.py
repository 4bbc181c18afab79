"""The home page's figures and rankings."""

from collections import defaultdict
from dataclasses import dataclass, field

from catalog.domain.vocabulary import Trigger
from catalog.models import Architecture, Feature, Patch, Repository, Target
from catalog.queries.features import feature_counts, shown_features
from catalog.queries.revisions import per_revision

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
    feature_count: int = 0
    features: list[Feature] = field(default_factory=list)
    feature_counts: dict[str, int] = field(default_factory=dict)  # of each shown architecture and repository


@per_revision
def overview() -> Overview:
    """Return the home page's figures and rankings."""
    targets = Target.objects.filter(patch_count__gt=0)
    architectures = list(Architecture.objects.filter(project_count__gt=0).order_by("-prominence", "name"))
    repositories = list(Repository.objects.order_by("-patch_count", "key"))
    counts = _features_of(architectures) | {each.name: feature_counts()[each.name] for each in repositories}
    # A family's heads all have the same patches, so its best known one stands for them.
    leaders: dict[str, Architecture] = {}
    for each in sorted(architectures, key=lambda each: (-each.project_count, -counts[each.name])):
        leaders.setdefault(each.family_id or each.name, each)
    # One feature of each project, or the largest exporter would fill the list.
    widest: dict[str, Feature] = {}
    for feature in shown_features().values():
        if feature.family_count and not feature.hardware and feature.trigger != Trigger.UNUSED:
            widest.setdefault(feature.repository_id, feature)
    return Overview(
        patch_count=sum(each.patch_count for each in repositories),
        repository_count=len(repositories),
        target_count=targets.count(),
        architecture_count=len(architectures),
        architectures=list(leaders.values())[:_SHOWN],
        most_patched=list(targets.order_by("-patch_count", "name")[:_SHOWN]),
        most_shared=list(
            targets.filter(project_count__gt=1).order_by("-project_count", "-patch_count", "name")[:_SHOWN]
        ),
        repositories=sorted(repositories, key=lambda each: -counts[each.name])[:_SHOWN],
        feature_count=len(shown_features()),
        features=list(widest.values())[:_SHOWN],
        feature_counts=counts,
    )


def _features_of(architectures: list[Architecture]) -> dict[str, int]:
    """Count the features that patch each architecture, through its family or a curator's link."""
    by_family, linked = defaultdict(set), defaultdict(set)
    for feature in shown_features().values():
        for family in feature.families:
            by_family[family].add(feature.id)
    patches = Patch.objects.in_force().filter(feature__isnull=False, architectures__isnull=False)
    for name, key in patches.order_by().values_list("architectures", "feature"):
        linked[name].add(key)
    return {each.name: len(by_family[each.family_id] | linked[each.name]) for each in architectures}
