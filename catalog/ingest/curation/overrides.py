"""Curators' values, as the effective values are computed from them."""

from collections.abc import Iterable

from catalog.domain.grouping import grouped
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.models import Override
from catalog.models.curation import CHECK_MARKS, LAPSED


def curated_values(subject: Subject, keys: Iterable[str]) -> dict[str, Json]:
    """Return, for each object, the fields that curators have set. A local override beats a shipped one."""
    overrides = Override.objects.filter(subject=subject, key__among=keys).exclude(LAPSED).order_by()
    return {
        key: {field: override.value for field, override in in_force(own).items()}
        for key, own in grouped(overrides, lambda override: override.key).items()
    }


def note_rewriting(subject: Subject, key: str, fields: Iterable[str]) -> None:
    """Note that a file has changed these fields. That disputes a curator's check, unless all are curated."""
    overrides = Override.objects.filter(subject=subject, key=key)
    if set(fields).difference(overrides.values_list("field", flat=True)):
        overrides.filter(field=CHECK_MARKS[subject]).update(disputed=True)


def in_force(overrides: Iterable[Override]) -> dict[str, Override]:
    """Return, of one object's overrides, the one that decides each field."""
    found = {}
    for override in sorted(overrides, key=_precedence):
        found[override.field] = override
        if override.field == "families":  # they name the first one too
            found.pop("family", None)
    return found


def _precedence(override: Override) -> tuple[bool, float, bool]:
    decided = override.decided_at.timestamp() if override.decided_at else 0
    return override.origin == Origin.LOCAL, decided, override.field == "family"
