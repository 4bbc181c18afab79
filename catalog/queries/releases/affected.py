"""What each release of a library did to the names that projects patch or import."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from packaging.version import Version

from catalog.audit.releases import Releases
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.queries.releases.dependencies import Importer, TargetPath, importers_at, paths_in_use
from catalog.queries.revisions import per_revision
from catalog.upstream.changes import NameChangeKind, Step, change_of, is_unknown, turning_points
from catalog.upstream.differences import Difference
from catalog.upstream.index import SymbolIndex

CHANGE_COLUMNS = (
    "target",
    "change",
    "release",
    "differences",
    "import_paths",
    "project_count",
    "patch_count",
    "repositories",
    "patched_by",
    "imported_by",
)


class BadParameter(InputError):
    """A parameter's value that is refused, with the message as the API gives it."""

    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.problems = {parameter: [message]}


class UnknownRelease(BadParameter):
    pass


@dataclass(slots=True)
class AffectedTarget:
    """A name that a step between releases removes or changes, with the projects that depend on it."""

    target: str
    change: NameChangeKind
    # The release on the way that last changed it.
    release: str
    differences: list[Difference]
    import_paths: list[str] = field(default_factory=list)
    patches: Counter[str] = field(default_factory=Counter)
    steps: list[Step] = field(default_factory=list)
    importers: list[Importer] = field(default_factory=list)
    # The target's patches that reach it by a path which this change leaves alone.
    spared_patches: int = 0

    @property
    def patch_count(self) -> int:
        return self.patches.total()

    @property
    def patched_by(self) -> list[str]:
        return sorted(self.patches, key=str.casefold)

    @property
    def repositories(self) -> list[str]:
        """Those that patch it or import it."""
        return sorted({*self.patches, *(each.repository for each in self.importers)}, key=str.casefold)

    def to_json(self) -> Json:
        return {
            "target": self.target,
            "change": self.change.value,
            "release": self.release,
            "differences": list(map(str, self.differences)),
            "steps": [
                {"release": step.release, "differences": list(map(str, step.differences))}
                for step in self.steps
            ],
            "import_paths": self.import_paths,
            "project_count": len(self.repositories),
            "patch_count": self.patch_count,
            "repositories": self.repositories,
            "patched_by": self.patched_by,
            "imported_by": [each.repository for each in self.importers],
            "imports": [each._asdict() for each in self.importers],
        }

    @property
    def other_paths(self) -> list[str]:
        """The import paths to which the change is confined, if the target's own is not among them."""
        return [] if self.target in self.import_paths else self.import_paths


@dataclass(slots=True)
class ReleaseSummary:
    """The names and projects that one release affected."""

    version: str
    previous: str | None
    removed: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    projects: set[str] = field(default_factory=set)
    rewritten: set[str] = field(default_factory=set)
    # What it removed or changed, as the page of this step lists it.
    targets: list[AffectedTarget] = field(default_factory=list)

    def to_json(self) -> Json:
        counts = {
            "removed": self.removed,
            "changed": self.changed,
            "rewritten": self.rewritten,
            "project_count": self.projects,
        }
        return {"version": self.version, "previous": self.previous} | {
            key: len(names) for key, names in counts.items()
        }


class AffectedProject(NamedTuple):
    repository: str
    removed: int
    changed: int


@dataclass(frozen=True, slots=True)
class Changes:
    """All that a step between two releases does to the names that projects depend on."""

    library: str
    old: str
    new: str
    # Those that are gone or have other parameters.
    targets: list[AffectedTarget]
    projects: list[AffectedProject]
    checked: int
    unknown: list[str]
    # The patched functions in which only the body differs.
    rewritten: list[AffectedTarget] = field(default_factory=list)

    @property
    def removed(self) -> int:
        return sum(target.change is NameChangeKind.REMOVED for target in self.targets)

    @property
    def changed(self) -> int:
        return len(self.targets) - self.removed

    @property
    def is_downgrade(self) -> bool:
        return Version(self.new) < Version(self.old)

    def of_kind(self, change: str | None) -> list[AffectedTarget]:
        """Return the rows that the parameter `change` asks for. Without it, those of `targets`."""
        if not change:
            return self.targets
        if change not in list(NameChangeKind):
            raise BadParameter("change", f"“{change[:70]}” is none of {', '.join(NameChangeKind)}.")
        return [each for each in (*self.targets, *self.rewritten) if each.change == change]


def release_summaries(index: SymbolIndex, library: str) -> list[ReleaseSummary]:
    """Return what each release changed against the indexed release before it, newest first."""
    return _summaries(index, library)


def release_changes(index: SymbolIndex, library: str, old: str | None, new: str | None) -> Changes:
    """Return what changes from one release to another, in either direction. By default, the last step."""
    end = _position(index, library, "to", new or None)
    start = _position(index, library, "from", old) if old else max(end - 1, 0)
    return _changes(index, library, start, end)


def _position(index: SymbolIndex, library: str, parameter: str, release: str | None) -> int:
    position = index.position(library, release and release.strip())
    if position is None:
        raise UnknownRelease(parameter, f"“{str(release)[:70]}” is not an indexed release of {library}.")
    return position


@per_revision
def _summaries(index: SymbolIndex, library: str) -> list[ReleaseSummary]:
    candidates: dict[str, list[TargetPath]] = defaultdict(list)
    for use in paths_in_use(index, library):
        for release in turning_points(index, use.import_path):
            candidates[release].append(use)
    releases = index.releases(library)
    summaries = [ReleaseSummary(releases[0], None)]
    for previous, version in pairwise(releases):
        targets, rewritten = _affected(index, library, candidates[version], previous, version)
        summary = ReleaseSummary(
            version, previous, rewritten={each.target for each in rewritten}, targets=targets
        )
        for each in targets:
            (summary.removed if each.change is NameChangeKind.REMOVED else summary.changed).add(each.target)
            summary.projects.update(each.repositories)
        summaries.append(summary)
    return summaries[::-1]


@per_revision
def _changes(index: SymbolIndex, library: str, start: int, end: int) -> Changes:
    old, new = (index.releases(library)[position] for position in (start, end))
    uses = paths_in_use(index, library)
    targets, rewritten = _affected(index, library, uses, old, new)
    patched = [use for use in uses if use.patches]
    unknown = {use.target for use in patched if old != new and is_unknown(index, use.import_path, old, new)}
    totals: Counter[str] = Counter()
    for use in patched:
        totals[use.target] += use.patches.total()
    for row in (*targets, *rewritten):
        row.spared_patches = totals[row.target] - row.patch_count
    return Changes(library, old, new, targets, _projects(targets), len(totals), sorted(unknown), rewritten)


def _affected(
    index: SymbolIndex, library: str, uses: Iterable[TargetPath], old: str, new: str
) -> tuple[list[AffectedTarget], list[AffectedTarget]]:
    """Return the targets that are gone or take other parameters, and those with only another body."""
    at = Releases(index, {library: new})
    affected: dict[tuple[str, NameChangeKind], AffectedTarget] = {}
    for use in uses:
        found = change_of(index, use.import_path, old, new)
        if found is None:
            continue
        # An import needs no more than the name.
        importers = importers_at(use.imports, at) if found.change is NameChangeKind.REMOVED else []
        if use.patches or importers:
            first = AffectedTarget(
                use.target, found.change, found.release, found.differences, steps=found.steps
            )
            row = affected.setdefault((use.target, found.change), first)
            row.import_paths = list(dict.fromkeys([*row.import_paths, use.import_path]))
            row.patches.update(use.patches)
            row.importers += importers
    rows = sorted(affected.values(), key=lambda each: (-len(each.repositories), each.change, each.target))
    rewritten = [each for each in rows if each.change is NameChangeKind.BODY]
    return [each for each in rows if each.change is not NameChangeKind.BODY], rewritten


def _projects(targets: Iterable[AffectedTarget]) -> list[AffectedProject]:
    """Count each project's removed and changed names, the worst hit first."""
    counts: dict[str, Counter[NameChangeKind]] = defaultdict(Counter)
    for target in targets:
        for repository in target.repositories:
            counts[repository][target.change] += 1
    found = [
        AffectedProject(name, each[NameChangeKind.REMOVED], each[NameChangeKind.SIGNATURE])
        for name, each in counts.items()
    ]
    return sorted(found, key=lambda each: (-each.removed - each.changed, each.repository))
