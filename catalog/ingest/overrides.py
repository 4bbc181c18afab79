"""Curators' values, as the effective values are computed from them."""

from collections import defaultdict
from collections.abc import Iterable

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.models import Override


def curated_values(subject: Subject, keys: Iterable[str]) -> dict[str, Json]:
    """For each object, the fields that curators have set. A local override beats a shipped one."""
    overrides = Override.objects.filter(subject=subject, key__among=keys).order_by()
    rows = overrides.values_list("origin", "key", "field", "value")
    found: dict[str, Json] = defaultdict(dict)
    for _, key, field, value in sorted(rows, key=lambda row: row[0] == Origin.LOCAL):
        found[key][field] = value
    return dict(found)
