"""Curators' values, as the effective values are computed from them."""

from collections import defaultdict
from collections.abc import Collection

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.models import Override

_FEW_KEYS = 20  # beyond it, one pass over all overrides is the cheaper


def curated_values(subject: Subject, keys: Collection[str] | None = None) -> dict[str, Json]:
    """For each object, the fields that curators have set. A local override beats a shipped one."""
    overrides = Override.objects.filter(subject=subject).order_by()
    if keys is not None and len(keys) <= _FEW_KEYS:
        overrides = overrides.filter(key__in=keys)
    rows = overrides.values_list("origin", "key", "field", "value")
    found: dict[str, Json] = defaultdict(dict)
    for _, key, field, value in sorted(rows, key=lambda row: row[0] == Origin.LOCAL):
        if keys is None or key in keys:
            found[key][field] = value
    return dict(found)
