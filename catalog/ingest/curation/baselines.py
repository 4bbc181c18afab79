"""What each field of an object would be if curators had left it alone."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Manager

from catalog.domain.families import led_by
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.ingest.architectures import derived_architectures
from catalog.ingest.curation.overrides import in_force
from catalog.ingest.effective import effective_values
from catalog.ingest.families import derived_family
from catalog.ingest.features import derived_feature
from catalog.ingest.ledgers import derived_values
from catalog.ingest.repositories import derived_repository
from catalog.ingest.write import Write
from catalog.models import Architecture, Family, Feature, Override, Repository

# The objects that keep what lists said of them in the column `declared`.
DECLARING: dict[str, Manager[Any]] = {
    Subject.REPOSITORY: Repository.objects,
    Subject.ARCHITECTURE: Architecture.objects,
    Subject.FAMILY: Family.objects,
    Subject.FEATURE: Feature.objects,
}
# The curated fields that a patch's field follows, where that is more than its target.
_DERIVED_FROM = {"family": ("target", "families"), "feature": ("target", "written", "replacement")}


class Baseline:
    """One object's derived values, and the shipped and local overrides on top of them."""

    def __init__(self, write: Write, subject: Subject, derived: Json, overrides: list[Override]) -> None:
        self._write, self._subject, self._derived = write, subject, derived
        self._overrides = in_force(overrides)
        shipped = in_force(each for each in overrides if each.origin == Origin.SHIPPED)
        self._shipped = {field: each.value for field, each in shipped.items()}
        self.curated = {field: each.value for field, each in self._overrides.items()}

    def override(self, field: str) -> Override | None:
        """Return the override that is in force for a field."""
        return self._overrides.get(field)

    def derived(self, field: str) -> Any:
        """Return a field's derived value. A patch's family, library and component follow a curated target."""
        if self._subject is not Subject.PATCH or field == "target":
            return self._derived.get(field)
        sources = _DERIVED_FROM.get(field, ("target",))
        given = {name: self.curated[name] for name in sources if name in self.curated}
        return effective_values(self._write, self._derived, given)[field]

    def unedited(self, field: str) -> Any:
        """Return the value that a field would have without a local override."""
        value = self._shipped[field] if field in self._shipped else self.derived(field)
        if self._subject is Subject.PATCH and "family" in self._shipped:
            if field == "families":
                return led_by(self._shipped["family"], value)
            if (
                field == "family"
                and (families := self.override("families"))
                and families.origin == Origin.LOCAL
            ):
                return self.derived(field)
        return value


def baselines(write: Write, subject: Subject, keys: Collection[str]) -> dict[str, Baseline]:
    """Return the baseline of each of these objects that is in the catalog."""
    overrides = defaultdict(list)
    for override in Override.objects.filter(subject=subject, key__among=keys):
        overrides[override.key].append(override)
    derived = _derived(write, subject, set(keys))
    return {key: Baseline(write, subject, values, overrides[key]) for key, values in derived.items()}


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal, taking lists of names as sets and empty text as no value."""
    if isinstance(one, list) and isinstance(other, list) and not any(isinstance(each, dict) for each in one):
        return set(map(str, one)) == set(map(str, other))
    return bool((one or None) == (other or None))


def _derived(write: Write, subject: Subject, keys: set[str]) -> dict[str, Json]:
    if subject is Subject.PATCH:
        return derived_values(keys)
    rows = DECLARING[subject].filter(pk__among=keys)
    declared: dict[str, Json] = dict(rows.values_list("pk", "declared"))
    if subject is Subject.FEATURE:
        return {key: derived_feature(said) for key, said in declared.items()}
    if subject is Subject.FAMILY:
        return {name: derived_family(write, name, said) for name, said in declared.items()}
    if subject is Subject.REPOSITORY:
        return {name: derived_repository(name, said) for name, said in declared.items()}
    return derived_architectures(write.index, declared, write.families)
