"""Whom a change to an indexed library breaks: the newest scan of every project, checked before and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog.audit.findings import Finding
from catalog.audit.reports.impact import Effect, PackageImpact, effect_of, impact_on
from catalog.audit.wording import LIMITS, counted, listed
from catalog.domain.grouping import grouped
from catalog.domain.scan import Json
from catalog.models import Repository
from catalog.queries.auditing.links import source_url
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.upstream.changes import NameChange, NameChangeKind
from catalog.upstream.index import SymbolIndex

_SHOWN_NAMES = 5


@dataclass(frozen=True)
class CheckedProject:
    """A project, with what the change does to its newest scan."""

    repository: Repository
    found: PackageImpact
    excluding_range: str | None
    """The range that it declares, if that leaves the changed library's version out."""

    @property
    def scan(self) -> str:
        """The release or the commit that was checked."""
        package = self.found.package
        return package.version or f"commit {(package.scan.source.ref or '')[:10]}"

    def link(self, finding: Finding) -> str | None:
        return source_url(self.repository, self.found.package, finding)


@dataclass(frozen=True)
class Impact:
    """What a change to a library does to all projects."""

    library: str
    since: str
    version: str
    checked: list[CheckedProject]
    unscanned: list[str]
    remarks: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """The changed files of the library whose names are unknown, each with the reason."""

    @cached_property
    def projects(self) -> list[CheckedProject]:
        """Those with a new finding, the worst hit first."""

        def gravity(project: CheckedProject) -> tuple[list[int], str]:
            counts = project.found.counts
            order = [-counts[effect, by_default] for effect in Effect for by_default in (True, False)]
            return order, project.repository.key

        return sorted((each for each in self.checked if each.found.findings), key=gravity)

    @property
    def fails(self) -> bool:
        return any(effect.is_failure for project in self.projects for effect, _ in project.found.counts)

    @cached_property
    def changes(self) -> list[tuple[str, NameChange, list[str]]]:
        """Each changed name that projects patch or import, with those projects. The gravest come first."""
        changes = {name: change for each in self.checked for name, change in each.found.changes.items()}
        users = {
            name: [each.repository.name for each in self.checked if name in each.found.changes]
            for name in changes
        }
        order = sorted(
            changes,
            key=lambda name: (list(NameChangeKind).index(changes[name].change), -len(users[name]), name),
        )
        return [(name, changes[name], users[name]) for name in order]

    @property
    def verdict(self) -> str:
        step = f"From {self.library} {self.since} to {self.version}"
        sentences = (
            [] if self.fails else [f"No known patch is broken or silenced {step[0].lower()}{step[1:]}."]
        )
        if by_default := self._tally(by_default=True):
            sentences.append(f"{f'{step}, the' if self.fails else 'The'} change {by_default}.")
        elif self.fails:
            sentences.append(f"{step}, no known patch is affected by default.")
        if otherwise := self._tally(by_default=False):
            sentences.append(f"Behind an option, on other hardware or in unused code, it {otherwise}.")
        if self.unread:
            sentences.append(f"{counted(len(self.unread), 'changed file')} could not be read.")
        return " ".join(sentences)

    @property
    def coverage(self) -> str:
        return f"Checked: {counted(len(self.checked), 'project')}, each at its newest release or commit."

    @property
    def unchecked(self) -> list[str]:
        return [*self._gaps(), LIMITS]

    def by_feature(self, project: CheckedProject) -> dict[tuple[Effect, str], list[Finding]]:
        """Return a project's findings by effect and by their feature's title, which is empty without one."""
        return grouped(project.found.findings, lambda each: (effect_of(each), each.feature_title))

    def to_json(self) -> Json:
        return {
            "library": self.library,
            "since": self.since,
            "version": self.version,
            "verdict": self.verdict,
            "projects": [
                {
                    "repository": project.repository.name,
                    "package": project.found.package.name,
                    "version": project.found.package.version,
                    "commit": None
                    if project.found.package.version
                    else project.found.package.scan.source.ref,
                    "excluding_range": project.excluding_range,
                    "findings": [self._finding_json(project, each) for each in project.found.findings],
                }
                for project in self.projects
            ],
            "changes": [
                {
                    "name": name,
                    "change": change.change.value,
                    "differences": list(map(str, change.differences)),
                    "repositories": users,
                }
                for name, change, users in self.changes
            ],
            "checked": len(self.checked),
            "remarks": list(self.remarks),
            "unchecked": self.unchecked,
        }

    def _finding_json(self, project: CheckedProject, finding: Finding) -> Json:
        fields = ("package", "version", "path", "line", "target", "name", "cause", "by_default", "feature")
        return {
            "effect": effect_of(finding).value,
            "kind": finding.kind.value,
            "severity": finding.severity.value,
            **{field: getattr(finding, field) for field in fields},
            "names": list(finding.names or filter(None, [finding.name])),
            "only": finding.limit or None,
            "feature_title": finding.feature_title or None,
            "families": sorted(finding.families),
            "message": finding.message,
            "source_url": project.link(finding),
        }

    def _tally(self, *, by_default: bool) -> str:
        """Put the effects into words, as in `breaks 3 lines in 2 projects`."""
        parts = []
        for effect in Effect:
            if counts := [
                count for each in self.projects if (count := each.found.counts[effect, by_default])
            ]:
                parts.append(
                    f"{effect.verb} {counted(sum(counts), 'line')} in {counted(len(counts), 'project')}"
                )
        return listed(parts)

    def _gaps(self) -> Iterator[str]:
        """Yield a sentence for each thing that was not checked."""
        yield from self.unread
        if self.unscanned:
            yield f"No release or commit is scanned of {listed(self.unscanned)}."
        if count := sum(each.found.old_errors for each in self.checked):
            yield f"Left out: {counted(count, 'error')} that {self.library} {self.since} has too."
        if count := sum(bool(each.excluding_range) for each in self.checked):
            yield (
                f"Checked all the same, and marked: {counted(count, 'project')} whose declared range "
                f"leaves out {self.library} {self.version}."
            )
        patches = (patch for each in self.checked for patch in each.found.package.patches)
        if count := sum(patch.target is None and patch.library in (None, self.library) for patch in patches):
            yield f"{counted(count, 'patch')} whose target is known only at run time."
        if names := sorted({name for each in self.checked for name in each.found.unknown_names}):
            examples = f"{', such as' if len(names) > _SHOWN_NAMES else ':'} {listed(names[:_SHOWN_NAMES])}"
            yield f"{counted(len(names), 'name')} that the index cannot follow{examples}."
        yield "Other releases of these projects, and projects that the catalog lacks."


def impact_of(index: SymbolIndex, store: CatalogScanStore, library: str, since: str, version: str) -> Impact:
    """Check every project at two releases of a library in `index`."""
    checked, unscanned = [], []
    for name, repository in sorted(store.repositories.items(), key=lambda pair: pair[1].key):
        # A library that patches others is in the catalog too, and its old release does not use its new one.
        if index.library_in(name) == library:
            continue
        releases = store.releases(name)
        package = store.package(name, releases[-1]) if releases else store.unreleased(name)
        if package is None:
            unscanned.append(repository.name)
            continue
        excluding = None if package.supports(library, version) else package.scan.source.requires.get(library)
        checked.append(
            CheckedProject(repository, impact_on(package, index, library, since, version), excluding)
        )
    return Impact(library, since, version, checked, unscanned)
