"""The features that the patches of an audited release belong to."""

from collections.abc import Callable
from functools import cached_property

from catalog.audit.package import FeatureFacts, Switch
from catalog.domain.membership import KnownFeatures
from catalog.domain.scan import ScannedPatch
from catalog.models import Feature, Sighting
from catalog.queries.known_features import read_features

FeatureOf = Callable[[ScannedPatch], FeatureFacts | None]


class AuditFeatures:
    """Finds the feature of an audited patch, in one state of the catalog."""

    def in_snapshot(self, snapshot: int) -> FeatureOf:
        """Return the look-up for a stored scan, whose patches the catalog has placed already."""
        sightings = Sighting.objects.filter(snapshot=snapshot).exclude(patch__feature=None)
        placed: dict[tuple[object, ...], str] = {}
        for path, line, target, feature in sightings.values_list(
            "path", "line", "patch__target", "patch__feature"
        ):
            placed[path, line, target] = feature
            placed.setdefault((path, line), feature)

        def feature_of(patch: ScannedPatch) -> FeatureFacts | None:
            found = placed.get((patch.path, patch.line, patch.target)) or placed.get((patch.path, patch.line))
            return self._facts.get(found or "")

        return feature_of

    def by_rules(self, repository: str) -> FeatureOf:
        """Return the look-up for a fresh scan of a project's code."""
        found: dict[ScannedPatch, FeatureFacts | None] = {}

        def feature_of(patch: ScannedPatch) -> FeatureFacts | None:
            if patch not in found:
                feature = self._known.of(patch.to_json() | {"repository": repository, "feature": None})
                found[patch] = self._facts.get(feature["id"]) if feature else None
            return found[patch]

        return feature_of

    @cached_property
    def _known(self) -> KnownFeatures:
        return read_features()

    @cached_property
    def _facts(self) -> dict[str, FeatureFacts]:
        return {each.id: each for same in self.by_repository.values() for each in same}

    @cached_property
    def by_repository(self) -> dict[str, list[FeatureFacts]]:
        found: dict[str, list[FeatureFacts]] = {}
        columns = ("repository", "switches", "through", "id", "title", "trigger", "hardware", "on_by_default")
        for repository, stored, through, *facts in Feature.objects.visible().values_list(*columns):
            switches = tuple(
                Switch(each["name"], each.get("value", ""), "off" in each, "instead" in each)
                for each in stored
            )
            first = next((each.name for each in switches if not each.off), "")
            key, title, trigger, hardware, is_on = facts
            feature = FeatureFacts(key, title, trigger, hardware, is_on, first, switches, through or "")
            found.setdefault(repository, []).append(feature)
        return found
