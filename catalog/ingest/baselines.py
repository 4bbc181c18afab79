"""What each field of an object would be if curators had left it alone."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.ingest.architectures import derived_architectures
from catalog.ingest.effective import effective_values
from catalog.ingest.ledgers import derived_values
from catalog.ingest.repositories import derived_repository
from catalog.ingest.write import Write
from catalog.models import Architecture, Override, Repository


class Baseline:
    """One object's derived values, and the shipped and local overrides on top of them."""

    def __init__(self, write: Write, subject: Subject, derived: Json, overrides: list[Override]) -> None:
        self._write, self._subject, self._derived = write, subject, derived
        self._overrides = {each.field: each for each in sorted(overrides, key=_local_last)}
        self._shipped = {each.field: each.value for each in overrides if each.origin == Origin.SHIPPED}
        self.curated = {field: each.value for field, each in self._overrides.items()}

    def override(self, field: str) -> Override | None:
        """The one in force."""
        return self._overrides.get(field)

    def derived(self, field: str) -> Any:
        """A patch's family, library and component are derived from its target, curated or not."""
        if self._subject is Subject.PATCH and field != "target" and "target" in self.curated:
            return effective_values(self._write, self._derived, {"target": self.curated["target"]})[field]
        return self._derived.get(field)

    def unedited(self, field: str) -> Any:
        """The value without a local override."""
        return self._shipped[field] if field in self._shipped else self.derived(field)


def baselines(write: Write, subject: Subject, keys: Collection[str]) -> dict[str, Baseline]:
    """For those of the keys that are in the catalog."""
    overrides = defaultdict(list)
    for override in Override.objects.filter(subject=subject, key__among=keys):
        overrides[override.key].append(override)
    derived = _derived(write, subject, set(keys))
    return {key: Baseline(write, subject, values, overrides[key]) for key, values in derived.items()}


def same(one: Any, other: Any) -> bool:
    """Lists are sets of names, and empty text is no value."""
    if isinstance(one, list) and isinstance(other, list):
        return set(map(str, one)) == set(map(str, other))
    return bool((one or None) == (other or None))


def _derived(write: Write, subject: Subject, keys: set[str]) -> dict[str, Json]:
    if subject is Subject.PATCH:
        return derived_values(keys)
    model = Repository if subject is Subject.REPOSITORY else Architecture
    declared: dict[str, Json] = dict(model.objects.filter(name__among=keys).values_list("name", "declared"))
    if subject is Subject.REPOSITORY:
        return {name: derived_repository(name, said) for name, said in declared.items()}
    return derived_architectures(write.index, declared)


def _local_last(override: Override) -> bool:
    return override.origin == Origin.LOCAL
