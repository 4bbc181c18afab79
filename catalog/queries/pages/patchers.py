"""The projects that patch a model, with their features, apart by where those apply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from catalog.audit.overlaps import ProjectWrite
from catalog.domain.grouping import grouped
from catalog.domain.links import LinkKind, link_kind
from catalog.domain.vocabulary import SERVING_ENGINES, Component, Hardware, Purpose, Scope, Trigger
from catalog.models import Feature, Patch, Repository
from catalog.queries.features import default_for, meetings, shown_features, usage_for
from catalog.queries.filters.base import NONE, CatalogFilter
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.pages.implementations import implementation_of

ANYWHERE = "anywhere"
# Where a patch applies, in the order of the page.
SETTINGS = (ANYWHERE, *Hardware, Purpose.EXPORT, Trigger.UNUSED)
_COLUMNS = (  # the first are the fields of `LineKind`
    *("repository_id", "feature_id", "purpose", "hardware", "trigger", "component", "scope", "target_id"),
    *("id", "written", "library", "families", "path", "line", "release", "source_url", "switches", "details"),
)


class ModelPageFilter(CatalogFilter):
    """The filters of an architecture's or a family's page. They mean what they mean for patches."""

    q = sort = None  # type: ignore[assignment]
    hardware = PatchFilter.base_filters["hardware"]
    purpose = PatchFilter.base_filters["purpose"]

    @staticmethod
    def everything() -> QuerySet[Patch]:
        return Patch.objects.in_force()

    def admits(self, row: Any) -> bool:
        """Whether a patch or a feature passes."""
        return all((getattr(row, name) or NONE) in chosen for name, chosen in self.values.items())


class LineKind(NamedTuple):
    """What the patches of one line on the page have in common."""

    repository: str
    feature: str | None
    purpose: str
    hardware: str
    trigger: str

    @property
    def setting(self) -> str:
        """Where such patches apply: one of `SETTINGS`."""
        if self.trigger == Trigger.UNUSED:
            return self.trigger
        return self.hardware or (self.purpose if self.purpose == Purpose.EXPORT else ANYWHERE)

    @property
    def narrowed(self) -> dict[str, str]:
        """The filters that choose these patches among the model's."""
        names = ("feature", "hardware") if self.feature else self._fields
        return {name: getattr(self, name) or NONE for name in names}


@dataclass(frozen=True)
class FeaturePatches:
    """One feature's patches of the model, or some that have no feature."""

    kind: LineKind
    feature: Feature | None
    usage: str | None
    """The feature's line to copy for this model. None where it may be another model's."""
    on_by_default: bool | None
    patch_count: int
    components: list[str]
    overlapping: list[str]
    """The other projects that write to the same targets in this model."""


@dataclass(frozen=True)
class Patcher:
    """A project with its features that patch the model in one setting."""

    repository: Repository
    uses: list[FeaturePatches]
    examples: list[tuple[Any, str | None]]
    """One patch with its implementation, and one more for each serving engine that it patches."""

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(use.feature.id for use in self.uses if use.feature))


@dataclass(frozen=True)
class Patchers:
    """The projects that patch a model, by setting."""

    settings: dict[str, list[Patcher]]
    """The projects that pass the filters, in each setting that has any."""
    through: list[Feature]
    """Features of other projects that turn one of those on. They are not counted."""
    offered: dict[str, set[str]]
    """For each filter, the values that would leave something to show."""

    @property
    def anywhere(self) -> list[Patcher]:
        return self.settings.get(ANYWHERE, [])

    @property
    def special(self) -> dict[str, list[Patcher]]:
        """The settings of one kind of hardware, of export and of unused code."""
        return {name: found for name, found in self.settings.items() if name != ANYWHERE}

    @property
    def special_only(self) -> set[str]:
        """The projects that patch the model only on some hardware or for export."""
        return self._names(self.special.keys() - {Trigger.UNUSED}) - self._names([ANYWHERE])

    @property
    def special_only_settings(self) -> list[str]:
        """Where those projects patch it."""
        projects = self.special_only
        return [name for name in self.special if name != Trigger.UNUSED and self._names([name]) & projects]

    @property
    def unused_only(self) -> set[str]:
        """The projects whose code for the model is never reached."""
        return self._names([Trigger.UNUSED]) - self._names(self.settings.keys() - {Trigger.UNUSED})

    def _names(self, settings: Iterable[str]) -> set[str]:
        return {each.repository.name for name in settings for each in self.settings.get(name, ())}


def patchers(patches: QuerySet[Patch], filters: ModelPageFilter, family: str) -> Patchers:
    """Return the projects that have these patches of a family, those with the most features first."""
    rows = patches.order_by("place_key", "id").values_list(*_COLUMNS, named=True)
    by_kind = grouped(rows, lambda row: LineKind(*row[: len(LineKind._fields)]))
    uses = [use for use in _uses(by_kind, family) if filters.admits(use.kind)]
    repositories = Repository.objects.filter(name__among={kind.repository for kind in by_kind})
    described = {
        each.name: each for each in repositories.only("description", "description_verified", "scanned")
    }
    found: dict[str, list[Patcher]] = {setting: [] for setting in SETTINGS}
    for (setting, name), own in grouped(uses, lambda use: (use.kind.setting, use.kind.repository)).items():
        examples = _examples([row for use in own for row in by_kind[use.kind]])
        found[setting].append(Patcher(described[name], own, examples))
    through = _turning_on(by_kind)
    shown: list[LineKind | Feature] = [*by_kind, *through]
    return Patchers(
        {setting: sorted(each, key=_most_features_first) for setting, each in found.items() if each},
        list(filter(filters.admits, through)),
        {name: {getattr(each, name) or NONE for each in shown} for name in ModelPageFilter.base_filters},
    )


def _uses(by_kind: dict[LineKind, list[Any]], family: str) -> list[FeaturePatches]:
    """Return the lines of the page: those with a feature first, then those with the most patches."""
    features = shown_features()
    met = meetings(
        ProjectWrite(kind.repository, row.target_id, kind, row.scope == Scope.PROCESS)
        for kind, rows in by_kind.items()
        for row in rows
        if row.target_id and kind.trigger != Trigger.UNUSED
    )
    uses = []
    for kind, rows in by_kind.items():
        components = {row.component for row in rows} - {Component.OTHER}
        others = {each.repository for each in met.get(kind, ()) if _can_meet(kind, each)}
        listed = [each.value for each in Component if each in components]
        feature = features.get(kind.feature or "")
        usage = usage_for(feature, rows, family) if feature else ""
        default = default_for(feature, rows) if feature else None
        uses.append(FeaturePatches(kind, feature, usage, default, len(rows), listed, sorted(others)))
    return sorted(uses, key=lambda use: (use.feature is None, -use.patch_count, use.kind.feature or ""))


def _can_meet(kind: LineKind, other: LineKind) -> bool:
    """Whether an overlap matters to a user of `kind`: code for special settings is named only within them."""
    return other.setting in (ANYWHERE, kind.setting)


def _examples(rows: list[Any]) -> list[tuple[Any, str | None]]:
    """Return the best example outside the serving engines and in each, with its implementation."""
    by_engine = grouped(rows, lambda row: row.library if row.library in SERVING_ENGINES else "")
    best = (min(by_engine[engine], key=_best_first) for engine in sorted(by_engine))
    return [(row, implementation_of(row)) for row in best]


def _best_first(row: Any) -> tuple[int, ...]:
    """Return a sort key that prefers a line that a link can open, then a patch for the fewest models."""
    return not row.line, link_kind(row.source_url) != LinkKind.LINE, len(row.families), not row.target_id


def _most_features_first(patcher: Patcher) -> tuple[int, int, str]:
    features = sum(bool(use.feature) for use in patcher.uses)
    patches = sum(use.patch_count for use in patcher.uses)
    return -features, -patches, patcher.repository.name.lower()


def _turning_on(kinds: Iterable[LineKind]) -> list[Feature]:
    """Return the features that turn on a project which has these patches, and have none of them."""
    projects = {kind.repository for kind in kinds if kind.trigger != Trigger.UNUSED}
    counted = {kind.feature for kind in kinds}
    found = (
        each
        for each in shown_features().values()
        if each.through_id in projects and each.id not in counted and each.trigger != Trigger.UNUSED
    )
    return sorted(found, key=lambda each: ((each.through_id or "").lower(), each.id))
