"""A package's releases against transformers releases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from packaging.version import Version

from catalog.audit.checking import stretches
from catalog.audit.findings import Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.domain import ranges
from catalog.domain.scan import SourceInfo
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


def columns(index: SymbolIndex, sources: Iterable[SourceInfo] = ()) -> list[str]:
    """Return the last release of each minor version, newest first, and the last that each source declares."""
    releases = index.releases(TRANSFORMERS)
    shown = set({Version(release).release[:2]: release for release in releases}.values())
    for wanted in {source.requires.get(TRANSFORMERS, "") for source in sources}:
        for option in wanted.split(ranges.OR):
            shown.update([each for each in releases if ranges.contains(option, each)][-1:])
    return [release for release in reversed(releases) if release in shown]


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
