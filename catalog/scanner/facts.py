"""All that evaluation leaves behind."""

from collections import defaultdict
from dataclasses import dataclass, field

from catalog.domain.conditions import Condition
from catalog.domain.scan import Unread
from catalog.scanner.frames import Mention, Names
from catalog.scanner.outline import Place
from catalog.scanner.values import Class, Function, Value, When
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
    definitions: dict[Place, Function | Class] = field(default_factory=dict)
    mentions: dict[Place, list[Mention]] = field(default_factory=lambda: defaultdict(list))
    """Where each function, class or module of the project is named."""
    calls: dict[Place, list[tuple[Place, Names]]] = field(default_factory=lambda: defaultdict(list))
    """Who calls each function, and with which arguments."""
    environment_defaults: dict[str, str] = field(default_factory=dict)
    tested_classes: dict[Condition, list[Value]] = field(default_factory=dict)
    """The classes in each test of an object's class, as the test was last evaluated."""
