"""Where a finding does not arise: other releases of the upstream library, and later ones of the package."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain

from packaging.version import Version

from catalog.audit.checking import check_package, check_site, remembered_stretches
from catalog.audit.execution.circumstances import can_run
from catalog.audit.findings import WITHOUT_WAY_OUT, Finding, FindingKind, Severity
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site, UseSite, name_of
from catalog.audit.stacks.focus import Focus
from catalog.audit.stacks.scan_store import ScanStore, TooManyScans, source_of
from catalog.domain import ranges
from catalog.domain.insides import Action
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

# They are indexed, since people have them, but nobody should be sent to them.
YANKED = frozenset({"4.46.0", "4.52.0", "4.57.0", "5.10.0"})
_FULL_CHECKS = 6
_MISSING = (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET, FindingKind.NO_EFFECT)


@dataclass(frozen=True, slots=True)
class BestRelease:
    """A release of a library, and how many errors the stack has with it."""

    release: str
    errors: int


def best_release(
    packages: Sequence[Package], at: Releases, focus: Focus, families: Collection[str] = ()
) -> BestRelease | None:
    """Return the nearest release of transformers with the fewest errors that every package declares.

    It has the family in focus, and these other `families`.
    """
    usable = [
        release
        for release in with_families(at.index, [focus.family, *families])
        if release not in YANKED or release == at.versions[TRANSFORMERS]
        if all(package.supports(TRANSFORMERS, release) for package in packages)
    ]
    return nearest_release(packages, at, TRANSFORMERS, usable, lambda each: each.stops and focus.covers(each))


def nearest_release(
    packages: Sequence[Package],
    at: Releases,
    library: str,
    usable: Iterable[str],
    counts: Callable[[Finding], bool],
    check: Callable[[Package, Releases], list[Finding]] = check_package,
) -> BestRelease | None:
    """Return the nearest of a library's `usable` releases with the fewest findings that count.

    The findings so far give a lower bound for every release, so only a few are checked in full. If those
    do not settle it, the best of them is returned.
    """
    releases = at.index.releases(library)
    here = bisect_left(releases, Version(at.versions[library]), key=Version)
    least_errors = dict.fromkeys(map(releases.index, usable), 0)
    seen: set[tuple[Package, Site]] = set()

    def is_counted(finding: Finding | None) -> bool:
        return bool(finding and finding.library == library and counts(finding))

    tried: list[BestRelease] = []
    while least_errors and len(tried) < _FULL_CHECKS:
        nearest = min(
            least_errors, key=lambda position: (least_errors[position], abs(position - here), -position)
        )
        there = at.moved(library, releases[nearest])
        found = ((package, each.alone) for package in packages for each in check(package, there))
        errors = {(package, each.site) for package, each in found if each.site and is_counted(each)}
        tried.append(BestRelease(releases[nearest], len(errors)))
        if errors <= seen:
            return tried[-1]
        for package, site in errors - seen:
            for positions, finding in remembered_stretches(site, package, at, library):
                for position in least_errors.keys() & positions if is_counted(finding) else ():
                    least_errors[position] += 1
        seen |= errors
    return min(tried, key=lambda each: each.errors, default=None)


def with_families(index: SymbolIndex, families: Iterable[str | None]) -> list[str]:
    """Return the releases of transformers that lack none of these families."""
    lacking = frozenset().union(*(_positions_lacking(index, family) for family in families))
    return [
        release for position, release in enumerate(index.releases(TRANSFORMERS)) if position not in lacking
    ]


def with_ways_out(findings: list[Finding], package: Package, at: Releases, store: ScanStore) -> list[Finding]:
    """Return the findings, each with the releases that do not have it. A note gets no `fixed_in`."""
    advised = []
    for finding in findings:
        if finding.kind not in WITHOUT_WAY_OUT:
            alone = finding.alone
            fixed = None if alone.severity is Severity.NOTE else mended_in(alone, package, at, store)
            finding = replace(finding, absent_in=_absent_in(finding, package, at), fixed_in=fixed)
        advised.append(finding)
    return advised


def mended_in(finding: Finding, package: Package, at: Releases, store: ScanStore) -> str | None:
    """Return the later release of the package with which a finding goes, unless the newest has it.

    Reading a release is slow, so this bisects. A finding that went, came back and went again has two answers.
    """
    releases = store.releases(package.name)
    later = [each for each in releases if package.version and Version(each) > Version(package.version)]
    if finding.site is None:
        version = at.versions[finding.library]
        declared = ((each, source_of(store, package.name, each).requires) for each in later)
        return next(
            (
                later_release
                for later_release, wanted in declared
                if ranges.contains(wanted.get(finding.library, ""), version)
            ),
            None,
        )

    def is_gone(release: str) -> bool:
        return not has_too(store.package(package.name, release), finding, at)

    with suppress(TooManyScans):
        if later and is_gone(later[-1]):
            return later[bisect_left(later, True, hi=len(later) - 1, key=is_gone)]
    return None


def has_too(package: Package, finding: Finding, at: Releases) -> bool:
    """Whether another release of the package has the same finding, on whatever line."""
    kinds = _MISSING if finding.kind in _MISSING else (finding.kind,)
    again = (
        (check_site(site, package, at) for site in package.sites_like(finding.site)) if finding.site else ()
    )
    return any(each and each.kind in kinds and each.severity.rank <= finding.severity.rank for each in again)


def began_with(finding: Finding, package: Package, at: Releases) -> str | None:
    """Return the release of its library from which on a finding arises. None if the oldest has it too."""
    here = at.index.position(finding.library, at.versions.get(finding.library))
    if finding.site is None or here is None:
        return None
    found = remembered_stretches(finding.site, package, at, finding.library)
    ends = [
        positions.stop
        for positions, each in found
        if positions.stop <= here and not _is_same_fault(each, finding)
    ]
    return at.index.releases(finding.library)[ends[-1]] if ends else None


def _is_same_fault(other: Finding | None, finding: Finding) -> bool:
    """Whether `other` is of the finding's kind and is about the same name."""
    return other is not None and other.kind is finding.kind and finding.name in (other.name, *other.names)


def _absent_in(finding: Finding, package: Package, at: Releases) -> tuple[tuple[str, str], ...]:
    """Return the first and last of each run of the library's releases that do not have a finding.

    A release that lacks the whole family, or that the package does not declare, is no way out.
    """
    if finding.kind is FindingKind.GLOBAL:
        return ()
    library, releases = finding.library, at.index.releases(finding.library)
    clear = _declared_positions(package, at.index, library)
    if finding.site:
        quiet = (
            positions
            for positions, found in remembered_stretches(finding.site, package, at, library)
            if not found and _is_known_to_be_sound(finding.site, at.moved(library, releases[positions[0]]))
        )
        clear = clear.intersection(chain.from_iterable(quiet))
        if library == TRANSFORMERS:
            clear -= _positions_lacking(at.index, at.index.family_behind(name_of(finding.site)))
    firsts = (releases[position] for position in sorted(clear) if position - 1 not in clear)
    lasts = (releases[position] for position in sorted(clear) if position + 1 not in clear)
    return tuple(zip(firsts, lasts, strict=True))


def _is_known_to_be_sound(site: Site, at: Releases) -> bool:
    """Whether a line that has no finding is known to be sound, and not merely beyond the index."""
    if not isinstance(site, UseSite) or site.use.action is Action.REFUSE or not can_run(site, at):
        return True
    reached = at.follow(site.route)
    if site.use.action is Action.READ:
        return bool(reached.attribute.exists)
    return reached.callee is not None and (site.use.action is Action.CALL or None not in reached.shapes)


@per_package
def _declared_positions(package: Package, index: SymbolIndex, library: str) -> frozenset[int]:
    """Return the positions of the releases that a package supports."""
    releases = enumerate(index.releases(library))
    return frozenset(position for position, release in releases if package.supports(library, release))


@lru_cache(maxsize=1000)
def _positions_lacking(index: SymbolIndex, family: str | None) -> frozenset[int]:
    """Return the positions of the releases of transformers that lack a family."""
    stacks = (Releases(index, {TRANSFORMERS: release}) for release in index.releases(TRANSFORMERS))
    return frozenset(position for position, at in enumerate(stacks) if at.lacks_family(family))
