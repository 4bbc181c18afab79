"""What the symbol index says about one name, arranged for its page and for the API."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from catalog.domain.vocabulary import Upstream
from catalog.upstream.bindings import Kind
from catalog.upstream.database import library_of
from catalog.upstream.differences import Difference, differences
from catalog.upstream.families import family_of
from catalog.upstream.index import Span, Symbol, SymbolIndex
from catalog.upstream.standing import indexed_name, standing

# A page says how many more there are, and the API gives them all.
SHOWN_PLACES = 12
SHOWN_INHERITORS = 36


class Phase(StrEnum):
    PRESENT = "present"
    CHANGED = "changed"
    ABSENT = "absent"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Stage:
    """A span, with what its first release changed."""

    span: Span
    phase: Phase
    event: str
    differences: list[Difference]
    # Its place and length, in releases.
    offset: int
    length: int


@dataclass(frozen=True, slots=True)
class NameHistory:
    # A registry's item has the history of its registry.
    name: str
    library: str
    releases: list[str]
    stages: list[Stage]
    standing: Upstream
    since: str
    # As the newest release that has the name defines it.
    symbol: Symbol
    elsewhere: list[str]
    inheritors: list[str]

    @property
    def is_known(self) -> bool:
        """Whether any release has the name, or may have it."""
        return any(stage.phase is not Phase.ABSENT for stage in self.stages)

    @property
    def defined_at(self) -> str | None:
        return self.symbol.canonical if self.symbol.canonical != self.name else None


def name_history(index: SymbolIndex, target: str) -> NameHistory:
    name = indexed_name(target)
    library = library_of(name)
    releases = index.releases(library)
    upstream, since = standing(index, name)
    symbol = next((found for _, found in index.symbols(name) if found.exists is not False), Symbol(False))
    elsewhere = _elsewhere(index, name) if upstream is Upstream.REMOVED else []
    # Replacing a class or a registry's item leaves the subclasses as they are.
    is_member = name == target and index.owner(name.rpartition(".")[0]).kind == Kind.CLASS
    inheritors = index.inheritors(name) if is_member else []
    inheritors.sort(key=lambda heir: family_of(heir) is not None)
    stages = _stages(index.history(name), releases)
    return NameHistory(name, library, releases, stages, upstream, since, symbol, elsewhere, inheritors)


def upstream_context(index: SymbolIndex, name: str) -> dict[str, Any]:
    """The context of `targets/_upstream.html`."""
    history = name_history(index, name)
    return {
        "history": history,
        "history_places": history.elsewhere[:SHOWN_PLACES],
        "history_inheritors": history.inheritors[:SHOWN_INHERITORS],
    }


def _stages(spans: list[Span], releases: list[str]) -> list[Stage]:
    stages: list[Stage] = []
    last_seen: Span | None = None
    for span in spans:
        changes = differences(last_seen.signature if last_seen else None, span.signature)
        phase, event = _describe(span, stages[-1].span if stages else None, last_seen, bool(changes))
        offset = releases.index(span.first)
        stages.append(Stage(span, phase, event, changes, offset, releases.index(span.last) - offset + 1))
        last_seen = span if span.exists else last_seen
    return stages


def _describe(span: Span, previous: Span | None, last_seen: Span | None, changed: bool) -> tuple[Phase, str]:
    if span.exists is None:
        return Phase.UNKNOWN, "Unknown"
    if not span.exists:
        return Phase.ABSENT, "Removed" if previous and previous.exists else "Absent"
    if previous is None or previous.exists is None:
        return Phase.PRESENT, "Present"
    if not previous.exists:
        return Phase.PRESENT, "Back again" if last_seen else "Added"
    return (Phase.CHANGED, "Signature changed") if changed else (Phase.PRESENT, "Redefined")


def _elsewhere(index: SymbolIndex, name: str) -> list[str]:
    """Where the newest release has a name that is gone from its old place, the nearest first."""
    holder, _, last = name.rpartition(".")
    rest = ""
    was_member = any(found.kind == Kind.CLASS for _, found in index.symbols(holder))
    if was_member and not index.owner(holder).exists:
        # The class went as a whole. Every other `forward` in the library says nothing about that.
        last, rest = holder.rpartition(".")[2], f".{last}"
    places = [place + rest for place in index.places_named(last, library_of(name))]
    places.append(name.replace(".models.", ".models.deprecated.", 1))
    found = {place for place in places if index.lookup(place).exists}
    family, parts = family_of(name), set(name.split("."))
    return sorted(
        found,
        key=lambda place: (family_of(place) not in (None, family), len(set(place.split(".")) - parts), place),
    )
