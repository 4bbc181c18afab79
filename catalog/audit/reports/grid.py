"""A package's releases against transformers releases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.version import Version

from catalog.audit.checking import as_reported, stretches
from catalog.audit.findings import Finding, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.domain import ranges
from catalog.domain.scan import SourceInfo
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Cell:
    """The counts of one package's findings with one release of transformers."""

    release: str
    declared: bool
    errors: int
    warnings: int
    not_by_default: int = 0
    """The errors and warnings that only an option, other hardware or unused code leads to."""


def columns(index: SymbolIndex, sources: Iterable[SourceInfo] = ()) -> list[str]:
    """Return the last release of each minor version, newest first, and the last that each source declares."""
    releases = index.releases(TRANSFORMERS)
    shown = set({Version(release).release[:2]: release for release in releases}.values())
    for wanted in {source.requires.get(TRANSFORMERS, "") for source in sources}:
        for option in wanted.split(ranges.OR):
            shown.update([each for each in releases if ranges.contains(option, each)][-1:])
    return [release for release in reversed(releases) if release in shown]


def row(package: Package, index: SymbolIndex, releases: Sequence[str]) -> list[Cell]:
    """Return a package's cell for each of these releases of transformers."""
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
