"""Control flow. Every branch that may run is run, and the variables are merged where branches meet."""

import ast
from collections.abc import Callable, Iterable
from itertools import compress, filterfalse
from operator import is_not
from typing import Any

from catalog.domain.conditions import ALWAYS, NEVER, Condition, Handler, Kind, any_of, conjuncts, negate
from catalog.domain.conditions import UNKNOWN as UNKNOWN_TEST
from catalog.scanner import limits
from catalog.scanner.code.syntax import last_name, statements_in
from catalog.scanner.evaluation import bindings, calls, tables, versions
from catalog.scanner.evaluation.expressions import evaluate, test
from catalog.scanner.evaluation.names import forced
from catalog.scanner.evaluation.truth import compare
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import SILENT, concerns_release, either
from catalog.scanner.state.values import NONE, UNKNOWN, Instance, Names, Table, Value, When, choice, contents

Ending = tuple[When, Names]
_MOST_NEEDS = 6
# After this many rounds that showed nothing, a loop visits only the entries with an upstream name.
_IDLE_ROUNDS = 16
# Calls that only print, whose arguments are not worth evaluating.
_MESSAGES = frozenset({"print", "debug", "info", "info_once", "warn", "warning", "warning_once", "error"})
_TELLING = (Kind.VERSION, Kind.FAMILY, Kind.CHECKED, Kind.EXISTS, Kind.PARAMETER)
_BINDERS = (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def execute(frame: Frame, body: list[ast.stmt]) -> bool:
    """Run a block, and say whether its end is reached. What an early exit implies stays in the guards."""
    frame.machine.tick(frame, len(body))
    for node in body:
        if simple := _SIMPLE.get(type(node)):
            simple(frame, node)
        elif (flow := _FLOW.get(type(node))) and not flow(frame, node):
            return False
    return True


def _branches(frame: Frame, branches: list[tuple[When, list[ast.stmt]]]) -> bool:
    """Run each branch from the same variables, merge them, and return whether any reaches its end."""
    before = frame.scope.names.copy()
    endings = []
    for when, body in branches:
        endings.append(_branch(frame, when, body, before))
    return _meet(frame, endings)


def _branch(frame: Frame, when: When, body: list[ast.stmt], start: Names) -> Ending | None:
    """Run one branch, and return the conditions and variables at its end. None if it leaves early."""
    if not body:
        return when, start
    _set_variables(frame, start)
    guards, base, defined = frame.guards, len(frame.guards), len(frame.nested)
    guards += when
    ending = (tuple(guards[base:]), frame.scope.names.copy()) if execute(frame, body) else None
    del guards[base:]
    if ending is None:
        frame.machine.run_nested(frame, defined)
    return ending


def _meet(frame: Frame, endings: list[Ending | None]) -> bool:
    """Go on with what holds after these branches, and return whether any reached its end."""
    reached = [*filter(None, endings)]
    if not reached:
        return False
    if len(reached) == 1:
        _set_variables(frame, reached[0][1])
        _add_guards(frame, reached[0][0])
        return True
    _merge(frame, reached)
    if len(reached) < len(endings) or _has_learnt_of_release(reached):
        _add_guards(frame, filter(_is_telling, either(when for when, _ in reached)))
    return True


def _add_guards(frame: Frame, guards: Iterable[Condition]) -> None:
    """Add the conditions that are not among the frame's latest already."""
    frame.guards += filterfalse(frame.guards[-30:].__contains__, guards)


def _has_learnt_of_release(endings: list[Ending]) -> bool:
    """Whether an early exit inside some branch left a condition on the release."""
    for when, _ in endings:  # noqa: SIM110, a generator takes longer than the test
        if len(when) > 1 and any(map(concerns_release, when[1:])):
            return True
    return False


def _is_telling(guard: Condition) -> bool:
    """Whether a condition is worth keeping after branches meet.

    A choice between outcomes tells nothing if it covers all of them, and little if a part is vague.
    """
    return guard.kind is not Kind.ANY or all(leaf.kind in _TELLING for leaf in guard.leaves())


def _merge(frame: Frame, endings: list[Ending]) -> None:
    """Make each variable on which the branches differ a choice between their values."""
    merged = endings[0][1].copy()
    differing: dict[str, None] = {}
    for _, names in endings[1:]:
        # Adds the new names and finds those with another value, without a Python loop over all of them.
        values = names.values()
        for name in compress(names, map(is_not, map(merged.setdefault, names, values), values)):
            differing[name] = None
    if len(differing) > 1:
        ways = frame.machine.fork(len(endings))
        endings = [((*when, way), names) for way, (when, names) in zip(ways, endings, strict=True)]
    for name in differing:
        frame.machine.tick(frame)
        merged[name] = choice([(when, forced(frame, each[name])) for when, each in endings if name in each])
    _set_variables(frame, merged)


def _set_variables(frame: Frame, names: Names) -> None:
    # Closures hold this very dict.
    frame.scope.names.clear()
    frame.scope.names.update(names)
    if len(names) >= 100:
        frame.machine.tick(frame, len(names) // 100)


def _if(frame: Frame, node: ast.If) -> bool:
    condition = test(frame, node.test)
    if condition == ALWAYS:
        return execute(frame, node.body)
    if condition == NEVER:
        return execute(frame, node.orelse)
    for body, holds in ((node.body, condition), (node.orelse, negate(condition))):
        if body and type(body[-1]) is ast.Raise:
            frame.machine.note_refusal(frame, body[-1], holds)
    if _only_raises(node.body) and not concerns_release(condition):
        # A check of arguments is no switch, but it may say which models get past it.
        _add_guards(frame, filter(_names_models, _denial(frame, condition)))
        return execute(frame, node.orelse)
    return _branches(frame, [(conjuncts(condition), node.body), (_denial(frame, condition), node.orelse)])


def _denial(frame: Frame, condition: Condition) -> When:
    """Return what holds where a test fails.

    Each link of a long chain of branches or early exits would carry the denials of all before it. So far
    down such a chain they become one vague test, and only what names a model is kept.
    """
    denial = conjuncts(negate(condition))
    if len(frame.guards) < limits.GUARDS:
        return denial
    named = tuple(
        each for each in denial if each.kind is Kind.FAMILY and len(frame.guards) < 2 * limits.GUARDS
    )
    return named if UNKNOWN_TEST in frame.guards else (*named, UNKNOWN_TEST)


def _names_models(guard: Condition) -> bool:
    return guard.kind is Kind.FAMILY and bool(guard.names)


def _only_raises(body: list[ast.stmt]) -> bool:
    return len(body) == 1 and isinstance(body[0], ast.Raise)


def _match(frame: Frame, node: ast.Match) -> bool:
    subject = evaluate(frame, node.subject)
    branches: list[tuple[When, list[ast.stmt]]] = [((SILENT,), [])]
    for case in node.cases:
        for part in ast.walk(case.pattern):
            if name := getattr(part, "name", None):
                bindings.bind(frame, name, UNKNOWN)
        holds = _matches(frame, subject, case.pattern)
        if holds != NEVER:
            branches.append((conjuncts(holds), case.body))
    return _branches(frame, branches)


def _matches(frame: Frame, subject: Value, pattern: ast.pattern) -> Condition:
    if isinstance(pattern, ast.MatchOr):
        return any_of(_matches(frame, subject, each) for each in pattern.patterns)
    if isinstance(pattern, ast.MatchValue):
        return compare(frame, subject, "==", evaluate(frame, pattern.value))
    return UNKNOWN_TEST


def _loop(frame: Frame, node: ast.For | ast.While) -> bool:
    """Run a loop's body once for each known element, or once for an unknown one."""
    iterable = evaluate(frame, node.test if isinstance(node, ast.While) else node.iter)
    state = dict(frame.scope.names)
    left: list[Ending] = [] if tables.is_whole(iterable) else [((), state)]
    facts, idle = frame.machine.facts, 0
    for entry in tables.elements(frame, UNKNOWN if isinstance(node, ast.While) else iterable):
        if idle >= _IDLE_ROUNDS and not any(map(frame.machine.knowledge.is_upstream, contents(entry.value))):
            continue
        before = facts.progress
        _set_variables(frame, state)
        if not isinstance(node, ast.While):
            bindings.assign(frame, node.target, entry.value)
        frame.exits.append([])
        base = len(frame.guards)
        ending = _branch(frame, entry.when, node.body, dict(frame.scope.names))
        exits = [(when[base:], names) for when, names in frame.exits.pop()]
        left = (left + exits)[-50:]
        state = ending[1] if ending else state
        idle = idle + 1 if facts.progress == before else -_IDLE_ROUNDS
    _merge(frame, [((), state), *left])
    return _branches(frame, [((SILENT,), node.orelse), ((SILENT,), [])]) if node.orelse else True


def _leave_loop(frame: Frame, node: ast.Break | ast.Continue) -> bool:
    if frame.exits and isinstance(node, ast.Break):
        frame.exits[-1].append((tuple(frame.guards), dict(frame.scope.names)))
    return False


def _return(frame: Frame, node: ast.Return) -> bool:
    value = evaluate(frame, node.value) if node.value else NONE
    frame.results.append((tuple([guard for guard in frame.guards if guard.kind is not Kind.TRY]), value))
    return False


def _expression(frame: Frame, node: ast.Expr) -> None:
    callee = node.value.func if isinstance(node.value, ast.Call) else None
    if last_name(callee) in versions.REQUIRING and isinstance(node.value, ast.Call) and node.value.args:
        required = versions.from_requirement(evaluate(frame, node.value.args[0]))
        frame.machine.note_refusal(frame, node, negate(required))
    if last_name(callee) not in _MESSAGES:
        evaluate(frame, node.value)


def _assert(frame: Frame, node: ast.Assert) -> bool:
    condition = test(frame, node.test)
    frame.machine.note_refusal(frame, node, negate(condition))
    asserted = conjuncts(condition)
    frame.guards += (each for each in asserted if concerns_release(each) or _names_models(each))
    return True


def _try(frame: Frame, node: ast.Try) -> bool:
    """Run the body and each handler as branches.

    The handlers run where a name that the body needs is missing.
    """
    before, start = dict(frame.scope.names), len(frame.run.needs)
    cleaning_up = frame.cleaning_up
    caught = tuple(
        _catching(_caught(handler.type), _handling(handler, _has_default(node, before)))
        for handler in node.handlers
    )
    ending = _branch(frame, caught, node.body, before)
    needs = _needs(frame.run.needs[start:], node)
    if node.handlers:
        del frame.run.needs[start:]
    indexed = list(filter(frame.machine.knowledge.is_indexed, needs))
    worked = tuple(Condition(Kind.EXISTS, name) for name in needs if name in indexed or name == needs[0])
    failed = (Condition(Kind.EXCEPT, names=needs) if needs else SILENT,)
    if ending:
        ending = _branch(
            frame, (*worked, *(each for each in ending[0] if each not in caught)), node.orelse, ending[1]
        )
    endings = [ending]
    for handler in node.handlers:
        frame.cleaning_up = cleaning_up
        endings.append(_branch(frame, failed, handler.body, before | {handler.name or "": UNKNOWN}))
    if not any(endings[1:]) and all(_handling(each) is Handler.RERAISE for each in node.handlers) and ending:
        endings = [(tuple(each for each in ending[0] if each not in worked), ending[1])]
    reached = _meet(frame, endings)
    if node.finalbody:
        frame.cleaning_up = True
        reached &= execute(frame, node.finalbody)
        frame.cleaning_up = cleaning_up or bool(frame.yields)
    return reached


def _needs(used: list[str], node: ast.Try) -> tuple[str, ...]:
    """Return the outside names whose absence would lead to a handler. A longer name implies the shorter."""
    if not any(_may_catch_absence(handler) for handler in node.handlers):
        return ()
    names = list(dict.fromkeys(used))[: 10 * _MOST_NEEDS]
    whole = [name for name in names if not any(other.startswith(f"{name}.") for other in names)]
    return tuple(name for name in whole if "[" not in name)[:_MOST_NEEDS]


def _may_catch_absence(handler: ast.ExceptHandler) -> bool:
    broad = {"BaseException", "Exception", "ImportError", "ModuleNotFoundError", "AttributeError"}
    return not broad.isdisjoint(_caught(handler.type))


def _catching(errors: tuple[str, ...], handling: Handler) -> Condition:
    return Condition(Kind.TRY, value=handling.value, names=errors)


def _caught(errors: ast.expr | None) -> tuple[str, ...]:
    """Return the names of the errors that an `except` clause lists."""
    if isinstance(errors, ast.Tuple):
        return tuple(name for each in errors.elts for name in _caught(each))
    return (last_name(errors) or "BaseException",)


def _has_default(node: ast.Try, before: Names) -> bool:
    """Whether each name that the body imports was given a value before the `try`."""
    names = [
        alias.asname or alias.name
        for each in node.body
        if isinstance(each, ast.ImportFrom)
        for alias in each.names
    ]
    return bool(names) and all(name in before for name in names)


def _handling(handler: ast.ExceptHandler, has_default: bool = False) -> Handler:
    """Return whether a handler raises again, falls back on something else, or swallows the error."""
    if isinstance(handler.body[-1], ast.Raise):
        return Handler.RERAISE
    last = handler.body[-1]
    gives = isinstance(last, ast.Return) and isinstance(last.value, ast.Name | ast.Attribute | ast.Lambda)
    if isinstance(last, ast.Return | ast.Continue) and not gives:
        return Handler.SWALLOW
    binds = any(isinstance(node, _BINDERS) for node in statements_in(handler.body))
    return Handler.FALLBACK if gives or binds or has_default else Handler.SWALLOW


def _with(frame: Frame, node: ast.With) -> bool:
    entered: list[tuple[ast.expr, Value]] = []
    suppressed: When = ()
    for each in node.items:
        source = each.context_expr
        if isinstance(source, ast.Call) and _caught(source.func) == ("suppress",):
            suppressed += (_catching(_caught(ast.Tuple(source.args)), Handler.SWALLOW),)
        manager = evaluate(frame, source)
        value = calls.call_special(frame, source, manager, "__enter__")
        if isinstance(manager, Table) and manager.entries:
            value = manager.entries[0].value
        if isinstance(manager, Instance):
            entered.append((source, manager))
        if each.optional_vars:
            bindings.assign(frame, each.optional_vars, value or UNKNOWN)
    if suppressed:
        ending = _branch(frame, suppressed, node.body, dict(frame.scope.names))
        reached = _meet(frame, [((), ending[1])]) if ending else True
    else:
        reached = execute(frame, node.body)
    for source, manager in reversed(entered):
        calls.call_special(frame, source, manager, "__exit__")
    return reached


# The statements that always go on to the next, and those whose handler says whether they do.
_SIMPLE: dict[type, Callable[[Frame, Any], object]] = {
    ast.Expr: _expression,
    ast.Assign: bindings.assignment,
    ast.AnnAssign: bindings.assignment,
    ast.AugAssign: bindings.augmented,
    ast.Delete: bindings.deletion,
    ast.Global: bindings.declaration,
    ast.Nonlocal: bindings.declaration,
    ast.Import: bindings.import_modules,
    ast.ImportFrom: bindings.import_names,
    ast.FunctionDef: bindings.define_function,
    ast.AsyncFunctionDef: bindings.define_function,
    ast.ClassDef: bindings.define_class,
}
_FLOW: dict[type, Callable[[Frame, Any], bool]] = {
    ast.If: _if,
    ast.Match: _match,
    ast.Return: _return,
    ast.Assert: _assert,
    ast.Raise: lambda frame, node: False,
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _loop),
    **dict.fromkeys((ast.Break, ast.Continue), _leave_loop),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
}
