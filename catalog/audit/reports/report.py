"""An audit of one combination of versions: verdict, ways out, findings by cause, and what was not checked."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.version import Version

from catalog.audit.advice.other_releases import BestRelease, best_release, with_ways_out
from catalog.audit.advice.ways_out import Goal, find_ways_out
from catalog.audit.checking import check_package, check_stack
from catalog.audit.crashes.culprits import Crash
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.releases import Releases
from catalog.audit.reports.causes import Cause, by_cause
from catalog.audit.reports.gaps import describe_gaps
from catalog.audit.reports.verdicts import describe_way_out, lack_of, verdict_on
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.scan_store import ScanStore, TooManyScans
from catalog.audit.stacks.stack import Combination
from catalog.domain.grouping import grouped
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

# A crash in shared code names more families than one model is made of.
_FAMILIES_OF_ONE_MODEL = 3


@dataclass(frozen=True, slots=True)
class Advice:
    """A way out, as it is shown."""

    pins: tuple[str, ...]
    text: str
    errors: int

    @property
    def command(self) -> str:
        return f"pip install {' '.join(self.pins)}"


@dataclass(frozen=True, slots=True)
class Report:
    """The result of auditing one combination of versions."""

    combination: Combination
    causes: tuple[Cause, ...]
    best: BestRelease | None
    unchecked: tuple[str, ...]
    ways_out: tuple[Advice, ...] = ()
    lack: str = ""
    """The sentence that the release of transformers does not have the user's model."""
    culprits: tuple[Finding, ...] = ()
    """The findings that would raise the pasted error, the likeliest first."""
    earlier_culprit: Finding | None = None
    """One in the indexed release before the user's, where the later release that stands in has none."""
    is_advised: bool = True
    """Whether ways out were sought."""

    @property
    def release(self) -> str:
        return self.combination.versions[TRANSFORMERS]

    @property
    def findings(self) -> list[Finding]:
        return [finding for cause in self.causes for finding in cause.findings]

    @property
    def severity(self) -> Severity | None:
        """The gravest of its findings. An error that does not arise by default counts as a warning."""
        if self.causes and self.causes[0].severity is Severity.ERROR and not self.causes[0].by_default:
            return Severity.WARNING
        return self.causes[0].severity if self.causes else None

    @property
    def verdict(self) -> str:
        return verdict_on(self.combination, self.findings, self.lack)

    @property
    def needs_change(self) -> bool:
        """Whether the stack has a default error, an undeclared release, no such model, or a known crash."""
        is_wrong = any(each.stops or each.kind is FindingKind.OUTSIDE_RANGE for each in self.findings)
        return is_wrong or bool(self.lack or self.culprits or self.earlier_culprit)

    @property
    def advice(self) -> str:
        """The first way out in words, or that there is none. Empty where none is needed."""
        if self.ways_out:
            return self.ways_out[0].text
        return (
            "No way out is known among the indexed releases." if self.needs_change and self.is_advised else ""
        )


def audit(
    combination: Combination,
    index: SymbolIndex,
    store: ScanStore,
    focus: Focus,
    crash: Crash | None = None,
    wanted: Mapping[str, str] | None = None,
    *,
    advise: bool = True,
) -> Report:
    """Check a combination of versions, and return the report on it.

    `wanted` holds the ranges that the user gave, which advice keeps. Without `advise`, no way out is sought.
    """
    at, packages, crash = Releases(index, combination.versions), combination.packages, crash or Crash()
    all_findings = check_stack(packages, at, combination.installed)
    culprits = crash.culprits(all_findings)
    earlier = None if culprits else next(_earlier_culprits(combination, at, store, crash), None)
    families = crash.families | _families_of(culprits[0] if culprits else earlier, at)
    goal = Goal(focus, frozenset() if focus.family else families, tuple(culprits), wanted or {})
    # The search comes first, since it needs the scan store's ration most.
    ways_out = _advice(combination, index, store, goal, crash, earlier) if advise else ()
    by_package = grouped(
        (found for found in all_findings if focus.covers(found) or found in culprits),
        lambda each: each.package,
    )
    findings = [
        finding
        for package in packages
        for finding in with_ways_out(by_package.get(package.name, []), package, at, store)
    ]
    is_indexed = index.position(TRANSFORMERS, at.versions[TRANSFORMERS] or "0") is not None
    return Report(
        combination,
        by_cause(findings, index),
        best_release(packages, at, focus, goal.families) if is_indexed else None,
        tuple(filter(None, (describe_gaps(package, at) for package in packages))),
        ways_out,
        lack_of(focus.family, at.versions[TRANSFORMERS], index) if is_indexed else "",
        tuple(crash.culprits(findings)),
        earlier,
        advise,
    )


def _advice(
    stack: Combination,
    index: SymbolIndex,
    store: ScanStore,
    goal: Goal,
    crash: Crash,
    earlier: Finding | None,
) -> tuple[Advice, ...]:
    """Return the ways out in words. `earlier` is the report's `earlier_culprit`."""
    cures = bool(goal.culprits or earlier) if crash else None
    is_declared = all(
        package.supports(*library) for package in stack.packages for library in stack.installed.items()
    )
    if cures is False and is_declared:
        return ()  # mending other errors would pass for a cure of this one
    start = ((earlier.package, earlier.fixed_in),) if earlier and earlier.fixed_in else ()
    return tuple(
        Advice(tuple(map("==".join, way.pins)), describe_way_out(way, stack, index, cures=cures), way.errors)
        for way in find_ways_out(stack, goal, store, index, start)
    )


def _earlier_culprits(stack: Combination, at: Releases, store: ScanStore, crash: Crash) -> Iterator[Finding]:
    """Yield what raises the error in the release before the user's, which may not have been mended yet."""
    for package in stack.packages if crash else ():
        given = stack.version_of(package.name)
        if not (given and package.version and Version(given) < Version(package.version)):
            continue
        before = [each for each in store.releases(package.name) if Version(each) < Version(given)]
        with suppress(TooManyScans):
            findings = check_package(store.package(package.name, before[-1]), at) if before else []
            yield from (replace(each, fixed_in=package.version) for each in crash.culprits(findings))


def _families_of(culprit: Finding | None, at: Releases) -> frozenset[str]:
    """Return the families of the model that a finding has made crash, where it tells."""
    if culprit is None or len(culprit.families) > _FAMILIES_OF_ONE_MODEL:
        return frozenset()
    return frozenset(each for each in culprit.families if not at.lacks_family(each))
