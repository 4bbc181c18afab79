"""What changed: in projects, scan by scan, and in upstream libraries, release by release."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from catalog.domain.vocabulary import RELEASE_KINDS, ChangeKind, Role, SnapshotKind, State
from catalog.models import Change, IndexedRelease, Patch, Snapshot
from catalog.queries.filters import names
from catalog.queries.filters.base import AnyOf, AnyWord
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.releases.affected import AffectedTarget, release_summaries
from catalog.queries.releases.dependencies import path_used
from catalog.queries.revisions import per_revision
from catalog.queries.symbols import current_index

PROJECTS, UPSTREAM = "projects", "upstream"
ROWS_PER_ENTRY = 50  # in a scan's entry, of each kind of change
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class ChangeFilter(PatchFilter):
    """Chooses the patches whose changes are shown."""

    architecture = AnyOf(names.likely_model, "A model, by any of its names.", method="_model")
    source = AnyWord((PROJECTS, UPSTREAM), "Only one of the two kinds of change.", method="_unfiltered")

    @staticmethod
    def everything() -> QuerySet[Patch]:
        return Patch.objects.visible().filter(role=Role.PATCH)

    @property
    def sources(self) -> list[str]:
        return list(self.values.get("source") or (PROJECTS, UPSTREAM))


@dataclass
class ScanEntry:
    """What one scan of a project changed."""

    repository: str
    kind: str
    ref: str
    at: datetime | None
    counts: dict[str, int]
    changes: list[Change] = field(default_factory=list)

    @property
    def label(self) -> str:
        if self.kind == SnapshotKind.COMMIT:
            return f"commit {self.ref[:10]}"
        return f"a scanned {self.kind}" if self.kind in (SnapshotKind.FOLDER, SnapshotKind.FILE) else self.ref

    @property
    def url(self) -> str:
        if self.kind in RELEASE_KINDS:
            return reverse("repository-release", args=[self.repository, self.ref])
        return reverse("repository", args=[self.repository])

    @property
    def tally(self) -> str:
        words = {ChangeKind.FOUND.value: "found by a first scan"}
        return _tally(
            {words.get(what, what): count for what, count in self.counts.items()}, "patch", "patches"
        )

    @property
    def left_out(self) -> int:
        return sum(self.counts.values()) - len(self.changes)


@dataclass(frozen=True)
class TargetChange:
    """A name that a release removed or changed, as the change log shows it."""

    target: str
    repositories: list[str]
    differences: str  # empty where the target was removed
    importers: list[str] = field(default_factory=list)
    import_paths: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ReleaseEntry:
    """What one upstream release did to the names that projects patch or import."""

    library: str
    previous: str
    version: str
    at: datetime | None
    all_changes: list[TargetChange]

    @property
    def changes(self) -> list[TargetChange]:
        return self.all_changes[:ROWS_PER_ENTRY]

    @property
    def tally(self) -> str:
        changed = sum(bool(change.differences) for change in self.all_changes)
        counts = {"removed": len(self.all_changes) - changed, "changed": changed}
        return _tally(counts, "name", "names")

    @property
    def url(self) -> str:
        query = urlencode({"from": self.previous, "to": self.version})
        return f"{reverse('release-changes', args=[self.library])}?{query}"

    @property
    def left_out(self) -> int:
        return len(self.all_changes) - len(self.changes)


def scans_with_changes(patches: QuerySet[Patch]) -> QuerySet[Any]:
    """Return the scans that added or removed any of these patches, newest first, with their counts."""
    counts = {what.value: Count("id", filter=Q(what=what)) for what in ChangeKind}
    return (
        _changes(patches)
        .values("snapshot", "snapshot__repository", "snapshot__kind", "snapshot__ref", "at")
        .annotate(**counts)
        .order_by(F("at").desc(nulls_last=True), "snapshot__position", "snapshot__repository_id")
    )


def scan_entries(scans: Iterable[dict[str, Any]], patches: QuerySet[Patch]) -> list[ScanEntry]:
    """Return an entry with the first changed patches for each row of `scans_with_changes`."""
    entries = {
        (scan["snapshot"], scan["at"]): ScanEntry(
            scan["snapshot__repository"],
            scan["snapshot__kind"],
            scan["snapshot__ref"],
            scan["at"],
            {what.value: scan[what] for what in ChangeKind},
        )
        for scan in scans
    }
    order = ("what", "patch__name_key", "patch_id")
    rows = (
        _changes(patches)
        .filter(snapshot__in={snapshot for snapshot, _ in entries})
        .annotate(rank=Window(RowNumber(), partition_by=[F("snapshot"), F("at"), F("what")], order_by=order))
        .filter(rank__lte=ROWS_PER_ENTRY)
        .select_related("patch")
        .only("snapshot", "at", "what", "patch__written", "patch__target", "patch__path", "patch__name_key")
        .order_by(*order)
    )
    for change in rows:
        if entry := entries.get((change.snapshot_id, change.at)):
            entry.changes.append(change)
    return list(entries.values())


def release_entries(filters: ChangeFilter) -> list[ReleaseEntry]:
    """Return the releases that removed or changed what these patches write to, newest first."""
    entries = _release_entries()
    asked = {name: value for name, value in filters.values.items() if name != "source"}
    if not asked:
        return entries
    chosen = filters.filtered().filter(state=State.CURRENT, target__isnull=False).order_by()
    paths = {
        (target, path_used(target, details)) for target, details in chosen.values_list("target", "details")
    }

    def is_chosen(change: TargetChange) -> bool:
        if any((change.target, path) in paths for path in change.import_paths):
            return True
        # An import has a project and a name, and none of the other things that patches are filtered by.
        has = {"repository": set(change.importers), "target": {change.target}}
        fits = (name in has and has[name].intersection(values) for name, values in asked.items())
        return bool(change.importers) and all(fits)

    return [
        ReleaseEntry(entry.library, entry.previous, entry.version, entry.at, changes)
        for entry in entries
        if (changes := list(filter(is_chosen, entry.all_changes)))
    ]


def _tally(counts: dict[str, int], one: str, several: str) -> str:
    """Put counts into words, as in `3 patches appeared, 1 went`."""
    (what, count), *rest = [pair for pair in counts.items() if pair[1]]
    first = f"{count:,} {one if count == 1 else several} {what}"
    return ", ".join([first, *(f"{count:,} {what}" for what, count in rest)])


def _changes(patches: QuerySet[Patch]) -> QuerySet[Change]:
    """Return the changes that scans made to these patches. Lists are left out, since they have no date."""
    scans = Snapshot.objects.exclude(kind=SnapshotKind.LIST).values("id")
    return Change.objects.filter(Exists(patches.filter(id=OuterRef("patch"))), snapshot__in=scans)


@per_revision
def _release_entries() -> list[ReleaseEntry]:
    """Return an entry for each release of any library that affected a project, newest first."""
    index = current_index()
    dates = {
        (each.library, each.version): each.arrived_at
        for each in IndexedRelease.objects.exclude(arrived_at=None)
    }
    entries = [
        ReleaseEntry(
            library,
            summary.previous,
            summary.version,
            dates.get((library, summary.version)),
            sorted(map(_target_change, summary.targets), key=_worst_first),
        )
        for library in index.libraries()
        for summary in release_summaries(index, library)
        if summary.previous and summary.targets
    ]

    def age(entry: ReleaseEntry) -> tuple[float, float, int]:
        """Return the key for newest first. An undated release goes by the share of later releases."""
        releases = index.releases(entry.library)
        later = releases[::-1].index(entry.version) / len(releases)
        return -(entry.at or UNDATED).timestamp(), later, -len(releases)

    return sorted(entries, key=age)


def _target_change(row: AffectedTarget) -> TargetChange:
    importers = [each.repository for each in row.importers]
    words = "; ".join(map(str, row.differences))
    return TargetChange(row.target, row.patched_by, words, importers, row.import_paths)


def _worst_first(change: TargetChange) -> tuple[bool, int, str]:
    return bool(change.differences), -len({*change.repositories, *change.importers}), change.target
