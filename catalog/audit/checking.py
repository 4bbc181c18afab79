"""Run the checks over a site, a package or a stack."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from catalog.audit.checks import (
    bad_call,
    bad_unpacking,
    changed_body,
    global_change,
    missing_attribute,
    missing_import,
    missing_target,
    no_effect,
    outside_range,
    overlap,
    refused,
    signature,
)
from catalog.audit.execution.hiding import hide_unreached
from catalog.audit.findings import Finding
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases, WatchedReleases
from catalog.audit.sites import Site, UseSite
from catalog.audit.use_sites import METHOD
from catalog.domain.insides import Action, Use
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedImport
from catalog.upstream.index import SymbolIndex

Versions = tuple[tuple[str, str], ...]

_PATCH_CHECKS = (missing_target.check, no_effect.check, signature.check, global_change.check)
# Each has a `check`, and an `is_suspect` that says quickly whether a release could give a finding at all.
_USE_CHECKS = {
    Action.READ: missing_attribute,
    Action.CALL: bad_call,
    Action.UNPACK: bad_unpacking,
    Action.RETURN: bad_unpacking,
}


class Stretch(NamedTuple):
    """Positions in a library's releases over which a site has one finding, or none."""

    positions: range
    finding: Finding | None


def check_site(site: Site, package: Package, at: Releases) -> Finding | None:
    """Return the first finding that a check has for one site, or None."""
    if isinstance(site, ScannedImport):
        return missing_import.check(site, package, at)
    if isinstance(site, UseSite):
        return _check_use(site, package, at)
    if site.idiom == METHOD:
        return signature.check(site, package, at)
    return next(filter(None, (check(site, package, at) for check in _PATCH_CHECKS)), None)


def check_package(package: Package, at: Releases) -> list[Finding]:
    """Return a package's findings when it stands alone, whatever range it declares."""
    return list(_package_findings(package, at.index, versions_for(package, at)))


def versions_for(package: Package, at: Releases) -> Versions:
    """Return the versions that can matter to a package, so that its answers are remembered across stacks."""
    libraries = at.index.libraries()
    names = sorted(name for name in at.versions if name in libraries or name in package.tested_names)
    return tuple((name, at.versions[name]) for name in names)


def remembered_stretches(site: Site, package: Package, at: Releases, library: str) -> list[Stretch]:
    """Return `stretches` from a cache. Advice asks again and again about the few sites with findings."""
    others = tuple(pair for pair in versions_for(package, at) if pair[0] != library)
    known = _known_stretches(package, at.index, library, others)
    if id(site) not in known:
        known[id(site)] = site, list(stretches(site, package, at, library))
    return known[id(site)][1]


@per_package
def _known_stretches(
    package: Package, index: SymbolIndex, library: str, others: Versions
) -> dict[int, tuple[Site, list[Stretch]]]:
    """Return the dict in which `remembered_stretches` keeps its answers for these versions.

    Its keys are the sites' ids, since hashing a patch is slow. Each site is kept too, so that no other gets
    its id.
    """
    return {}


def check_stack(packages: Sequence[Package], at: Releases, installed: Mapping[str, str]) -> list[Finding]:
    """Return the findings of all packages, with their overlaps and undeclared releases.

    `installed` has the indexed libraries' true versions, where `at` may have the nearest indexed ones.
    """
    overlaps = list(overlap.check(packages, at))
    findings = []
    for package in packages:
        own = check_package(package, at) + [each for each in overlaps if each.package == package.name]
        findings += outside_range.check(package, own, installed)
    return findings


def stretches(site: Site, package: Package, at: Releases, library: str) -> Iterator[Stretch]:
    """Yield a site's findings over all releases of one library, oldest first."""
    releases, position = at.index.releases(library), 0
    if isinstance(site, UseSite) and not _may_ever_fail(site, at, library):
        yield Stretch(range(len(releases)), None)
        return
    while position < len(releases):
        watched = WatchedReleases(at, library, releases, position)
        finding = check_site(site, package, watched)
        yield Stretch(range(position, watched.end), finding)
        position = watched.end


def _check_use(site: UseSite, package: Package, at: Releases) -> Finding | None:
    if site.use.action is Action.REFUSE:
        return refused.check(site, package, at)
    if site.use.action is Action.READ and site.use.own_name:
        return missing_import.check_guarded_name(site, package, at)
    finding: Finding | None = _USE_CHECKS[site.use.action].check(site, package, at)
    return finding


def _may_ever_fail(site: UseSite, at: Releases, library: str) -> bool:
    """Whether a use needs a closer look. Nearly all are sound in every release of the library."""
    if site.use.action is Action.REFUSE or library_of(site.route) != library:
        return True
    return _is_ever_suspect(
        at.index, site.use._replace(path="", line=0, route=site.route, conditions=(), ahead_of=None)
    )


@lru_cache(maxsize=50_000)
def _is_ever_suspect(index: SymbolIndex, use: Use) -> bool:
    """Whether any release could give a use a finding.

    It is cached, since the same use recurs in each release of a package, and in other packages.
    """
    is_suspect = _USE_CHECKS[use.action].is_suspect
    return any(is_suspect(use, reached) for _, reached in index.route_history(use.route))


@per_package
def _package_findings(package: Package, index: SymbolIndex, versions: Versions) -> tuple[Finding, ...]:
    at = Releases(index, dict(versions))
    findings = [check_site(site, package, at) for site in package.sites]
    findings += (changed_body.check(patch, package, at) for patch in package.patches if patch.target)
    return as_reported(list(filter(None, findings)), package, at)


def as_reported(findings: Sequence[Finding], package: Package, at: Releases) -> tuple[Finding, ...]:
    """Return the findings of a package's sites, each once, and as a note where another fails first."""
    # A helper that is called from several places gives the same finding for each.
    distinct: dict[object, Finding] = {}
    for each in hide_unreached(findings, package, at):
        other = distinct.get(each.identity, each)
        if (each.by_default, not each.severity_alone) >= (other.by_default, not other.severity_alone):
            distinct[each.identity] = each
    return tuple(distinct.values())
