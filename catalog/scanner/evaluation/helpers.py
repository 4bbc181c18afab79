"""The project's helpers: functions whose callers decide what they write to."""

from collections import defaultdict

from catalog.scanner.facts import Facts
from catalog.scanner.frames import Names
from catalog.scanner.knowledge import Knowledge
from catalog.scanner.outline import Place, Unit
from catalog.scanner.project import Project
from catalog.scanner.values import Class, Const, Function, Ref, Text, Use, Value, contents, origins


class Helpers:
    def __init__(self, project: Project, knowledge: Knowledge, facts: Facts) -> None:
        self._project = project
        self._knowledge = knowledge
        self._facts = facts
        self._uses: dict[Place, set[tuple[str, Use]]] = defaultdict(set)
        self._pending: dict[Unit, bool] = {}

    def note(self, value: Value | None, use: Use) -> None:
        """If the value came from a parameter, the function's callers must be read."""
        for place, parameter in origins(value):
            if (parameter, use) not in self._uses[place]:
                self._uses[place].add((parameter, use))
                self._queue_callers(place, use)

    def next_caller(self) -> tuple[Unit, bool] | None:
        """A unit to read, and whether it called the helper before that was known as one."""
        return self._pending.popitem() if self._pending else None

    def is_helper(self, function: Function) -> bool:
        return bool(self._uses.get(function.place))

    def is_informed(self, function: Function, arguments: Names) -> bool:
        """Whether a call tells a helper something. A caller that passes a parameter on is one too."""
        informed = False
        for parameter, use in sorted(self._uses.get(function.place, ()), key=str):
            if value := arguments.get(parameter):
                self.note(value, use)
                informed = informed or any(self._tells(each, use) for each in contents(value))
        return informed

    def _tells(self, value: Value, use: Use) -> bool:
        if isinstance(value, Ref):
            return self._knowledge.covers(value.dotted)
        if use is Use.NAME:
            return isinstance(value, Text) or (isinstance(value, Const) and isinstance(value.value, str))
        return use is Use.OWNER and (isinstance(value, Class) or getattr(value, "shared", False))

    def _queue_callers(self, place: Place, use: Use) -> None:
        if use is not Use.HOLDER and (helper := self._project.unit_at(place)):
            for unit in self._project.mentioning(helper):
                self._pending.setdefault(unit, False)
        for caller, _ in self._facts.callers.get(place, ()):
            if caller != place and (earlier := self._project.unit_at(caller)):
                self._pending[earlier] = True
