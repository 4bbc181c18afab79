"""What evaluation records about a project: its writes, imports, calls and mentions."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from catalog.domain.conditions import Condition
from catalog.domain.scan import Unread
from catalog.scanner.code.outline import Place
from catalog.scanner.state.stores import RecordedWrite
from catalog.scanner.state.values import Class, Function, Names, Value, When


@dataclass(frozen=True, slots=True)
class SeenImport:
    """An import of one name, with the function or module (`root`) that evaluation started from."""

    place: Place
    name: str
    function: str | None
    root: Place


@dataclass(frozen=True, slots=True)
class GuardedName:
    """A top-level name that is of use only if an upstream name could be imported."""

    upstream: str
    is_unbound: bool = True
    """Otherwise it is None after a failure."""


@dataclass(slots=True)
class CodeMention:
    """A place where the project's code names one of its own functions, classes or modules."""

    referrer: Place
    member: tuple[Class, str] | None
    """The class attribute that it is assigned to."""
    guards: When
    families: tuple[str, ...] | None = None
    """The models that a key or a registration beside it names. Empty for one that is not known."""


@dataclass
class Facts:
    """What evaluation has recorded so far, from which the results are made."""

    writes: list[RecordedWrite] = field(default_factory=list)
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
    mentions: dict[Place, list[CodeMention]] = field(default_factory=lambda: defaultdict(list))
    """Where each function, class or module of the project is named."""
    call_arguments: dict[Place, list[tuple[Place, Names]]] = field(default_factory=lambda: defaultdict(list))
    """Who calls each function, and with which arguments, for tracing a parameter back to an option."""
    environment_defaults: dict[str, str] = field(default_factory=dict)
    """The default that the code gives each environment variable."""
    tested_classes: dict[Condition, list[Value]] = field(default_factory=dict)
    """The classes in each test of an object's class, as the test was last evaluated."""
    own_imports: dict[tuple[SeenImport, str], list[When]] = field(default_factory=lambda: defaultdict(list))
    """The names that are imported from the project's own modules, each with that module's stem."""
    guarded_names: dict[tuple[str, str], GuardedName | None] = field(default_factory=dict)
    """By file and name. None for one that is also bound in some other way."""
    refusals: dict[tuple[Place, Place], list[When]] = field(default_factory=lambda: defaultdict(list))
    """The lines that raise on a version test, after the function or module that each stands in."""
    import_guards: dict[Place, When] = field(default_factory=dict)
    """The conditions of each top-level line that imports one of the project's modules."""
    signature_checks: set[ast.AST] = field(default_factory=set)
    """The functions that do nothing but examine an upstream signature. They are followed only once."""
