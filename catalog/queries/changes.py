"""What changed: in projects, scan by scan, and in upstream libraries, release by release."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from catalog.domain.names import without_key
from catalog.domain.vocabulary import RELEASE_KINDS, Happening, Role, SnapshotKind, State
from catalog.models import Change, IndexedRelease, Patch, Snapshot, Target
from catalog.queries.filters import names
from catalog.queries.filters.base import AnyOf, AnyWord
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.reading import per_revision
from catalog.queries.symbols import current_index
from catalog.upstream.differences import describe_differences
from catalog.upstream.index import SymbolIndex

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
        words = {Happening.FOUND.value: "found by a first scan"}
        return _tally(
            {words.get(what, what): count for what, count in self.counts.items()}, "patch", "patches"
        )

    @property
    def left_out(self) -> int:
        return sum(self.counts.values()) - len(self.changes)


@dataclass(frozen=True)
class TargetChange:
    target: str
    repositories: list[str]
    differences: str  # empty where the target was removed


@dataclass(frozen=True)
class ReleaseEntry:
    """What one upstream release did to patched targets."""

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
        return _tally(counts, "patched target", "patched targets")

    @property
    def url(self) -> str:
        query = urlencode({"from": self.previous, "to": self.version})
        return f"{reverse('release-changes', args=[self.library])}?{query}"

    @property
    def left_out(self) -> int:
        return len(self.all_changes) - len(self.changes)


def scans_with_changes(patches: QuerySet[Patch]) -> QuerySet[Any]:
    """Newest first. Give a page of them to `scan_entries`."""
    counts = {what.value: Count("id", filter=Q(what=what)) for what in Happening}
    return (
        _changes(patches)
        .values("snapshot", "snapshot__repository", "snapshot__kind", "snapshot__ref", "at")
        .annotate(**counts)
        .order_by(F("at").desc(nulls_last=True), "snapshot__position", "snapshot__repository_id")
    )


def scan_entries(scans: Iterable[dict[str, Any]], patches: QuerySet[Patch]) -> list[ScanEntry]:
    entries = {
        (scan["snapshot"], scan["at"]): ScanEntry(
            scan["snapshot__repository"],
            scan["snapshot__kind"],
            scan["snapshot__ref"],
            scan["at"],
            {what.value: scan[what] for what in Happening},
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
    """The releases that removed or changed what these patches write to, newest first."""
    entries = _release_entries()
    if not filters.values.keys() - {"source"}:
        return entries
    chosen = filters.filtered().filter(state=State.CURRENT).order_by()
    targets = set(chosen.values_list("target", flat=True).distinct())
    return [
        ReleaseEntry(entry.library, entry.previous, entry.version, entry.at, changes)
        for entry in entries
        if (changes := [change for change in entry.all_changes if change.target in targets])
    ]


def _tally(counts: dict[str, int], one: str, several: str) -> str:
    """For instance: 3 patches appeared, 1 went."""
    (what, count), *rest = [pair for pair in counts.items() if pair[1]]
    first = f"{count:,} {one if count == 1 else several} {what}"
    return ", ".join([first, *(f"{count:,} {what}" for what, count in rest)])


def _changes(patches: QuerySet[Patch]) -> QuerySet[Change]:
    """A list has no age, so what it brings is no news."""
    scans = Snapshot.objects.exclude(kind=SnapshotKind.LIST).values("id")
    return Change.objects.filter(Exists(patches.filter(id=OuterRef("patch"))), snapshot__in=scans)


@per_revision
def _release_entries() -> list[ReleaseEntry]:
    index = current_index()
    found: dict[tuple[str, str, str], list[TargetChange]] = defaultdict(list)
    patched = Target.objects.filter(patch_count__gt=0, library__in=index.libraries())
    for name, library, repositories in patched.values_list("name", "library", "repositories"):
        for previous, version, differences in _upheavals(index, without_key(name)):
            found[library, previous, version].append(TargetChange(name, repositories, differences))
    dates = {
        (each.library, each.version): each.arrived_at
        for each in IndexedRelease.objects.exclude(arrived_at=None)
    }
    entries = [
        ReleaseEntry(
            library, previous, version, dates.get((library, version)), sorted(changes, key=_worst_first)
        )
        for (library, previous, version), changes in found.items()
    ]

    def age(entry: ReleaseEntry) -> tuple[float, float, int]:
        """Without a date, the share of its library's releases that came later is the best guess."""
        releases = index.releases(entry.library)
        later = releases[::-1].index(entry.version) / len(releases)
        return -(entry.at or UNDATED).timestamp(), later, -len(releases)

    return sorted(entries, key=age)


@lru_cache(maxsize=32768)
def _upheavals(index: SymbolIndex, name: str) -> list[tuple[str, str, str]]:
    """Remembered across revisions, since it follows from the index alone."""
    found = []
    for old, new in pairwise(index.history(name)):
        if old.exists and new.exists is False:
            found.append((old.last, new.first, ""))
        elif (
            old.signature and new.signature and (words := describe_differences(old.signature, new.signature))
        ):
            found.append((old.last, new.first, words))
    return found


def _worst_first(change: TargetChange) -> tuple[bool, int, str]:
    return bool(change.differences), -len(change.repositories), change.target
