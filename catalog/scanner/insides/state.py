"""The state of one function while it is read, and what the reading of a routine collects."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from catalog.domain.conditions import UNKNOWN, Condition, Kind
from catalog.domain.insides import Action, Use
from catalog.scanner import limits
from catalog.scanner.insides.objects import Known, UpstreamObject
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import is_impossible, tidy
from catalog.scanner.state.values import Class, Function, When

# The code looks at upstream in some way that cannot be evaluated, so it may well know what it does.
EXAMINED = Condition(Kind.CHECKED, "upstream")
_ERRORS = {Action.READ: AttributeError, Action.CALL: TypeError, Action.UNPACK: ValueError}


@dataclass
class RoutineContext:
    """What a routine and its helpers share."""

    is_replacement: bool
    read_function: Callable[
        ["FunctionContext", Function, dict[str, Known], dict[str, ast.expr] | None], Known
    ]
    """Reads a helper with some of its arguments, and returns what is known of its result."""
    set_on_upstream: set[str]
    """The attributes that any routine puts on an upstream object."""
    uses: list[Use] = field(default_factory=list)
    delegates: bool = False
    results: dict[object, list[tuple[set[Condition], Known]]] = field(default_factory=dict)
    """For each helper and its arguments: under which conditions it was read, and what it returned."""

    def end_branch(self, start: int) -> None:
        """Note that the uses since `start` stand in a branch which later lines may be reached without."""
        for at in range(start, len(self.uses)):
            if self.uses[at].ahead_of is None:
                self.uses[at] = self.uses[at]._replace(ahead_of=len(self.uses) - at - 1)


@dataclass
class FunctionContext:
    """One function that is being read."""

    routine: RoutineContext
    frame: Frame
    """Holds the conditions, and the variables as the evaluator sees them."""
    known: dict[str, Known] = field(default_factory=dict)
    """By a variable's name, or by a chain of names whose class was tested."""
    defaults: dict[str, ast.expr | None] = field(default_factory=dict)
    """The routine's own parameters that this function has too."""
    probed: frozenset[str] = frozenset()
    """The attributes that it asks about with `hasattr`, or with `getattr` and a default."""
    looked_up: dict[str, ast.Call] = field(default_factory=dict)
    """The variables that hold the result of such a `getattr`."""
    receiver: UpstreamObject | None = None
    owner: Class | None = None
    returned: list[tuple[When, Known]] = field(default_factory=list)

    def note(self, action: Action, line: int, route: str, when: When, **facts: Any) -> None:
        """Record a use, unless the code guards against its failing."""
        guards = [*self.frame.guards, *when]
        if is_impossible(guards) or any(_is_precaution(guard, action) for guard in guards):
            return
        conditions = tuple(each for each in tidy(guards) if each.kind is not Kind.TRY and each != UNKNOWN)
        use = Use(action, self.frame.path, line, route, conditions, **facts)
        if len(self.routine.uses) < limits.USES_PER_ROUTINE:
            self.routine.uses.append(use)

    def forget(self, name: str) -> None:
        """Drop what is known of a variable or chain of names, and of the chains that begin with it."""
        self.known.pop(name, None)
        self.looked_up.pop(name, None)
        for key in [key for key in self.known if "." in key and key.startswith(f"{name}.")]:
            del self.known[key]


def _is_precaution(guard: Condition, action: Action) -> bool:
    """Whether a guard catches this action's error, or examines upstream and so may prevent it."""
    if guard.kind is Kind.TRY:
        return action in _ERRORS and guard.catches(_ERRORS[action])
    return any(leaf.kind is Kind.CHECKED for leaf in guard.leaves())
