"""All that evaluation leaves behind."""

from collections import defaultdict
from dataclasses import dataclass, field

from catalog.domain.scan import Unread
from catalog.scanner.outline import Place
from catalog.scanner.values import When
from catalog.scanner.writes import Write


@dataclass(frozen=True, slots=True)
class SeenImport:
    place: Place
    name: str
    function: str | None
    root: Place


@dataclass
class Facts:
    writes: list[Write] = field(default_factory=list)
    imports: dict[SeenImport, list[When]] = field(default_factory=lambda: defaultdict(list))
    unread: set[Unread] = field(default_factory=set)
    callers: dict[Place, list[tuple[Place, When]]] = field(default_factory=lambda: defaultdict(list))
    """Who calls each function or imports each module, and under which conditions."""
    definers: dict[Place, Place] = field(default_factory=dict)
    """The function that each nested function stands in."""
    blind_calls: set[str] = field(default_factory=set)
    """The methods that were called on objects of unknown class."""
    progress: int = 0
    """Counts the writes, and the names and code that were put into tables."""
    settled: set[Place] = field(default_factory=set)
    """The statements whose owner was known on at least one path."""
