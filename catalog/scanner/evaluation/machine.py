"""Runs a project's modules and functions on what source alone tells. None of its code is executed."""

import ast
from collections.abc import Callable

from catalog.domain.conditions import Kind
from catalog.domain.scan import ReplacementBinding
from catalog.scanner import limits
from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.code.project import Project
from catalog.scanner.code.syntax import Unparsable, last_name
from catalog.scanner.evaluation import bindings, expressions, names, statements
from catalog.scanner.evaluation.following import Following
from catalog.scanner.state.frames import Evaluator, Frame, Run
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.values import (
    NONE,
    Class,
    Function,
    Instance,
    Names,
    NameScope,
    Ref,
    Table,
    TableEntry,
    Unknown,
    Value,
    choice,
    contents,
    is_given,
)


class Machine(Evaluator):
    """The evaluator: it chooses which modules and functions to run, and runs each in a frame."""

    evaluate = staticmethod(expressions.evaluate)
    assign = staticmethod(bindings.assign)
    execute = staticmethod(statements.execute)
    dotted_object = staticmethod(names.dotted_object)

    def __init__(self, project: Project, knowledge: Knowledge) -> None:
        super().__init__(project, knowledge)
        self.following = Following(self)
        self._scopes: dict[str, NameScope] = {}
        self._results: dict[Place, Value | None] = {}
        self._nesting = 0

    def prepare(self, path: str) -> None:
        """Run a file's top level if it may matter, so that its tables and subclasses are known early."""
        if self.relevance.is_seed(self.project.outlines[path].top):
            self.load(path)

    def explore(self, path: str) -> None:
        """Run the functions that may matter in one file."""
        for unit in sorted(self.project.outlines[path].functions, key=lambda unit: unit.name != "__init__"):
            if self.relevance.is_seed(unit):
                self.run_unit(unit)

    def follow_helpers(self) -> None:
        """Run the callers of the helpers that were found, and so on."""
        while waiting := self.helpers.next_caller():
            unit, has_run = waiting
            self.run_unit(unit, again=has_run)

    def run_unit(self, unit: Unit, *, again: bool = False) -> None:
        self.load(unit.place.path)
        function = self.facts.definitions.get(unit.place)
        is_due = again or unit.place not in self._results
        if type(function) is Function and is_due and self._nesting <= limits.IMPORT_DEPTH:
            self._run_alone(function)

    def load(self, path: str | None) -> NameScope | None:
        if path is None or path in self._scopes or self._nesting > limits.IMPORT_DEPTH:
            return self._scopes.get(path or "")
        scope = self._scopes[path] = NameScope(path)
        frame = Frame(self, Run(Place(path)), scope)
        self._within_limits(frame, lambda: self._run_module(frame))
        return scope

    def is_worth_following(self, frame: Frame, function: Function, arguments: Names) -> bool:
        return self.following.is_worthwhile(frame, function, arguments)

    def plain_result(self, function: Function) -> Value | None:
        unit = self.project.unit_at(function.place)
        if not (unit and self.relevance.may_find(unit)):
            return None
        self.run_unit(unit)
        result = self._results.get(unit.place)
        if isinstance(result, Table):
            return Table(list(result.entries), result.keyed, result.complete)
        return None if is_given(result) else result

    def invoke(
        self, caller: Frame, function: Function, arguments: Names, call: ast.Call | None = None
    ) -> Value:
        frame = self._enter(caller.run, function, caller)
        frame.arguments, frame.called_at = arguments, caller.at(call) if call else None
        signature = function.node.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [
            *zip(reversed(positional), reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        for parameter, default in defaults:
            if default is not None and parameter.arg not in arguments:
                arguments[parameter.arg] = expressions.evaluate(frame, default)
        frame.scope.names.update(arguments)
        frame.is_promising = any(
            self.knowledge.is_upstream(value) for each in arguments.values() for value in contents(each, 1)
        )
        return self._run_and_note_outcome(frame, function)

    def peek(self, frame: Frame, node: ast.expr) -> Value:
        # A frame that has a caller records no mentions.
        return expressions.evaluate(Frame(self, frame.run, frame.scope, frame.function, frame), node)

    def run_nested(self, frame: Frame, start: int = 0) -> None:
        while len(frame.nested) > start:
            when, function = frame.nested.pop(start)
            if frame.caller and not frame.is_promising and self.following.is_exhausted(function):
                continue
            inner = self._enter(frame.run, function, frame.caller)
            inner.is_promising = frame.is_promising
            inner.depth = frame.depth
            inner.guards += [guard for guard in when if guard.kind is not Kind.TRY]
            self._run_and_note_outcome(inner, function)

    def note_definition(self, frame: Frame, function: Function) -> None:
        self.facts.definitions[function.place] = function
        if frame.function is None:
            return
        self.facts.definers[function.place] = frame.place
        if self.following.may_write(function):
            frame.nested.append((tuple(frame.guards), function))

    def _run_module(self, frame: Frame) -> None:
        # One failing statement, such as a `raise` that ends an unsupported import, hides nothing after it.
        for node in self.project.take_tree(frame.path).body:
            statements.execute(frame, [node])

    def _run_alone(self, function: Function) -> None:
        """Run a function with unknown arguments, and keep its result."""
        self._results.setdefault(function.place, None)
        frame = self._enter(Run(function.place), function, None)

        def run() -> None:
            self._results[function.place] = self._run_body(frame, function)

        self._within_limits(frame, run)

    def _within_limits(self, frame: Frame, work: Callable[[], None]) -> None:
        """Do a run's work. If it meets a limit, report its file as read only in part."""
        self._nesting += 1
        try:
            work()
        except limits.Exhausted:
            self.note_cut(frame.run.place, "takes too many steps to follow")
        except (RecursionError, Unparsable):
            self.note_cut(frame.run.place, "is nested too deeply to follow")
        finally:
            self._nesting -= 1
            self.steps += frame.run.steps

    def _enter(self, run: Run, function: Function, caller: Frame | None) -> Frame:
        """Return a frame in which every parameter is unknown, but for a method's own object."""
        signature = function.node.args
        positional = [*signature.posonlyargs, *signature.args]
        parameters = [*positional, *signature.kwonlyargs, *filter(None, [signature.vararg, signature.kwarg])]
        scope = NameScope(function.scope.path, function.scope)
        scope.names = {each.arg: Unknown(each.arg, (function.place, each.arg)) for each in parameters}
        if function.owner and positional and function.binding is not ReplacementBinding.STATIC:
            scope.names[positional[0].arg] = _receiver(function.owner, function)
        frame = Frame(
            self, run, scope, function, caller, caller.depth + 1 if caller else 0, f"{function.name}."
        )
        frame.cleaning_up = function.name.endswith(("__exit__", "__aexit__"))
        for each in parameters if caller is None else ():
            if each.annotation and type(given := scope.names[each.arg]) is Unknown:
                given.kind = self._annotated_class(frame, each.annotation)
        return frame

    def _annotated_class(self, frame: Frame, annotation: ast.expr) -> str:
        """Return the class of a model that a parameter is annotated with, also in quotes."""
        name = annotation.value if type(annotation) is ast.Constant else last_name(annotation)
        if type(name) is not str or name.islower() or not self.knowledge.naming.of_class(name):
            return ""
        kind = self.peek(frame, ast.Name(name) if type(annotation) is ast.Constant else annotation)
        return kind.dotted if type(kind) is Ref and self.knowledge.covers(kind.dotted) else ""

    def _run_and_note_outcome(self, frame: Frame, function: Function) -> Value:
        before = self.facts.progress
        result = self._run_body(frame, function)
        self.following.note_outcome(function, self.facts.progress > before, result)
        return result

    def _run_body(self, frame: Frame, function: Function) -> Value:
        """Run a function's body, and return its result. That of a generator is a table of what it yields."""
        if isinstance(function.node, ast.Lambda):
            return expressions.evaluate(frame, function.node.body)
        if statements.execute(frame, self.project.body_of(function.node, frame.path)):
            frame.results.append((tuple(frame.guards), NONE))
        self.run_nested(frame)
        if frame.yields:
            return Table(
                [TableEntry(value, None, when) for when, value in frame.yields[: limits.TABLE_ENTRIES]],
                complete=False,
            )
        return choice(frame.results)


def _receiver(owner: Class, function: Function) -> Value:
    """Return what a method's first parameter stands for: its class, or any object of it."""
    is_class = function.binding is ReplacementBinding.CLASSMETHOD or function.name.endswith(
        ("__new__", "__init_subclass__")
    )
    return owner if is_class else Instance(owner, generic=True)
