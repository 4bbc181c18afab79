"""Ways out: other releases of the upstream library, and later releases of the package."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain

from packaging.version import Version

from catalog.audit.checking import check_package, check_site, stretches
from catalog.audit.circumstances import can_run
from catalog.audit.findings import WITHOUT_WAY_OUT, Finding, FindingKind
from catalog.audit.focus import Focus
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site, UseSite, name_of
from catalog.audit.stack import Shelf
from catalog.domain.insides import Action
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

# They are indexed, since people have them, but nobody should be sent to them.
YANKED = frozenset({"4.46.0", "4.52.0", "4.57.0", "5.10.0"})
_MISSING = (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET, FindingKind.NO_EFFECT)


@dataclass(frozen=True, slots=True)
class Best:
    release: str
    errors: int


def best_release(packages: Sequence[Package], at: Releases, focus: Focus) -> Best | None:
    """Of the transformers releases that every package declares: the nearest with the fewest errors.

    The errors found so far give a lower bound for every release, so only a few are checked in full.
    """
    releases = at.index.releases(TRANSFORMERS)
    here = releases.index(at.versions[TRANSFORMERS])
    usable = {position for position, release in enumerate(releases) if release not in YANKED} | {here}
    usable.intersection_update(*(_declared(package, at.index, TRANSFORMERS) for package in packages))
    bounds = dict.fromkeys(usable - _lacking(at.index, focus.family), 0)
    seen: set[tuple[Package, Site]] = set()
    while bounds:
        nearest = min(bounds, key=lambda position: (bounds[position], abs(position - here), -position))
        errors = set(_errors(packages, at.moved(TRANSFORMERS, releases[nearest]), focus))
        if errors <= seen:
            return Best(releases[nearest], len(errors))
        for package, site in errors - seen:
            for positions, finding in stretches(site, package, at, TRANSFORMERS):
                for position in bounds.keys() & positions if _counts(finding, focus) else ():
                    bounds[position] += 1
        seen |= errors
    return None


def with_ways_out(findings: list[Finding], package: Package, at: Releases, shelf: Shelf) -> list[Finding]:
    """Add to each of a package's findings where it does not occur."""
    own = Version(package.version) if package.version else None
    later = [each for each in shelf.releases(package.name) if own and Version(each) > own]
    load = cache(lambda release: shelf.package(package.name, release))
    advised = []
    for finding in findings:
        if finding.kind not in WITHOUT_WAY_OUT:
            # What the newest release still has is not fixed, and that spares reading all the others.
            candidates = later if later and not _has(load(later[-1]), finding, at) else ()
            fixed = next((each for each in candidates if not _has(load(each), finding, at)), None)
            finding = replace(finding, absent_in=_absent_in(finding, package, at), fixed_in=fixed)
        advised.append(finding)
    return advised


def _counts(finding: Finding | None, focus: Focus) -> bool:
    is_error = finding and finding.is_error and finding.by_default
    return bool(finding and is_error and finding.library == TRANSFORMERS and focus.covers(finding))


def _errors(packages: Sequence[Package], at: Releases, focus: Focus) -> Iterator[tuple[Package, Site]]:
    for package in packages:
        for finding in check_package(package, at):
            if finding.site and _counts(finding.alone, focus):
                yield package, finding.site


def _absent_in(finding: Finding, package: Package, at: Releases) -> tuple[tuple[str, str], ...]:
    """A release that lacks the whole family, or that the package does not declare, is no way out."""
    if finding.kind is FindingKind.GLOBAL:
        return ()
    library, releases = finding.library, at.index.releases(finding.library)
    clear = _declared(package, at.index, library)
    if finding.site:
        quiet = (
            positions
            for positions, found in stretches(finding.site, package, at, library)
            if not found and _is_told(finding.site, at.moved(library, releases[positions[0]]))
        )
        clear = clear.intersection(chain.from_iterable(quiet))
        if library == TRANSFORMERS:
            clear -= _lacking(at.index, at.index.family_behind(name_of(finding.site)))
    firsts = (releases[position] for position in sorted(clear) if position - 1 not in clear)
    lasts = (releases[position] for position in sorted(clear) if position + 1 not in clear)
    return tuple(zip(firsts, lasts, strict=True))


def _is_told(site: Site, at: Releases) -> bool:
    """Whether a line that has no finding is known to be sound, and not merely beyond the index."""
    if not isinstance(site, UseSite) or site.use.action is Action.REFUSE or not can_run(site, at):
        return True
    reached = at.follow(site.route)
    if site.use.action is Action.READ:
        return bool(reached.attribute.exists)
    return reached.callee is not None and (site.use.action is Action.CALL or None not in reached.shapes)


@per_package
def _declared(package: Package, index: SymbolIndex, library: str) -> frozenset[int]:
    """The positions of the releases that a package supports."""
    releases = enumerate(index.releases(library))
    return frozenset(position for position, release in releases if package.supports(library, release))


@lru_cache(maxsize=1000)
def _lacking(index: SymbolIndex, family: str | None) -> frozenset[int]:
    """The positions of the releases of transformers that lack a family."""
    stacks = (Releases(index, {TRANSFORMERS: release}) for release in index.releases(TRANSFORMERS))
    return frozenset(position for position, at in enumerate(stacks) if at.lacks_family(family))


def _has(package: Package, finding: Finding, at: Releases) -> bool:
    """Whether another release of the package has the same finding, on whatever line."""
    if finding.site is None:
        return not package.supports(finding.library, at.versions[finding.library])
    kinds = _MISSING if finding.kind in _MISSING else (finding.kind,)
    again = (check_site(site, package, at) for site in package.sites_like(finding.site))
    return any(each and each.kind in kinds for each in again)
