"""The features that patches can join, as the catalog has them now."""

from collections import Counter
from collections.abc import Collection

from catalog.domain.features import matches
from catalog.domain.membership import KnownFeatures
from catalog.domain.scan import Json
from catalog.models import Feature, Patch, PatchQuerySet
from catalog.queries.exports.objects import patch_objects

_FIELDS = ("id", "repository", "title", "summary", "purpose", "hardware", "trigger", "switches", "rules")


def read_features(without: Collection[str] = ()) -> KnownFeatures:
    """Read the features afresh, as a write must. A hidden one has no patches."""
    rows = Feature.objects.filter(hidden=False).values_list(*_FIELDS, "exceptions")
    features = (dict(zip((*_FIELDS, "except"), row, strict=True)) for row in rows)
    return KnownFeatures(feature for feature in features if feature["id"] not in without)


def idle_rules(feature: Feature) -> list[Json]:
    """Return a feature's rules and exceptions that fit none of its project's patches in force."""
    patches = list(patch_objects(_project_patches(feature)))
    rules = [*feature.rules, *feature.exceptions]
    return [rule for rule in rules if not any(matches(rule, patch) for patch in patches)]


def rivals_of(feature: Feature) -> list[tuple[str, str, int]]:
    """Return the id, title and number of shared patches of each feature that claims what this one does.

    A patch that a curator has placed is in no doubt, and does not count.
    """
    known = read_features()
    shared: Counter[str] = Counter()
    for patch in patch_objects(_project_patches(feature).filter(feature=None)):
        claiming = {each["id"] for each in known.claiming(patch)}
        shared.update(claiming - {feature.id} if feature.id in claiming else ())
    return [(key, known.by_id[key]["title"], count) for key, count in sorted(shared.items())]


def _project_patches(feature: Feature) -> PatchQuerySet:
    return Patch.objects.in_force().filter(repository=feature.repository_id)
