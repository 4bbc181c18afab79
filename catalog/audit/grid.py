"""A package's releases against transformers releases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import Version

from catalog.audit.checking import stretches
from catalog.audit.findings import Severity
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


def columns(index: SymbolIndex) -> list[str]:
    """The last release of each minor version, newest first."""
    last = {Version(release).release[:2]: release for release in index.releases(TRANSFORMERS)}
    return list(last.values())[::-1]


def row(package: Package, index: SymbolIndex, releases: Sequence[str]) -> list[Cell]:
    at, every = Releases(index, {}), index.releases(TRANSFORMERS)
    found = {
        (every[position], finding.severity, finding.kind, finding.target, site.path, site.line)
        for site in package.sites
        for positions, finding in stretches(site, package, at, TRANSFORMERS)
        if finding and finding.severity is not Severity.NOTE
        for position in positions
    }
    counts = Counter(each[:2] for each in found)
    return [
        Cell(
            release,
            package.supports(TRANSFORMERS, release),
            counts[release, Severity.ERROR],
            counts[release, Severity.WARNING],
        )
        for release in releases
    ]
