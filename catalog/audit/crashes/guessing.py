"""Guess the versions behind a traceback. It names none, but often only a few can raise its error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from catalog.audit.advice.other_releases import YANKED
from catalog.audit.checking import stretches
from catalog.audit.crashes.culprits import STATEMENT_LINES
from catalog.audit.crashes.matching import explains, is_about
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site
from catalog.audit.stacks.choosing import is_same_minor
from catalog.audit.stacks.scan_store import ScanStore
from catalog.domain import limits
from catalog.formats.pastes.facts import Mention, ParsedError, Symptom, TracebackFrame
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


class _Guess(NamedTuple):
    """A pair of releases that would raise the error.

    Guesses compare by their fields, the likeliest greatest.
    """

    closeness: int
    is_declared: bool
    newness: int
    release: str
    transformers: str


def guess_versions(
    errors: Sequence[ParsedError],
    frames: Sequence[tuple[str, TracebackFrame]],
    given: Sequence[Mention],
    store: ScanStore,
    index: SymbolIndex,
) -> tuple[Mention, ...]:
    """Return releases of a package and of transformers that would raise the error, where none were given.

    `frames` are those in known packages, each with its package.
    """
    errors = [error for error in errors if error.symptom.is_traceable]
    wanted = {each.name: each for each in given}
    exact = {each.name for each in given if each.version}
    upstream = set(wanted.get(TRANSFORMERS, Mention(TRANSFORMERS)).among(index.releases(TRANSFORMERS)))
    innermost_first = dict.fromkeys([*(name for name, _ in reversed(frames)), *wanted])
    scans_left = limits.OTHER_RELEASES
    for name in innermost_first:
        if not errors or {name, TRANSFORMERS} <= exact:
            continue
        releases = _candidates(wanted.get(name, Mention(name)), store.releases(name))
        releases = releases[-scans_left:] if scans_left else []
        scans_left -= len(releases)
        packages = (store.package(name, release) for release in releases)
        own_frames = [frame for owner, frame in frames if owner == name]
        if best := max(_guesses(packages, errors, own_frames, upstream, index), default=None):
            versions = {name: best.release, TRANSFORMERS: best.transformers}
            return tuple(Mention(each, version) for each, version in versions.items() if each not in exact)
    return ()


def _candidates(mention: Mention, releases: list[str]) -> list[str]:
    """Return the releases that a mention could mean, or else those that stand in for its version."""
    near = [each for each in releases if mention.version and is_same_minor(mention.version, each)]
    return mention.among(releases) or near


def _guesses(
    packages: Iterable[Package],
    errors: Sequence[ParsedError],
    frames: Sequence[TracebackFrame],
    upstream: set[str],
    index: SymbolIndex,
) -> Iterator[_Guess]:
    """Yield a guess for each site that can raise one of the errors.

    `packages` are the releases of one package, oldest first.
    """
    # A missing name raises at the line that uses it, so that file is in the traceback.
    needs_frame = bool(frames) and all(error.symptom is Symptom.MISSING for error in errors)
    for newness, package in enumerate(packages):
        for site, failing in _failures(package, errors, upstream, index):
            closeness = _closeness(site, frames)
            if closeness or not needs_frame:
                is_declared = package.supports(TRANSFORMERS, failing)
                yield _Guess(closeness, is_declared, newness, package.version or "", failing)


def _failures(
    package: Package, errors: Sequence[ParsedError], upstream: set[str], index: SymbolIndex
) -> Iterator[tuple[Site, str]]:
    """Yield each site that can raise one of the errors, and the release that last began to fail."""
    releases = index.releases(TRANSFORMERS)
    for site in package.sites:
        if own := [error for error in errors if is_about(error, site)]:
            failing = [
                position
                for positions, finding in stretches(site, package, Releases(index, {}), TRANSFORMERS)
                if finding and any(explains(finding, error) for error in own)
                for position in positions
                if releases[position] in upstream
            ]
            if failing:
                start = max(position for position in failing if position - 1 not in failing)
                run = [releases[position] for position in failing if position >= start]
                yield site, next((release for release in run if release not in YANKED), run[0])


def _closeness(site: Site, frames: Sequence[TracebackFrame]) -> int:
    """Return one point each for a frame in the site's file, in its statement, and at its line."""
    in_file = [frame for frame in frames if f"/{frame.path}".endswith(f"/{site.path}")]
    offsets = [site.line - frame.line for frame in in_file if frame.line]
    return bool(in_file) + any(0 <= each <= STATEMENT_LINES for each in offsets) + (0 in offsets)
