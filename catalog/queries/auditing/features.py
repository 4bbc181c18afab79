"""The features that the patches of an audited release belong to."""

from collections.abc import Callable
from functools import cached_property

from catalog.audit.package import FeatureFacts
from catalog.domain.membership import KnownFeatures
from catalog.domain.scan import ScannedPatch
from catalog.models import Feature, Sighting
from catalog.queries.known_features import read_features

FeatureOf = Callable[[ScannedPatch], FeatureFacts | None]


class AuditFeatures:
    """One state of the catalog's features."""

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
        found = {}
        columns = ("id", "title", "trigger", "hardware", "on_by_default", "switches")
        rows = Feature.objects.filter(hidden=False).values_list(*columns)
        for key, title, trigger, hardware, is_on, switches in rows:
            switch = next((each["name"] for each in switches if not each.get("off")), "")
            found[key] = FeatureFacts(key, title, trigger, hardware, is_on, switch)
        return found
