"""The features that readers see, and where they meet."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from catalog.audit.overlaps import ProjectWrite, find_overlaps
from catalog.domain.grouping import grouped
from catalog.domain.usage import fitted_usage
from catalog.domain.vocabulary import OptionKind, Purpose, Scope, Trigger
from catalog.models import Feature, Patch
from catalog.queries.revisions import per_revision

Item = TypeVar("Item", bound=Hashable)


@dataclass(frozen=True)
class FeatureOverlap:
    """Another project's feature, with the targets where the two meet."""

    feature: Feature
    targets: list[str]


@per_revision
def shown_features() -> dict[str, Feature]:
    """Return the visible features by id, those that reach most families first."""
    features = Feature.objects.visible().defer("declared", "rules", "exceptions", "search_text")
    return {each.id: each for each in features.order_by("-family_count", "-patch_count", "id")}


@per_revision
def feature_counts() -> Counter[str]:
    """Return the number of features of each repository."""
    return Counter(each.repository_id for each in shown_features().values())


def features_by_purpose(repository: str) -> list[tuple[str, list[Feature]]]:
    """Return a repository's features under their purposes. Those that nothing reaches come last."""
    own = (each for each in shown_features().values() if each.repository_id == repository)
    groups = grouped(own, lambda each: each.trigger if each.trigger == Trigger.UNUSED else each.purpose)
    return [
        (name, sorted(groups[name], key=lambda each: each.hardware))
        for name in (*Purpose, "", Trigger.UNUSED)
        if name in groups
    ]


def usage_for(feature: Feature, patches: Iterable[Any] = (), family: str = "") -> str | None:
    """Return a feature's line to copy for some of its patches, or None if it may be another model's."""
    spelt = {name for patch in patches for name in patch.switches}
    return fitted_usage(feature.usage, (switch["name"] for switch in feature.switches), spelt, family)


def default_for(feature: Feature, patches: Iterable[Any]) -> bool | None:
    """Return whether a feature is on by default for some of its patches.

    Each model's function may give the deciding argument its own default, which then beats the feature's.
    """
    if feature.on_by_default is None or not feature.switches or feature.switches[0].get("value"):
        return feature.on_by_default
    switch = feature.switches[0]
    defaults = {
        option["default"]
        for patch in patches
        for option in patch.details.get("options") or ()
        if option["name"] == switch["name"] and option["kind"] == OptionKind.ARGUMENT
    }
    if defaults not in ({"True"}, {"False"}):
        return feature.on_by_default
    return ("True" in defaults) != bool(switch.get("off"))


def meetings(writes: Iterable[ProjectWrite[Item]]) -> dict[Item, dict[Item, set[str]]]:
    """Return, for each item, the other projects' items that it overlaps, and on which targets."""
    found: dict[Item, dict[Item, set[str]]] = defaultdict(lambda: defaultdict(set))
    for overlap in find_overlaps(set(writes)):
        for write in overlap.writes:
            for other in overlap.meeting(write):
                found[write.item][other.item].add(overlap.target)
    return found


def overlaps_of(feature: Feature) -> list[FeatureOverlap]:
    """Return the features that this one overlaps, but for unused code and that for different hardware."""
    features = shown_features()
    found = [
        FeatureOverlap(features[key], sorted(targets))
        for key, targets in _feature_meetings().get(feature.id, {}).items()
        if features[key].trigger != Trigger.UNUSED
        and len({feature.hardware, features[key].hardware} - {""}) < 2
    ]
    return sorted(found, key=lambda each: (bool(each.feature.hardware), -len(each.targets), each.feature.id))


@per_revision
def _feature_meetings() -> dict[str, dict[str, set[str]]]:
    """Return, for each feature, those that it overlaps and on which targets."""
    patches = Patch.objects.in_force().filter(feature__isnull=False, target__isnull=False).order_by()
    rows = patches.values_list("repository", "target", "feature", "scope").distinct()
    return meetings(
        ProjectWrite(name, target, key, scope == Scope.PROCESS) for name, target, key, scope in rows
    )
