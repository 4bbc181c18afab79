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
    not_by_default: int = 0
    """The errors and warnings that only an option, other hardware or unused code leads to."""


def columns(index: SymbolIndex) -> list[str]:
    """The last release of each minor version, newest first."""
    last = {Version(release).release[:2]: release for release in index.releases(TRANSFORMERS)}
    return list(last.values())[::-1]


def row(package: Package, index: SymbolIndex, releases: Sequence[str]) -> list[Cell]:
    at, every = Releases(index, {}), index.releases(TRANSFORMERS)
    found = {
        (every[position], finding.by_default and finding.severity, finding.identity)
        for site in package.sites
        for positions, finding in stretches(site, package, at, TRANSFORMERS)
        if finding and finding.severity is not Severity.NOTE
        for position in positions
    }
    # A line that is reached both by default and otherwise counts once.
    default = {(release, identity) for release, severity, identity in found if severity}
    counts = Counter(each[:2] for each in found if each[1] or (each[0], each[2]) not in default)
    return [
        Cell(
            release,
            package.supports(TRANSFORMERS, release),
            counts[release, Severity.ERROR],
            counts[release, Severity.WARNING],
            counts[release, False],
        )
        for release in releases
    ]
