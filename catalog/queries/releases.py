"""What each release of a library did to the targets that projects patch."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from packaging.version import Version

from catalog.domain.errors import InputError
from catalog.domain.names import library_of, without_key
from catalog.domain.scan import Json
from catalog.models import Patch
from catalog.queries.reading import revision
from catalog.upstream.differences import Difference, differences
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import Span

CHANGE_COLUMNS = (
    "target",
    "change",
    "release",
    "differences",
    "import_paths",
    "project_count",
    "patch_count",
    "repositories",
)


class UnknownRelease(InputError):
    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.problems = {parameter: [message]}


class Change(StrEnum):
    REMOVED = "removed"
    SIGNATURE = "signature"


class Use(NamedTuple):
    """A target under one import path, which decides: it can vanish while the target lives on."""

    target: str
    import_path: str
    # The number of patches of each repository.
    patches: Counter[str]
    spans: list[Span]


@dataclass(slots=True)
class ReleaseSummary:
    version: str
    previous: str | None
    removed: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    projects: set[str] = field(default_factory=set)

    def to_json(self) -> Json:
        counts = {"removed": self.removed, "changed": self.changed, "project_count": self.projects}
        return {"version": self.version, "previous": self.previous} | {
            key: len(names) for key, names in counts.items()
        }


@dataclass(slots=True)
class AffectedTarget:
    target: str
    change: Change
    # The release on the way from which it is as in the last one.
    release: str
    differences: list[Difference]
    import_paths: list[str] = field(default_factory=list)
    patches: Counter[str] = field(default_factory=Counter)

    @property
    def repositories(self) -> list[str]:
        return sorted(self.patches, key=str.casefold)

    def to_json(self) -> Json:
        return {
            "target": self.target,
            "change": self.change.value,
            "release": self.release,
            "differences": list(map(str, self.differences)),
            "import_paths": self.import_paths,
            "project_count": len(self.patches),
            "patch_count": self.patches.total(),
            "repositories": self.repositories,
        }

    @property
    def other_paths(self) -> list[str]:
        """The import paths to which the change is confined, if the target's own is not among them."""
        return [] if self.target in self.import_paths else self.import_paths


class AffectedProject(NamedTuple):
    repository: str
    removed: int
    changed: int


@dataclass(frozen=True, slots=True)
class Changes:
    library: str
    old: str
    new: str
    targets: list[AffectedTarget]
    projects: list[AffectedProject]
    checked: int
    unknown: list[str]

    @property
    def removed(self) -> int:
        return sum(target.change is Change.REMOVED for target in self.targets)

    @property
    def changed(self) -> int:
        return len(self.targets) - self.removed

    @property
    def is_downgrade(self) -> bool:
        return Version(self.new) < Version(self.old)


def release_summaries(index: SymbolIndex, library: str) -> list[ReleaseSummary]:
    """Newest first, each against the indexed release before it."""
    return _summaries(index, library, revision())


def release_changes(index: SymbolIndex, library: str, old: str | None, new: str | None) -> Changes:
    """From one release to another, in either direction. By default, the step to the newest."""
    end = _position(index, library, "to", new or None)
    start = _position(index, library, "from", old) if old else max(end - 1, 0)
    return _changes(index, library, start, end, revision())


def unknown_parameters(given: Iterable[str], *known: str) -> dict[str, list[str]]:
    return {name[:70]: ["Unknown parameter."] for name in given if name not in known}


def _position(index: SymbolIndex, library: str, parameter: str, release: str | None) -> int:
    position = index.position(library, release and release.strip())
    if position is None:
        raise UnknownRelease(parameter, f"“{str(release)[:70]}” is not an indexed release of {library}.")
    return position


@lru_cache(maxsize=4)
def _uses(index: SymbolIndex, library: str, _revision: str) -> list[Use]:
    rows = Patch.objects.in_force().filter(library=library, target__isnull=False).order_by()
    patches: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for target, repository, details in rows.values_list("target", "repository", "details").iterator():
        path = details.get("import_path")
        patches[target, path if path and library_of(path) == library else target][repository] += 1
    return [
        Use(target, path, counts, index.history(without_key(path)))
        for (target, path), counts in sorted(patches.items())
    ]


@lru_cache(maxsize=4)
def _summaries(index: SymbolIndex, library: str, revision: str) -> list[ReleaseSummary]:
    steps = pairwise([None, *index.releases(library)])
    summaries = {version: ReleaseSummary(version, previous) for previous, version in steps if version}
    for use in _uses(index, library, revision):
        for before, after in pairwise(use.spans):
            if change := _change(before, after):
                summary = summaries[after.first]
                (summary.removed if change is Change.REMOVED else summary.changed).add(use.target)
                summary.projects.update(use.patches)
    return list(summaries.values())[::-1]


@lru_cache(maxsize=16)
def _changes(index: SymbolIndex, library: str, start: int, end: int, revision: str) -> Changes:
    releases = index.releases(library)
    positions = {version: at for at, version in enumerate(releases)}
    uses = _uses(index, library, revision)
    affected: dict[tuple[str, Change], AffectedTarget] = {}
    unknown = set()
    for use in uses if start != end else ():
        before, after = (_span_at(use.spans, positions, position) for position in (start, end))
        if before.exists is None or after.exists is None:
            unknown.add(use.target)
        elif change := _change(before, after):
            release = after.first if start < end else after.last
            changed = differences(before.signature, after.signature)
            found = affected.setdefault(
                (use.target, change), AffectedTarget(use.target, change, release, changed)
            )
            found.import_paths.append(use.import_path)
            found.patches.update(use.patches)
    targets = sorted(affected.values(), key=lambda each: (-len(each.patches), each.change, each.target))
    projects = sorted(_projects(targets), key=lambda each: (-each.removed - each.changed, each.repository))
    checked = len({use.target for use in uses})
    return Changes(library, releases[start], releases[end], targets, projects, checked, sorted(unknown))


def _span_at(spans: list[Span], positions: dict[str, int], position: int) -> Span:
    return spans[bisect_right(spans, position, key=lambda span: positions[span.first]) - 1]


def _change(before: Span, after: Span) -> Change | None:
    if before.exists and after.exists is False:
        return Change.REMOVED
    if before.signature and after.signature and before.signature != after.signature:
        return Change.SIGNATURE
    return None


def _projects(targets: Iterable[AffectedTarget]) -> Iterator[AffectedProject]:
    counts: dict[str, Counter[Change]] = defaultdict(Counter)
    for target in targets:
        for repository in target.patches:
            counts[repository][target.change] += 1
    for repository, count in counts.items():
        yield AffectedProject(repository, count[Change.REMOVED], count[Change.SIGNATURE])
