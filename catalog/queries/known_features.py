"""The features that patches can join, as the catalog has them now."""

from collections.abc import Collection

from catalog.domain.membership import KnownFeatures
from catalog.models import Feature

_FIELDS = ("id", "repository", "title", "summary", "purpose", "hardware", "trigger", "switches", "rules")


def read_features(without: Collection[str] = ()) -> KnownFeatures:
    """Read the features afresh, as a write must. A hidden one has no patches."""
    rows = Feature.objects.filter(hidden=False).values_list(*_FIELDS, "exceptions")
    features = (dict(zip((*_FIELDS, "except"), row, strict=True)) for row in rows)
    return KnownFeatures(feature for feature in features if feature["id"] not in without)
