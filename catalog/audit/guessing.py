"""A traceback names no versions, but often only a few of them can raise its error."""

from collections.abc import Iterator, Sequence

from catalog.audit.advice import YANKED
from catalog.audit.checking import stretches
from catalog.audit.clues import explains, is_about
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site
from catalog.audit.stack import Shelf
from catalog.formats.pastes.facts import Clue, Frame, Mention, Symptom
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

# An import of many names spans lines, and Python reports the first.
_STATEMENT_LINES = 3


def guess_versions(
    clues: Sequence[Clue],
    frames: Sequence[tuple[str, Frame]],
    given: Sequence[Mention],
    shelf: Shelf,
    index: SymbolIndex,
) -> tuple[Mention, ...]:
    """For a package and transformers, where they were not given: releases that would raise the error.

    `frames` are those in known packages. The release whose line fits the traceback's wins, then one that
    declares the failing transformers, then the newest.
    """
    errors = [clue for clue in clues if clue.symptom.is_traceable]
    wanted = {each.name: each for each in given}
    exact = {each.name for each in given if each.version}
    upstream = set(wanted.get(TRANSFORMERS, Mention(TRANSFORMERS)).among(index.releases(TRANSFORMERS)))
    suspects = dict.fromkeys([*(name for name, _ in reversed(frames)), *wanted]) if errors else ()
    for name in (name for name in suspects if not {name, TRANSFORMERS} <= exact):
        own_frames = [frame for owner, frame in frames if owner == name]
        # A missing name raises at the line that uses it, so that file is in the traceback.
        least = bool(own_frames) and all(clue.symptom is Symptom.MISSING for clue in errors)
        candidates = [
            (closeness, shelf.package(name, release).supports(TRANSFORMERS, failing), order, release, failing)
            for order, release in enumerate(wanted.get(name, Mention(name)).among(shelf.releases(name)))
            for site, failing in _failures(shelf.package(name, release), errors, upstream, index)
            if (closeness := _closeness(site, own_frames)) >= least
        ]
        if candidates:
            *_, release, failing = max(candidates)
            versions = {name: release, TRANSFORMERS: failing}
            return tuple(Mention(each, version) for each, version in versions.items() if each not in exact)
    return ()


def _failures(
    package: Package, clues: Sequence[Clue], upstream: set[str], index: SymbolIndex
) -> Iterator[tuple[Site, str]]:
    """Each site that can raise one of the errors, and the release that last began to fail."""
    releases = index.releases(TRANSFORMERS)
    for site in package.sites:
        if own := [clue for clue in clues if is_about(clue, site)]:
            failing = [
                position
                for positions, finding in stretches(site, package, Releases(index, {}), TRANSFORMERS)
                if finding and any(explains(finding, clue) for clue in own)
                for position in positions
                if releases[position] in upstream
            ]
            if failing:
                start = max(position for position in failing if position - 1 not in failing)
                run = [releases[position] for position in failing if position >= start]
                yield site, next((release for release in run if release not in YANKED), run[0])


def _closeness(site: Site, frames: Sequence[Frame]) -> int:
    in_file = [frame for frame in frames if f"/{frame.path}".endswith(f"/{site.path}")]
    offsets = [site.line - frame.line for frame in in_file if frame.line]
    return bool(in_file) + any(0 <= each <= _STATEMENT_LINES for each in offsets) + (0 in offsets)
