"""A package's releases against transformers releases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from catalog.audit.checking import as_reported, stretches
from catalog.audit.findings import Finding, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Cell:
    release: str
    declared: bool
    errors: int
    warnings: int
    not_by_default: int = 0
    """The errors and warnings that only an option, other hardware or unused code leads to."""


def columns(index: SymbolIndex) -> list[str]:
    """The last release of each minor version, newest first."""
    last = {Version(release).release[:2]: release for release in index.releases(TRANSFORMERS)}
    return list(last.values())[::-1]


def row(package: Package, index: SymbolIndex, releases: Sequence[str]) -> list[Cell]:
    positions = {release: index.position(TRANSFORMERS, release) for release in releases}
    found: dict[str, list[Finding]] = {release: [] for release in releases}
    for site in package.sites:
        for stretch, finding in stretches(site, package, Releases(index, {}), TRANSFORMERS):
            if finding and finding.severity is not Severity.NOTE:
                for release in (each for each in found if positions[each] in stretch):
                    found[release].append(finding)
    return [_cell(package, index, release, found[release]) for release in releases]


def _cell(package: Package, index: SymbolIndex, release: str, findings: list[Finding]) -> Cell:
    reported = as_reported(findings, package, Releases(index, {TRANSFORMERS: release}))
    alarms = [each for each in reported if each.severity is not Severity.NOTE]
    counts = Counter(each.severity for each in alarms if each.by_default)
    return Cell(
        release,
        package.supports(TRANSFORMERS, release),
        counts[Severity.ERROR],
        counts[Severity.WARNING],
        len(alarms) - counts.total(),
    )
