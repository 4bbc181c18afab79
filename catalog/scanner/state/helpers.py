"""The project's helpers: functions whose callers decide what they write to."""

from collections import defaultdict

from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.code.project import Project
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.values import (
    Class,
    Function,
    Names,
    ParameterUse,
    Ref,
    Text,
    Value,
    contents,
    origins,
    text_of,
)


class Helpers:
    """Tracks which parameters decide what a function writes to, and whose calls must therefore be read."""

    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        self._project = project
        self._knowledge = knowledge
        self._uses: dict[Place, list[tuple[str, ParameterUse]]] = defaultdict(list)
        self._pending: dict[Unit, bool] = {}
        # Unlike `Facts.call_arguments`, these include constructors, and only calls that could be followed.
        self._informative_calls: dict[Place, list[tuple[Place, Names]]] = defaultdict(list)

    def note(self, value: Value | None, use: ParameterUse) -> None:
        """Record how a value is used. If it came from a parameter, the function's callers must be read."""
        for place, parameter in origins(value):
            if (parameter, use) not in self._uses[place]:
                self._uses[place].append((parameter, use))
                self._queue_callers(place, parameter, use)

    def note_call(self, caller: Place, function: Function, arguments: Names) -> None:
        """Keep what a call gave, in case the function turns out to be a helper."""
        self._informative_calls[function.place].append((caller, arguments))

    def next_caller(self) -> tuple[Unit, bool] | None:
        """Return a unit to read, and whether it called the helper before that was known as one."""
        return self._pending.popitem() if self._pending else None

    def is_helper(self, function: Function) -> bool:
        return bool(self._uses.get(function.place))

    def is_informed(self, function: Function, arguments: Names) -> bool:
        """Whether a call tells a helper something. A caller that passes a parameter on is one too."""
        informed = False
        for parameter, use in [*self._uses.get(function.place, ())]:
            if value := arguments.get(parameter):
                self.note(value, use)
                informed = informed or self._any_tells(value, use)
        return informed

    def _any_tells(self, value: Value, use: ParameterUse) -> bool:
        return any(self._tells(each, use) for each in contents(value))

    def _tells(self, value: Value, use: ParameterUse) -> bool:
        """Whether a value, used in this way, could show what a helper writes to."""
        if isinstance(value, Ref):
            return self._knowledge.covers(value.dotted)
        if use is ParameterUse.CLASS:
            return getattr(value, "shared", False) or text_of(value) is not None
        if use is ParameterUse.NAME:
            return isinstance(value, Text | Function | Class) or text_of(value) is not None
        return use is ParameterUse.OWNER and (isinstance(value, Class) or getattr(value, "shared", False))

    def _queue_callers(self, place: Place, parameter: str, use: ParameterUse) -> None:
        """Queue the units that may call a new helper, and again those that already told it something."""
        if use is not ParameterUse.HOLDER and (helper := self._project.unit_at(place)):
            for unit in self._project.mentioning(helper):
                self._pending.setdefault(unit, False)
        for caller, arguments in self._informative_calls.get(place, ()):
            if caller != place and (value := arguments.get(parameter)):
                self.note(value, use)
                if self._any_tells(value, use) and (earlier := self._project.unit_at(caller)):
                    self._pending[earlier] = True
