"""The indexed release that stands for a version, a range, or a name alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from packaging.version import Version

from catalog.formats.pastes.facts import Mention


class ChosenRelease(NamedTuple):
    """The indexed release that stands for what a user named."""

    release: str
    remark: str = ""
    """What was assumed. Empty if the release is the very one that was named."""


def choose(mention: Mention, releases: list[str], suits: Callable[[str], bool]) -> ChosenRelease:
    """Return the indexed release for a mention.

    Within a range, a release that `suits` the rest of the stack beats a newer one.
    """
    if mention.version:
        return _nearest(mention, _published(mention.version, releases), releases)
    allowed, newest = mention.among(releases), releases[-1]
    if not allowed:
        return ChosenRelease(
            newest, f"No indexed release meets {mention}, so the newest, {newest}, was assumed."
        )
    if mention.assumed in allowed:
        release = mention.assumed
    else:
        release = next(filter(suits, reversed(allowed)), allowed[-1])
    within = " in it" if mention.specifier else ""
    why = f", the newest indexed release{within}" if release == allowed[-1] else ", which suits the rest"
    return ChosenRelease(release, f"{_vagueness(mention)}: assumed {release}{why}.")


def stand_in(mention: Mention, releases: list[str], suits: Callable[[str], bool]) -> ChosenRelease | None:
    """Return what `choose` does, or None if no release is of the same minor version or in the range."""
    if mention.version:
        is_near = any(is_same_minor(mention.version, each) for each in releases)
    else:
        is_near = bool(mention.among(releases))
    return choose(mention, releases, suits) if is_near else None


def is_same_minor(version: str, release: str) -> bool:
    return (*Version(version).release, 0)[:2] == (*Version(release).release, 0)[:2]


def _vagueness(mention: Mention) -> str:
    """Return the clause on why a mention names no exact release."""
    if mention.direct:
        return f"{mention.name} comes from a URL or a folder"
    return f"{mention} is a range" if mention.specifier else f"No version of {mention.name} was given"


def _published(version: str, releases: list[str]) -> Version:
    """Return `2.7.1` for a build of it such as `2.7.1+cu126`, unless that very build is indexed."""
    return Version(version if version in releases else Version(version).public)


def _nearest(mention: Mention, wanted: Version, releases: list[str]) -> ChosenRelease:
    """Return the release itself, or else its nearest neighbour, one of the same minor version first."""
    below = next((each for each in reversed(releases) if Version(each) <= wanted), None)
    above = next((each for each in releases if Version(each) > wanted), None)
    if below and Version(below) == wanted:
        return ChosenRelease(
            below, f"{_vagueness(mention)}, and may differ from {below}." if mention.direct else ""
        )
    neighbours = list(filter(None, (below, above)))
    neighbours = [each for each in neighbours if is_same_minor(str(wanted), each)] or neighbours
    release = min(neighbours, key=partial(_distance, wanted))
    status = "is no release" if wanted.is_devrelease else "is not indexed"
    between = f" It lies between {below} and {above}." if below and above else ""
    remark = f"{mention.name} {wanted} {status}, so the nearest indexed release, {release}, was used."
    return ChosenRelease(release, remark + between)


def _distance(wanted: Version, release: str) -> list[int]:
    """Return how far apart two versions are in their major and their minor number.

    Two patch releases tie, so the earlier wins, as it comes first.
    """
    pairs = zip(wanted.release[:2], Version(release).release, strict=False)
    return [abs(ours - theirs) for ours, theirs in pairs]
