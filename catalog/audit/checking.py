"""Run the checks over a site, a package or a stack."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from catalog.audit.checks import (
    global_change,
    missing_import,
    missing_target,
    no_effect,
    outside_range,
    overlap,
    signature,
)
from catalog.audit.findings import Finding
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases, Watched
from catalog.audit.sites import Site
from catalog.domain.scan import ScannedImport
from catalog.upstream.index import SymbolIndex

_PATCH_CHECKS = (missing_target.check, no_effect.check, signature.check, global_change.check)


class Stretch(NamedTuple):
    """Positions in a library's releases over which a site has one finding, or none."""

    positions: range
    finding: Finding | None


def check_site(site: Site, package: Package, at: Releases) -> Finding | None:
    if isinstance(site, ScannedImport):
        return missing_import.check(site, package, at)
    return next(filter(None, (check(site, package, at) for check in _PATCH_CHECKS)), None)


def check_package(package: Package, at: Releases) -> list[Finding]:
    """Its findings when it stands alone, whatever range it declares."""
    return list(_package_findings(package, at.index, tuple(sorted(at.versions.items()))))


def check_stack(packages: Sequence[Package], at: Releases, installed: Mapping[str, str]) -> list[Finding]:
    """`installed` has the indexed libraries' true versions, where `at` may have the nearest indexed ones."""
    overlaps = list(overlap.check(packages, at))
    findings = []
    for package in packages:
        own = check_package(package, at) + [each for each in overlaps if each.package == package.name]
        findings += outside_range.check(package, own, installed)
    return findings


def stretches(site: Site, package: Package, at: Releases, library: str) -> Iterator[Stretch]:
    """A site's findings over all releases of one library, oldest first."""
    releases, position = at.index.releases(library), 0
    while position < len(releases):
        watched = Watched(at, library, releases, position)
        finding = check_site(site, package, watched)
        yield Stretch(range(position, watched.end), finding)
        position = watched.end


@per_package
def _package_findings(
    package: Package, index: SymbolIndex, versions: tuple[tuple[str, str], ...]
) -> tuple[Finding, ...]:
    at = Releases(index, dict(versions))
    findings = filter(None, (check_site(site, package, at) for site in package.sites))
    # A helper that is called from several places gives the same finding for each.
    return tuple({(each.kind, each.target, each.path, each.line): each for each in findings}.values())
