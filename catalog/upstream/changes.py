"""What became of an upstream name from one release to another.

The release pages, the change log, `impact` and `audit --since` all answer from `change_of`.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from catalog.domain.names import library_of, without_key
from catalog.upstream.differences import Difference, span_differences
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import BodySpan, Span

# Answers follow from the index alone, so they outlast every edit of the catalog.
_REMEMBERED = 10_000
AnySpan = TypeVar("AnySpan", Span, BodySpan)


class NameChangeKind(StrEnum):
    """The ways in which a name can change, the gravest first."""

    REMOVED = "removed"
    SIGNATURE = "signature"
    BODY = "body"


class Step(NamedTuple):
    """The differences in a function's parameters that one release made."""

    release: str
    differences: list[Difference]


class NameChange(NamedTuple):
    """The gravest change to one name between two releases."""

    change: NameChangeKind
    release: str
    """The release on the way that last changed it. Going back, the last one before that change."""
    differences: list[Difference]
    steps: list[Step]
    """The same differences, by the release on the way that made each."""


@lru_cache(maxsize=_REMEMBERED)
def change_of(index: SymbolIndex, name: str, old: str, new: str) -> NameChange | None:
    """Return the gravest change to a name between two indexed releases, in either direction."""
    name = without_key(name)
    way = _on_the_way(index, name, index.history(name), old, new)
    (_, before), (release, after) = way[0], way[-1]
    if before.exists and after.exists is False:
        return NameChange(NameChangeKind.REMOVED, release, [], [])
    if changed := span_differences(before, after):
        steps = _dated(changed, way)
        return NameChange(NameChangeKind.SIGNATURE, steps[-1].release, changed, steps)
    if rewritten := body_changed_in(index, name, old, new):
        return NameChange(NameChangeKind.BODY, rewritten, [], [])
    return None


def body_changed_in(index: SymbolIndex, name: str, old: str, new: str) -> str | None:
    """Return the release on the way that gave a function its body in `new`, if `old` has another."""
    way = _on_the_way(index, name, _body_history(index, name), old, new)
    before, after = (way[at][1].fingerprint if way else None for at in (0, -1))
    return way[-1][0] if before and after and before != after else None


def is_unknown(index: SymbolIndex, name: str, *releases: str) -> bool:
    """Whether the index cannot tell if one of these releases has the name."""
    return any(index.lookup(without_key(name), release).exists is None for release in releases)


@lru_cache(maxsize=_REMEMBERED)
def turning_points(index: SymbolIndex, name: str) -> set[str]:
    """Return the releases in which `change_of` may find a change from the release before."""
    name = without_key(name)
    bodies = _body_history(index, name)
    return {span.first for span in index.history(name)[1:]} | {span.first for span in bodies[1:]}


@lru_cache(maxsize=_REMEMBERED)
def _body_history(index: SymbolIndex, name: str) -> list[BodySpan]:
    is_function = any(span.signature for span in index.history(name))
    return index.body_history(name) if is_function else []


def _on_the_way(
    index: SymbolIndex, name: str, spans: Sequence[AnySpan], old: str, new: str
) -> list[tuple[str, AnySpan]]:
    """Return the spans from one release to another, each with the release at which the way enters it."""

    def position(release: str) -> int:
        return index.position(library_of(name), release) or 0

    start, end = (
        bisect_right(spans, position(release), key=lambda span: position(span.first)) - 1
        for release in (old, new)
    )
    if start <= end:
        return [(span.first, span) for span in spans[start : end + 1]]
    return [(span.last, span) for span in reversed(spans[end : start + 1])]


def _dated(changed: list[Difference], way: list[tuple[str, Span]]) -> list[Step]:
    """Return the differences by release, each parameter's under the last release that made it."""
    known = [(release, span) for release, span in way if span.signature]
    made: dict[tuple[str, str], str] = {}
    touched: dict[str, str] = {}
    for (_, before), (release, after) in pairwise(known):
        for what, parameters in span_differences(before, after):
            made |= {(what, parameter): release for parameter in parameters}
            touched |= dict.fromkeys(parameters, release)
    dated: dict[str, dict[str, list[str]]] = {release: defaultdict(list) for release, _ in known}
    for what, parameters in changed:
        for parameter in parameters:
            # Two steps may add up to a third kind of difference: added as required, then made optional.
            release = made.get((what, parameter)) or touched.get(parameter, known[-1][0])
            dated[release][what].append(parameter)
    return [
        Step(release, [Difference(what, tuple(parameters)) for what, parameters in groups.items()])
        for release, groups in dated.items()
        if groups
    ]
