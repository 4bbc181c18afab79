"""The state of one running function or module, and the facts that running it leaves."""

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from catalog.domain.conditions import Condition
from catalog.scanner.code.outline import Place
from catalog.scanner.state.values import Class, Const, Function, NameScope, Value, When

if TYPE_CHECKING:
    from catalog.scanner.evaluation.machine import Machine

Names = dict[str, Value]


@dataclass(slots=True)
class CodeMention:
    """A place where the project's code names one of its own functions, classes or modules."""

    referrer: Place
    member: tuple[Class, str] | None
    """The class attribute that it is assigned to."""
    guards: When
    families: tuple[str, ...] | None = None
    """The models that a key or a registration beside it names. Empty for one that is not known."""


@dataclass(slots=True, eq=False)
class Run:
    """What the frames under one starting point share."""

    place: Place
    steps: int = 0
    writes: int = 0
    reads: set[str] = field(default_factory=set)
    """The upstream names that were read in a way that raises if they are missing."""
    probes: set[str] = field(default_factory=set)
    """The upstream names that were asked about with `hasattr`, or `getattr` and a default."""
    needs: list[str] = field(default_factory=list)
    """The outside names read or imported so far, in order, for the `try` around them."""
    mentions: list[CodeMention] = field(default_factory=list)
    """Those made so far, in order, for the table or call around them."""


@dataclass(slots=True, eq=False)
class Frame:
    machine: "Machine"
    run: Run
    scope: NameScope
    function: Function | None = None
    caller: "Frame | None" = None
    depth: int = 0
    prefix: str = ""
    """What the names of the functions and classes defined here start with."""
    guards: list[Condition] = field(default_factory=list)
    results: list[tuple[When, Value]] = field(default_factory=list)
    yields: list[tuple[When, Value]] = field(default_factory=list)
    nested: list[tuple[When, Function]] = field(default_factory=list)
    exits: list[list[tuple[When, Names]]] = field(default_factory=list)
    """For each open loop, the variables at every `break` and `continue`."""
    is_promising: bool = False
    """It was given an upstream name."""
    cleaning_up: bool = False
    """In a `finally`, an `__exit__`, or after a `yield`."""
    member: tuple[Class, str] | None = None
    """The class whose body is running, and the attribute that is being assigned."""
    arguments: Names = field(default_factory=dict)
    called_at: Place | None = None

    @property
    def path(self) -> str:
        return self.scope.path

    @property
    def place(self) -> Place:
        return self.function.place if self.function else self.run.place

    def at(self, node: ast.expr | ast.stmt) -> Place:
        return Place(self.scope.path, node.lineno)

    def sited(self, value: Value, node: ast.expr) -> Value:
        """A string remembers the first call or table that held it: that line names the attribute."""
        if type(value) is Const and value.site is None and type(value.value) is str:
            return Const(value.value, Place(self.scope.path, node.lineno), value.loose, value.is_parsed)
        return value

    def stack(self) -> list["Frame"]:
        """This frame, then its callers."""
        return [self, *self.caller.stack()] if self.caller else [self]

    def is_running(self, function: Function) -> bool:
        frame: Frame | None = self
        while frame and not (frame.function and frame.function.node is function.node):
            frame = frame.caller
        return frame is not None

    def encloses(self, place: Place) -> bool:
        node = self.function and self.function.node
        return place.path == self.path and (not node or node.lineno <= place.line <= (node.end_lineno or 0))

    def assuming(self, when: When) -> "_Assumption":
        """A context in which these conditions hold too."""
        return _Assumption(self.guards, when)


class _Assumption:
    # A class, since this is entered too often for `contextmanager`.
    __slots__ = ("_guards", "_size")

    def __init__(self, guards: list[Condition], when: When) -> None:
        self._guards, self._size = guards, len(guards)
        guards += when

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        del self._guards[self._size :]


@dataclass(slots=True)
class Call:
    """A call with its arguments evaluated. For a method, `receiver` is what it is called on."""

    node: ast.Call
    callee: Value
    name: str
    arguments: list[Value]
    keywords: Names
    receiver: Value | None = None
    open_ended: bool = False
    """It passes on `*args` or `**kwargs` of unknown content."""

    def on(self, receiver: Value) -> "Call":
        return Call(
            self.node, self.callee, self.name, self.arguments, self.keywords, receiver, self.open_ended
        )

    def argument(self, position: int, *keywords: str) -> Value | None:
        if position < len(self.arguments):
            return self.arguments[position]
        for name in keywords:
            if name in self.keywords:
                return self.keywords[name]
        return None

    def argument_node(self, position: int, *keywords: str) -> ast.expr | None:
        if position < len(self.node.args):
            return self.node.args[position]
        return next((each.value for each in self.node.keywords if each.arg in keywords), None)

    @property
    def everything(self) -> list[Value]:
        return [*self.arguments, *self.keywords.values()] if self.keywords else self.arguments
