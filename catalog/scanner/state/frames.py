"""The state of one running function or module, and what code that holds it may ask of the evaluator."""

import ast
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from catalog.domain.conditions import Condition, Kind, conjuncts
from catalog.scanner import limits
from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.code.syntax import last_name, root_name
from catalog.scanner.state.facts import CodeMention, SeenImport
from catalog.scanner.state.scan_state import ScanState
from catalog.scanner.state.values import Class, Const, Function, Module, Names, NameScope, Ref, Value, When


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
    """One function or module while it is evaluated: its variables, and the conditions that hold there."""

    machine: "Evaluator"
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
        """Return a string marked with this node's line, unless it has one; any other value as it is.

        A patch stands at the first call or table that held the name of its attribute.
        """
        if type(value) is Const and value.site is None and type(value.value) is str:
            return Const(value.value, Place(self.scope.path, node.lineno), value.loose, value.is_parsed)
        return value

    def stack(self) -> list["Frame"]:
        """Return this frame, then its callers."""
        return [self, *self.caller.stack()] if self.caller else [self]

    def is_running(self, function: Function) -> bool:
        """Whether this frame or one of its callers runs the function."""
        frame: Frame | None = self
        while frame and not (frame.function and frame.function.node is function.node):
            frame = frame.caller
        return frame is not None

    def encloses(self, place: Place) -> bool:
        """Whether a line lies in the function or module that this frame runs."""
        node = self.function and self.function.node
        return place.path == self.path and (not node or node.lineno <= place.line <= (node.end_lineno or 0))

    def note_mention(self, mentioned: Place) -> None:
        """Record that the running code names the function, class or module at this place."""
        mention = CodeMention(self.place, self.member, tuple(self.guards))
        self.machine.facts.mentions[mentioned].append(mention)
        self.run.mentions.append(mention)

    def assuming(self, when: When) -> "_Assumption":
        """Return a context in which these conditions hold too."""
        return _Assumption(self.guards, when)


class _Assumption:
    """Adds conditions to a frame, and on exit removes all that were added since."""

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
        """Return the same call on another receiver."""
        return Call(
            self.node, self.callee, self.name, self.arguments, self.keywords, receiver, self.open_ended
        )

    def argument(self, position: int, *keywords: str) -> Value | None:
        """Return the argument at a position, or else under one of these keywords."""
        if position < len(self.arguments):
            return self.arguments[position]
        for name in keywords:
            if name in self.keywords:
                return self.keywords[name]
        return None

    def argument_node(self, position: int, *keywords: str) -> ast.expr | None:
        """Like `argument`, but return its syntax."""
        if position < len(self.node.args):
            return self.node.args[position]
        return next((each.value for each in self.node.keywords if each.arg in keywords), None)

    @property
    def everything(self) -> list[Value]:
        """The values of the positional arguments, then those of the keywords."""
        return [*self.arguments, *self.keywords.values()] if self.keywords else self.arguments


class Evaluator(ScanState, ABC):
    """What a frame offers of its scan: the shared data, and the ways to have more code evaluated.

    `evaluation.machine.Machine` supplies the abstract methods, so nothing that holds a frame imports it.
    """

    def tick(self, frame: Frame, steps: int = 1) -> None:
        """Count steps of work, and raise `Exhausted` once the run or the whole scan has taken too many."""
        run = frame.run
        run.steps += steps
        if run.steps > limits.STEPS_PER_FUNCTION or self.steps > limits.STEPS_PER_SCAN:
            raise limits.Exhausted

    def note_call(self, frame: Frame, function: Function) -> None:
        """Record who calls a function, and under which conditions.

        As in the other notes, only a run's first frame counts: each function is run alone where it matters.
        """
        if frame.caller is None:
            self.facts.callers[function.place].append((frame.place, tuple(frame.guards)))

    def note_import(self, frame: Frame, node: ast.stmt | ast.expr, imported: Value) -> None:
        """Record an import of an outside name, or of one of the project's modules."""
        if isinstance(imported, Ref):
            frame.run.needs.append(imported.dotted)
            if frame.caller is None and self.knowledge.is_worth_noting(imported.dotted):
                function = frame.function.name if frame.function else None
                seen = SeenImport(frame.at(node), imported.dotted, function, frame.place)
                self.facts.imports[seen].append(tuple(frame.guards))
        elif isinstance(imported, Module) and frame.caller is None:
            if file := self.project.file_of(imported.stem):
                frame.note_mention(Place(file))
            if frame.function is None:
                self.facts.import_guards.setdefault(frame.at(node), tuple(frame.guards))
            for path in self.project.files_loading(imported.stem):
                self.facts.callers[Place(path)].append((frame.place, tuple(frame.guards)))

    def note_refusal(self, frame: Frame, node: ast.stmt, condition: Condition) -> None:
        """Note a line that raises where a condition holds, if that tests the version of a library."""
        if frame.caller is None and any(
            leaf.kind is Kind.VERSION and self.knowledge.covers(leaf.name) for leaf in condition.leaves()
        ):
            self.facts.refusals[frame.place, frame.at(node)].append((*frame.guards, *conjuncts(condition)))

    def may_patch(self, frame: Frame, decorator: ast.expr) -> bool:
        """Whether a decorator is worth evaluating. Most describe tests, docs or kernels."""
        if not isinstance(decorator, ast.Call):
            return last_name(decorator) in self.relevance.naming_decorators
        hot = self.relevance.hot_names(frame.path)
        arguments = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
        texts = [
            each.value for each in arguments if isinstance(each, ast.Constant) and isinstance(each.value, str)
        ]
        is_local = frame.function is not None
        return (
            is_local
            or any(map(self.knowledge.covers, texts))
            or any(root_name(each) in hot | {"torch"} for each in arguments)
        )

    # The rules need only these three.

    @abstractmethod
    def load(self, path: str | None) -> NameScope | None:
        """Return a module's names, running its top level the first time."""

    @abstractmethod
    def peek(self, frame: Frame, node: ast.expr) -> Value:
        """Evaluate an expression without counting it as a use of the functions and classes that it names."""

    @staticmethod
    @abstractmethod
    def dotted_object(frame: Frame, dotted: str) -> Value:
        """Return what an absolute dotted name stands for, inside the project or out."""

    # Through these, the parts of the evaluator call back into each other.

    @staticmethod
    @abstractmethod
    def evaluate(frame: Frame, node: ast.expr) -> Value:
        """Return what an expression may stand for."""

    @staticmethod
    @abstractmethod
    def assign(frame: Frame, target: ast.expr, value: Value | None) -> None:
        """Give a target a value. None deletes it."""

    @staticmethod
    @abstractmethod
    def execute(frame: Frame, body: list[ast.stmt]) -> bool:
        """Run a block, and return whether its end is reached."""

    @abstractmethod
    def run_unit(self, unit: Unit, *, again: bool = False) -> None:
        """Run a module's top level, or a function with unknown arguments, unless that has been done."""

    @abstractmethod
    def is_worth_following(self, frame: Frame, function: Function, arguments: Names) -> bool:
        """Whether running the function with these arguments could show more than running it alone."""

    @abstractmethod
    def invoke(
        self, caller: Frame, function: Function, arguments: Names, call: ast.Call | None = None
    ) -> Value:
        """Run a function with these arguments, and return its result."""

    @abstractmethod
    def plain_result(self, function: Function) -> Value | None:
        """Return what a function gives whoever calls it, if that may be of use."""

    @abstractmethod
    def note_definition(self, frame: Frame, function: Function) -> None:
        """Record a function's definition. A nested one that may write is kept for `run_nested`."""

    @abstractmethod
    def run_nested(self, frame: Frame, start: int = 0) -> None:
        """Run the functions that a frame defined, with the variables that they closed over."""
