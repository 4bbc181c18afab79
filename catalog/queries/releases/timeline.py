"""What the symbol index says about one name, arranged for its page and for the API."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Any

from catalog.domain.comparisons import comparison_url
from catalog.domain.names import library_of, without_key
from catalog.domain.vocabulary import Upstream
from catalog.upstream.bindings import BindingKind
from catalog.upstream.differences import Difference, span_differences
from catalog.upstream.families import family_of
from catalog.upstream.index import SymbolIndex
from catalog.upstream.status import upstream_status
from catalog.upstream.symbols import Span, Symbol

# A page says how many more there are, and the API gives them all.
SHOWN_PLACES = 12
SHOWN_INHERITORS = 24
OPEN_STAGES = 6
TICKS = 5


class Phase(StrEnum):
    """What a span of releases means for a name."""

    PRESENT = "present"
    CHANGED = "changed"
    ABSENT = "absent"
    UNKNOWN = "unknown"

    @property
    def mark(self) -> str:
        """A shape, so that colour is not the only sign."""
        return {"present": "●", "changed": "Δ", "absent": "✕"}.get(self, "?")


@dataclass(frozen=True, slots=True)
class Stage:
    """A span, with what its first release changed."""

    span: Span
    phase: Phase
    event: str
    differences: list[Difference]
    # Its place and length among the library's releases, in per cent.
    offset: float
    length: float

    @property
    def declaration(self) -> str:
        return f"({self.span.signature})".replace("=", "=…")


@dataclass(frozen=True, slots=True)
class BodyChange:
    """A release in which a function's body differs from that in the release before."""

    release: str
    previous: str
    url: str | None
    # Its place among the library's releases, in per cent.
    offset: float


@dataclass(frozen=True, slots=True)
class NameHistory:
    """An upstream name over all indexed releases of its library."""

    # A registry's item has the history of its registry.
    name: str
    library: str
    releases: list[str]
    stages: list[Stage]
    status: Upstream
    since: str
    # As the newest release that has the name defines it.
    symbol: Symbol
    elsewhere: list[str]
    inheritors: list[str]
    body_changes: tuple[BodyChange, ...] = ()

    @property
    def is_known(self) -> bool:
        """Whether any release has the name, or may have it."""
        return any(stage.phase is not Phase.ABSENT for stage in self.stages)


def name_history(index: SymbolIndex, target: str) -> NameHistory:
    name = without_key(target)
    library = library_of(name)
    releases = index.releases(library)
    upstream, since = upstream_status(index, name)
    symbol = next((found for _, found in index.symbols(name) if found.exists is not False), Symbol(False))
    elsewhere = _elsewhere(index, name, symbol) if upstream is Upstream.REMOVED else []
    # Replacing a class or a registry's item leaves the subclasses as they are.
    is_member = name == target and index.owner(name.rpartition(".")[0]).kind == BindingKind.CLASS
    inheritors = index.inheritors(name) if is_member else []
    inheritors.sort(key=lambda heir: family_of(heir) is not None)
    stages = _stages(index.history(name), releases)
    bodies = tuple(_body_changes(index, name, releases)) if name == target else ()
    return NameHistory(
        name, library, releases, stages, upstream, since, symbol, elsewhere, inheritors, bodies
    )


def _body_changes(index: SymbolIndex, name: str, releases: list[str]) -> Iterator[BodyChange]:
    for before, after in pairwise(index.body_history(name)):
        if before.fingerprint and (body := index.body(name, after.first)):
            url = comparison_url(body.module, before.last, after.first)
            yield BodyChange(after.first, before.last, url, 100 * releases.index(after.first) / len(releases))


def upstream_context(index: SymbolIndex, name: str) -> dict[str, Any]:
    """Return the context of `targets/_upstream.html`."""
    history, member = name_history(index, name), name.rpartition(".")[2]
    return {
        "history": history,
        "history_ticks": _ticks(history.releases),
        "history_recent": history.stages[::-1][:OPEN_STAGES],
        "history_earlier": history.stages[::-1][OPEN_STAGES:],
        "history_places": history.elsewhere[:SHOWN_PLACES],
        "history_inheritors": [
            (f"{heir}.{member}", heir.rpartition(".")[2]) for heir in history.inheritors[:SHOWN_INHERITORS]
        ],
    }


def _ticks(releases: list[str]) -> list[tuple[float, str]]:
    """Return evenly spaced releases between the two ends, each with its place in per cent."""
    count = len(releases)
    places = [count * tick // (TICKS - 1) for tick in range(1, TICKS - 1)] if count >= 2 * TICKS else []
    return [(100 * (place + 0.5) / count, releases[place]) for place in places]


def _stages(spans: list[Span], releases: list[str]) -> list[Stage]:
    stages: list[Stage] = []
    last_seen: Span | None = None
    for span in spans:
        changes = span_differences(last_seen, span) if last_seen else []
        phase, event = _describe(span, stages[-1].span if stages else None, last_seen, bool(changes))
        start, end = (
            100 * at / len(releases) for at in (releases.index(span.first), releases.index(span.last) + 1)
        )
        stages.append(Stage(span, phase, event, changes, start, end - start))
        last_seen = span if span.exists else last_seen
    return stages


def _describe(span: Span, previous: Span | None, last_seen: Span | None, changed: bool) -> tuple[Phase, str]:
    """Return a span's phase, and the words for what its first release did."""
    if span.exists is None:
        return Phase.UNKNOWN, "Unknown"
    if not span.exists:
        return Phase.ABSENT, "Removed" if previous and previous.exists else "Absent"
    if previous is None or previous.exists is None:
        return Phase.PRESENT, "Present"
    if not previous.exists:
        return Phase.PRESENT, "Back again" if last_seen else "Added"
    return (Phase.CHANGED, "Signature changed") if changed else (Phase.PRESENT, "Redefined")


def _elsewhere(index: SymbolIndex, name: str, last_seen: Symbol) -> list[str]:
    """Return where the newest release has a name that is gone from its old place, the nearest first."""
    holder, _, last = name.rpartition(".")
    rest = ""
    was_member = any(found.kind == BindingKind.CLASS for _, found in index.symbols(holder))
    if was_member and not index.owner(holder).exists:
        # The class went as a whole. Every other `forward` in the library says nothing about that.
        last, rest = holder.rpartition(".")[2], f".{last}"
    places = [place + rest for place in index.places_named(last, library_of(name))]
    places += [name.replace(".models.", ".models.deprecated.", 1), last_seen.canonical or name]
    found = {place for place in places if index.lookup(place).exists}
    family, parts = family_of(name), set(name.split("."))
    return sorted(
        found,
        key=lambda place: (family_of(place) not in (None, family), len(set(place.split(".")) - parts), place),
    )
