"""Search the releases of a stack's packages and libraries for the smallest changes that mend it."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from packaging.version import Version

from catalog.audit.advice.other_releases import YANKED, has_too, mended_in, nearest_release, with_families
from catalog.audit.checking import Versions, check_package, versions_for
from catalog.audit.findings import Finding
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.stacks.choosing import is_same_minor
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.scan_store import ScanStore, TooManyScans, source_of
from catalog.audit.stacks.stack import Combination
from catalog.domain import limits, ranges
from catalog.domain.scan import SourceInfo
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

Pins = tuple[tuple[str, str], ...]
"""Each package that changes, with its new version."""

_MOST_WAYS_OUT = 3
_EARLIER_RELEASES = 3  # that are tried for a fault which came with a recent one


@dataclass(frozen=True)
class Goal:
    """What a way out must achieve, besides keeping every declared range."""

    focus: Focus = field(default_factory=Focus)
    families: frozenset[str] = frozenset()
    """Those of the model that crashed. They must stay, and other models' errors do not matter."""
    culprits: tuple[Finding, ...] = ()
    """The findings that must go."""
    wanted: Mapping[str, str] = field(default_factory=dict)
    """The ranges that the user gave."""

    def is_culprit(self, finding: Finding) -> bool:
        """Whether a finding is one of those that would raise the pasted crash."""
        return any(
            (each.package, each.cause, each.kind) == (finding.package, finding.cause, finding.kind)
            and (each.path == finding.path or finding.is_error)
            and each.name in (finding.name, *finding.names)
            for each in self.culprits
        )

    def is_in_the_way(self, finding: Finding) -> bool:
        """Whether a way out should remove a finding: a culprit, or an error that stops the user's model."""
        is_for_the_model = not (self.families and finding.families) or self.families & finding.families
        return self.is_culprit(finding) or bool(
            finding.stops and self.focus.covers(finding) and is_for_the_model
        )


@dataclass(frozen=True, slots=True)
class WayOut:
    """A change of versions that mends a stack."""

    pins: Pins
    errors: int
    """Those that arise by default in the audit of the changed stack."""
    others: bool = False
    """They all concern other models than the one that crashed."""


class _Conflict(NamedTuple):
    """A range `wanted` that `package` declares for the package `needs`, and that the stack does not meet."""

    package: str
    needs: str
    wanted: str


class _Trial(NamedTuple):
    """A stack with some pins changed, and what is still wrong with it."""

    pins: Pins
    stack: Combination
    errors: int
    obstacles: list[Finding]
    conflicts: list[_Conflict]
    lacks_model: bool


def find_ways_out(
    stack: Combination, goal: Goal, store: ScanStore, index: SymbolIndex, start: Pins = ()
) -> tuple[WayOut, ...]:
    """Return up to three ways out, the smallest change first. Each includes the change that `start` makes.

    Those with errors left are offered only where none is without, and then only those with the fewest.
    """
    search = _Search(stack, goal, store, index)
    present = search.trial(())
    is_sound = not start and search.is_sound(present)
    found = [
        each
        for each in search.trials(start)
        if each.pins and search.is_sound(each) and each.errors <= present.errors
        if not is_sound or len(each.obstacles) < len(present.obstacles)
    ]
    fewest = min((len(each.obstacles) for each in found), default=0)
    offered: list[_Trial] = []
    for each in sorted(found, key=lambda trial: search.size(trial.pins)):
        names = dict(each.pins).keys()
        if len(each.obstacles) == fewest and not any(dict(other.pins).keys() <= names for other in offered):
            offered.append(each)
    return tuple(WayOut(each.pins, each.errors, not each.obstacles) for each in offered[:_MOST_WAYS_OUT])


class _Search:
    """A search that tries changes in order of size.

    What is still wrong after one decides which are tried next.
    """

    def __init__(self, stack: Combination, goal: Goal, store: ScanStore, index: SymbolIndex) -> None:
        self.stack, self.goal, self.store, self.index = stack, goal, store, index
        self.distributions = {index.library_in(name) or name: name for name in index.distributions()}
        self.checked = {
            (each, versions_for(each, Releases(index, stack.versions))) for each in stack.packages
        }
        self.sites_left = limits.ADVICE_SITES
        self.with_model = with_families(index, [goal.focus.family, *goal.families])

    def trials(self, start: Pins) -> Iterator[_Trial]:
        """Yield the stacks that are tried, the smallest change first, up to the search's limits."""
        waiting, seen, most_pins = [(self.size(start), start)], {start}, limits.CHANGED_PINS
        for _ in range(limits.TRIED_STACKS):
            if not waiting or len(waiting[0][1]) > most_pins:
                return
            with suppress(TooManyScans):
                trial = self.trial(heapq.heappop(waiting)[1])
                yield trial
                if self.is_sound(trial) and not trial.obstacles:
                    most_pins = min(most_pins, len(trial.pins) + 1)
                if len(trial.pins) >= most_pins:
                    continue
                for name, release in self._moves(trial):
                    changed = (dict(trial.pins) | {name: release}).items()
                    pins = tuple(
                        sorted(pin for pin in changed if pin[1] != self._version(self.stack, pin[0]))
                    )
                    if pins not in seen and self._goes_on_from(start, pins):
                        seen.add(pins)
                        heapq.heappush(waiting, (self.size(pins), pins))

    def trial(self, pins: Pins) -> _Trial:
        """Apply the pins to the stack, and check the result."""
        stack = self.stack
        for name, release in pins:
            stack = stack.moved(name, release, self.store, self.index)
        at = Releases(self.index, stack.versions)
        findings = [finding for package in stack.packages for finding in self._check(package, at)]
        # An error behind another counts too, or else a release that fails on import would look best.
        in_the_way = filter(self.goal.is_in_the_way, (each.alone for each in findings))
        obstacles = sorted(in_the_way, key=self.goal.is_culprit, reverse=True)
        conflicts = [
            each
            for package in stack.packages
            for each in self._conflicts(package.name, package.scan.source, stack)
            # The audit reports no ranges between two patching packages, so those count once either moves.
            if self.index.library_in(each.needs)
            or not dict(pins).keys().isdisjoint((each.package, each.needs))
        ]
        errors = sum(each.stops and self.goal.focus.covers(each) for each in findings)
        lacks_model = any(map(at.lacks_family, [self.goal.focus.family, *self.goal.families]))
        return _Trial(pins, stack, errors, obstacles, conflicts, lacks_model)

    def _check(self, package: Package, at: Releases) -> list[Finding]:
        """Return a package's findings.

        Raise TooManyScans once the search has checked as many sites as it may.
        """
        key: tuple[Package, Versions] = package, versions_for(package, at)
        if key not in self.checked:
            if self.sites_left < len(package.sites):
                raise TooManyScans
            self.sites_left -= len(package.sites)
            self.checked.add(key)
        return check_package(package, at)

    def is_sound(self, trial: _Trial) -> bool:
        """Whether a trial keeps the declared ranges and the model, and cures the crash."""
        return not (trial.conflicts or trial.lacks_model or any(map(self.goal.is_culprit, trial.obstacles)))

    def size(self, pins: Pins) -> tuple[int, ...]:
        """Return the key by which changes are sorted, the smallest first.

        Fewer pins are a smaller change, then patch releases, then a newer patcher, then a library.
        """
        steps = [(name, self._version(self.stack, name) or new, new) for name, new in pins]
        minors = sum(not is_same_minor(old, new) for _, old, new in steps)
        kinds = sum(
            1 if self.index.library_in(name) else 2 * (Version(new) < Version(old))
            for name, old, new in steps
        )
        distance = sum(
            min(Version(old), Version(new)) < Version(each) <= max(Version(old), Version(new))
            for name, old, new in steps
            for each in self._releases(name)
        )
        return len(pins), minors, kinds, distance

    def _goes_on_from(self, start: Pins, pins: Pins) -> bool:
        """Whether the pins take each package of `start` at least as far as `start` does."""
        return all(Version(dict(pins).get(name, "0")) >= Version(release) for name, release in start)

    def _moves(self, trial: _Trial) -> Iterator[tuple[str, str]]:
        """Yield the changes that may mend the first thing that is wrong with a stack."""
        if trial.lacks_model:
            yield from self._library_moves(TRANSFORMERS, trial.stack, "")
        elif trial.conflicts:
            yield from self._range_moves(trial.conflicts[0], trial.stack)
        else:
            for package in trial.stack.packages:
                if own := [each for each in trial.obstacles if each.package == package.name]:
                    yield from self._package_moves(package, own, trial.stack)
            # Moving a library checks every package again, so after the first steps only packages move.
            for library in dict.fromkeys(each.library for each in trial.obstacles if len(trial.pins) < 2):
                yield from self._library_moves(library, trial.stack, "")

    def _range_moves(self, conflict: _Conflict, stack: Combination) -> Iterator[tuple[str, str]]:
        """Yield the changes that may settle a conflict: of what is needed, then of what needs it."""
        name, needs, wanted = conflict
        if library := self.index.library_in(needs):
            yield from self._library_moves(library, stack, wanted)
        else:
            yield from self._nearest(
                needs, stack, (other for other in self._releases(needs) if ranges.contains(wanted, other))
            )
        conflicts = {
            release: {
                each.needs for each in self._conflicts(name, source_of(self.store, name, release), stack)
            }
            for release in self._releases(name)
            if release in self.store.releases(name)
        }
        yield from self._nearest(name, stack, (release for release, unmet in conflicts.items() if not unmet))
        yield from self._nearest(
            name, stack, (other for other, unmet in conflicts.items() if needs not in unmet)
        )

    def _package_moves(
        self, package: Package, obstacles: list[Finding], stack: Combination
    ) -> Iterator[tuple[str, str]]:
        """Yield other releases of a package that may be rid of the obstacles.

        One is the first later release that mends all that can be mended. The other is an earlier one without
        the rest.
        """
        at, releases = Releases(self.index, stack.versions), self._releases(package.name)
        mended = {each: mended_in(each, package, at, self.store) for each in obstacles}
        if first := max(map(Version, filter(None, mended.values())), default=None):
            yield from (
                (package.name, each) for each in [later for later in releases if Version(later) >= first][:1]
            )
        lasting = [each for each, release in mended.items() if not release]
        earlier = [each for each in releases if package.version and Version(each) < Version(package.version)]
        if not (lasting and self._is_recent(package)):
            return
        for release in earlier[::-1][:_EARLIER_RELEASES]:
            if release in self.store.releases(package.name):
                other = self.store.package(package.name, release)
                if _patches_as_much(other, package, self.goal) and not any(
                    has_too(other, finding, at) for finding in lasting
                ):
                    yield package.name, release
                    return

    def _is_recent(self, package: Package) -> bool:
        """Whether the package is among the last few releases in the scan store."""
        return package.version in self.store.releases(package.name)[-_EARLIER_RELEASES:]

    def _library_moves(self, library: str, stack: Combination, wanted: str) -> Iterator[tuple[str, str]]:
        """Yield the library's best release in the range `wanted` among those that all packages declare.

        If that leaves errors, also yield the best one in the whole range.
        """
        if not stack.installed.get(library):
            return
        name, at = self.distributions.get(library, library), Releases(self.index, stack.versions)
        fitting = [each for each in self._releases(name) if ranges.contains(wanted, each)]
        declared = [
            each for each in fitting if all(package.supports(library, each) for package in stack.packages)
        ]
        for usable in (declared, fitting):
            best = nearest_release(stack.packages, at, library, usable, self.goal.is_in_the_way, self._check)
            if best:
                yield name, best.release
                if not best.errors:
                    return
        # Of most libraries only one release of each minor version is indexed, and a package may pin another.
        for exact in ranges.pinned(wanted) if not fitting and library != TRANSFORMERS else ():
            if any(is_same_minor(exact, each) for each in self._releases(name)):
                yield name, exact

    def _nearest(self, name: str, stack: Combination, releases: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield the nearest of these releases in each direction."""
        here, candidates = Version(self._version(stack, name) or "0"), list(releases)
        later, earlier = (
            [each for each in candidates if Version(each) > here],
            [each for each in candidates if Version(each) < here],
        )
        yield from ((name, release) for release in (*later[:1], *earlier[-1:]))

    def _releases(self, name: str) -> list[str]:
        """Return the releases that someone may be sent to, oldest first."""
        library = self.index.library_in(name)
        if library == TRANSFORMERS:
            releases = [each for each in self.with_model if each not in YANKED]
        elif library:
            scanned = self.store.releases(name)
            releases = self.index.releases(library)
            releases = [
                release
                for release in releases
                if not scanned or any(is_same_minor(release, each) for each in scanned)
            ]
        else:
            releases = self.store.releases(name) if self._version(self.stack, name) else []
        return [each for each in releases if ranges.contains(self.goal.wanted.get(name, ""), each)]

    def _version(self, stack: Combination, name: str) -> str | None:
        library = self.index.library_in(name)
        return stack.installed.get(library) if library else stack.version_of(name)

    def _conflicts(self, name: str, source: SourceInfo, stack: Combination) -> Iterator[_Conflict]:
        """Yield the ranges of a release that the stack's libraries and checked packages do not meet."""
        checked = {package.name for package in stack.packages}
        declared = {self.distributions.get(each, each): wanted for each, wanted in source.requires.items()}
        declared |= {each: wanted for each, wanted in source.other_requires.items() if each in checked}
        for needs, wanted in declared.items():
            version = self._version(stack, needs)
            if needs != name and version and not ranges.contains(wanted, version):
                yield _Conflict(name, needs, wanted)


def _patches_as_much(earlier: Package, package: Package, goal: Goal) -> bool:
    """Whether an earlier release patches the user's model too. One that does not is no cure."""
    families = {goal.focus.family, *goal.families} if goal.focus.family or goal.families else None
    lost = package.families - earlier.families
    return not (lost & families if families else lost)
