"""Which calls are worth following into the project's own functions."""

import ast
from collections import Counter

from catalog.scanner import limits
from catalog.scanner.code.syntax import Def, statements_in
from catalog.scanner.state.frames import Evaluator, Frame
from catalog.scanner.state.values import (
    Class,
    Function,
    InstalledVersion,
    Names,
    Ref,
    Test,
    Text,
    Unknown,
    Value,
    contents,
    text_of,
)

# In lines: a function that is followed for any known argument, and one that is followed for an upstream name.
_SHORT = 8
_LONG = 150
# A function that showed nothing this often is followed again only for an upstream name.
_PATIENCE = 3
_WRITING_WORDS = ("setattr", "delattr", "patch", "register", "exec(", ".update(", "apply", "install")


class Following:
    """Decides whether to follow a call, and remembers which functions showed nothing."""

    def __init__(self, machine: Evaluator) -> None:
        self._machine = machine
        self._fruitless: Counter[ast.AST] = Counter()
        self._writers: dict[ast.AST, bool] = {}

    def is_worthwhile(self, frame: Frame, function: Function, arguments: Names) -> bool:
        """Whether running the function with these arguments could show more than running it alone."""
        machine = self._machine
        if frame.depth >= limits.CALL_DEPTH or frame.is_running(function):
            return False
        if function.node in machine.facts.signature_checks:
            return False
        values = [value for each in arguments.values() for value in contents(each)]
        unit = machine.project.unit_at(function.place)
        if unit and not any(map(_is_informative, values)):
            return False
        if unit and machine.relevance.may_write(unit):
            machine.run_unit(unit)
        is_informed = machine.helpers.is_informed(function, arguments)
        if frame.caller is None:
            machine.helpers.note_call(frame.place, function, arguments)
        is_upstream = any(map(self.is_upstream, values))
        if is_informed and any(
            isinstance(each, Ref | Function | Class) or self.is_upstream(each) for each in values
        ):
            return True
        if not is_upstream and self.is_exhausted(function):
            return False
        is_known = any(isinstance(value, Text | Function | Class) or text_of(value) for value in values)
        if unit is None:
            is_short = (function.node.end_lineno or 0) - function.node.lineno <= _SHORT
            return (
                is_informed
                or is_upstream
                or (is_short and (is_known or not arguments))
                or (is_known and self.may_write(function))
            )
        if is_informed or (frame.run.steps > limits.CURIOUS_STEPS and frame.depth > 1):
            return is_informed
        if is_upstream:
            return unit.length <= _LONG
        return is_known and (unit.length <= _SHORT or machine.relevance.may_find(unit))

    def note_outcome(self, function: Function, wrote: bool, result: Value) -> None:
        """Record whether following a function showed anything."""
        if wrote or any(map(_is_finding, contents(result, 2))):
            self._fruitless[function.node] = -_PATIENCE
        else:
            self._fruitless[function.node] += 1

    def is_exhausted(self, function: Function) -> bool:
        """Whether following a function has shown nothing too often in a row."""
        return self._fruitless[function.node] >= _PATIENCE

    def is_upstream(self, value: Value) -> bool:
        return self._machine.knowledge.is_upstream(value)

    def may_write(self, nested: Function) -> bool:
        """Whether a nested function, which has no outline of its own, may write or import."""
        node = nested.node
        if node not in self._writers:
            lines = self._machine.project.lines(nested.scope.path)
            self._writers[node] = isinstance(node, Def) and _may_write(node, lines)
        return self._writers[node]


def _is_informative(value: Value) -> bool:
    """Whether an argument could tell a function something that it does not know when run alone."""
    if isinstance(value, Unknown):
        return bool(value.given) or value.shared or value.inspected
    return isinstance(value, Ref | Text | Function | Class | InstalledVersion) or text_of(value) is not None


def _is_finding(value: Value) -> bool:
    """Whether a result is code, a name or a test that a patch could depend on."""
    if isinstance(value, Test):
        return any(leaf.name and leaf.kind != "unknown" for leaf in value.condition.leaves())
    is_name = (text_of(value) or "").replace(".", "").isidentifier()
    return (
        is_name
        or isinstance(value, Ref | Function | Class | InstalledVersion)
        or getattr(value, "shared", False)
    )


def _may_write(node: Def, lines: list[str]) -> bool:
    for statement in statements_in(node.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return True
        targets = statement.targets if isinstance(statement, ast.Assign | ast.Delete) else []
        if any(isinstance(each, ast.Attribute | ast.Subscript) for each in targets):
            return True
    text = "".join(lines[node.lineno : node.end_lineno])
    return any(word in text for word in _WRITING_WORDS)
