"""Reading tests: under which conditions each branch runs, and which classes objects have there."""

import ast
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from catalog.domain.conditions import (
    ALWAYS,
    NEVER,
    UNKNOWN,
    Condition,
    Kind,
    all_of,
    any_of,
    conjuncts,
    negate,
)
from catalog.domain.insides import RESULT
from catalog.scanner.code.spelling import is_marker
from catalog.scanner.code.syntax import dotted_name, last_name
from catalog.scanner.evaluation.expressions import test
from catalog.scanner.insides import expressions
from catalog.scanner.insides.objects import Known, UpstreamObject, instance_route
from catalog.scanner.insides.state import EXAMINED, FunctionContext
from catalog.scanner.state.guards import SILENT, bounded, concerns_release
from catalog.scanner.state.values import Ref, When
from catalog.scanner.triggers.options import must_be_set

# A test that speaks of these tells releases apart, whether or not it can be evaluated.
_OF_RELEASES = re.compile(
    r"version|legacy|signature|(^|_)(v[45]|old|new|compat)(_|$)|transformers|(^|_)(has|supports|accepts)_",
    re.IGNORECASE,
)
_ON_BY_DEFAULT = ("use_cache", "return_dict", "use_return_dict")
_DEFAULT_VALUES = ("sdpa", "eager")


class BranchFacts(NamedTuple):
    """What holds where a test has one result."""

    when: When = ()
    narrowed: tuple[tuple[str, Known], ...] = ()
    """What each tested name stands for there."""


# For a test that passes and for one that fails. None where that cannot happen.
Outcomes = tuple[BranchFacts | None, BranchFacts | None]


def outcomes(context: FunctionContext, node: ast.expr) -> Outcomes:
    """Note the uses in a test, and return what its passing and its failing tell."""
    match node:
        case ast.Name(name) if name in context.looked_up:
            return outcomes(context, context.looked_up[name])
        case ast.Compare(ast.Name(name), ops, [ast.Constant(None) as none]) if name in context.looked_up:
            return outcomes(context, ast.Compare(context.looked_up[name], ops, [none]))
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return None, BranchFacts()
        case ast.UnaryOp(ast.Not(), operand):
            passed, failed = outcomes(context, operand)
            return failed, passed
        case ast.BoolOp(operator, values):
            return _combined(context, values, isinstance(operator, ast.And))
        case ast.Call(ast.Name("isinstance"), [subject, classes]):
            return _class_test(context, subject, classes)
        case ast.Call(ast.Name("hasattr"), [subject, ast.Constant(str(name))]):
            return _probe(context, subject, name, is_exact=True)
        case ast.Call(ast.Name("getattr"), [subject, ast.Constant(str(name)), _]):
            return _probe(context, subject, name, is_exact=False)
        case ast.Compare(
            ast.Call(ast.Name("getattr"), [subject, ast.Constant(str(name)), _]), [op], [ast.Constant(None)]
        ):
            passed, failed = _probe(context, subject, name, is_exact=False)
            return (failed, passed) if isinstance(op, ast.Is) else (passed, failed)
        case ast.Compare(ast.Attribute(_, name) as left, [ast.Gt() | ast.NotEq()], [ast.Constant()]) if (
            name in context.probed and dotted_name(left) in context.known
        ):
            # The function gave a missing attribute its default, and asks whether it has another value.
            return BranchFacts((EXAMINED,)), BranchFacts()
        case ast.Compare(ast.Call(ast.Name("len"), [subject])) if _is_result(
            expressions.read(context, subject)
        ):
            # The code copes with results of several lengths, so neither branch is checked against one.
            forgotten = BranchFacts(narrowed=((dotted_name(subject), ()),))
            return forgotten, forgotten
    expressions.read(context, node)
    condition = test(context.frame, node)
    if not concerns_release(condition) and condition not in (ALWAYS, NEVER) and _speaks_of_releases(node):
        condition = EXAMINED
    return _outcome(context, condition), _outcome(context, negate(condition))


def enter(context: FunctionContext, outcome: BranchFacts) -> None:
    """Take on what holds in a branch."""
    context.frame.guards += outcome.when
    for name, known in outcome.narrowed:
        if name:
            context.known[name] = known


@contextmanager
def supposing(context: FunctionContext, outcome: BranchFacts, *, is_certain: bool = False) -> Iterator[None]:
    """Read the enclosed code as a branch in which these facts hold."""
    outer, start = context.known, len(context.routine.uses)
    context.known = dict(outer) if outcome.narrowed else outer
    with context.frame.assuming(()):
        enter(context, outcome)
        yield
    context.known = outer
    if not is_certain:
        context.routine.end_branch(start)


def _combined(context: FunctionContext, operands: list[ast.expr], is_and: bool) -> Outcomes:
    """Return the outcomes of `and` or `or`.

    Each operand is reached only if those before it did not decide.
    """
    onward: BranchFacts | None = BranchFacts()
    deciding: list[BranchFacts] = []
    for operand in operands:
        if onward is None:
            break
        with supposing(context, onward, is_certain=not deciding):
            going_on, decided = outcomes(context, operand)[:: 1 if is_and else -1]
        deciding += [decided] if decided else []
        onward = going_on and BranchFacts(onward.when + going_on.when, onward.narrowed + going_on.narrowed)
    other = deciding[0] if len(deciding) == 1 else None
    if len(deciding) > 1:
        other = BranchFacts(conjuncts(bounded(any_of(all_of(each.when) for each in deciding))))
    return (onward, other) if is_and else (other, onward)


def _class_test(context: FunctionContext, subject: ast.expr, classes: ast.expr) -> Outcomes:
    """Return the outcomes of `isinstance`, which tell the subject's class in each branch."""
    before, name = expressions.read(context, subject), dotted_name(subject)
    listed = classes.elts if isinstance(classes, ast.Tuple) else [classes]
    is_checked = context.frame.machine.knowledge.is_model_code
    tested = tuple(
        (when, UpstreamObject(instance_route(each)))
        for node in listed
        for when, each in expressions.read(context, node)
        if type(each) is Ref and is_checked(each.dotted)
    )
    things = [each for _, each in tested]
    rest = tuple(option for option in before if option[1] not in things)
    # Where upstream decides the object's class, the branches are for different releases.
    is_upstreams = any(
        type(each) is UpstreamObject and "." in each.route.rpartition(RESULT)[2] for _, each in before
    )
    doubt = (EXAMINED,) if is_upstreams or (_is_result(before) and not things) else ()
    call = ast.copy_location(ast.Call(ast.Name("isinstance"), [subject, classes], []), subject)
    families = tuple(each for each in conjuncts(test(context.frame, call)) if each.names)
    return BranchFacts(families if things else doubt, ((name, tested),)), BranchFacts(doubt, ((name, rest),))


def _is_result(known: Known) -> bool:
    return any(expressions.is_result(each) for _, each in known)


def _probe(context: FunctionContext, subject: ast.expr, name: str, *, is_exact: bool) -> Outcomes:
    """Return the outcomes of `hasattr`, or of a `getattr` with a default.

    The latter is not exact: it may be false though the attribute is there.
    """
    known = expressions.read(context, subject)
    route = expressions.route_to(context, known[0][1], name) if len(known) == 1 else None
    if is_marker(name):
        return BranchFacts(), BranchFacts()
    if route is None or "config" in last_name(subject):
        if is_exact:
            return BranchFacts((EXAMINED,)), BranchFacts((EXAMINED,))
        # A setting that is missing counts as off. On any other object the failing branch is a fallback.
        if "config" in last_name(subject):
            return BranchFacts((Condition(Kind.OPTION, f"config.{name}"),)), BranchFacts()
        return BranchFacts(), BranchFacts((EXAMINED,))
    there = expressions.exists(route)
    missing = negate(there) if is_exact else any_of([negate(there), EXAMINED])
    return BranchFacts((there,)), BranchFacts((missing,))


def _speaks_of_releases(node: ast.expr) -> bool:
    return any(_OF_RELEASES.search(last_name(each)) for each in ast.walk(node) if isinstance(each, ast.expr))


def _outcome(context: FunctionContext, condition: Condition) -> BranchFacts | None:
    """Return what is worth reporting of a branch's condition. None if it never holds."""
    if condition == NEVER:
        return None
    terms = (_if_unusual(context, term) for term in conjuncts(condition))
    return BranchFacts(tuple(term for term in terms if term not in (ALWAYS, SILENT, UNKNOWN)))


def _if_unusual(context: FunctionContext, condition: Condition) -> Condition:
    """Return a condition less the options that hold by default, or that cannot be told."""
    if condition.kind in (Kind.ALL, Kind.ANY):
        terms = [_if_unusual(context, term) for term in condition.terms]
        return all_of(terms) if condition.kind is Kind.ALL else any_of(terms)
    option = condition.leaves()[0]
    if option.kind is not Kind.OPTION:
        return condition
    is_set = bool(must_be_set(condition))
    if option.name.rpartition(".")[2] in _ON_BY_DEFAULT:
        return ALWAYS if is_set or option.op else condition
    if option.name not in context.defaults:
        is_setting = "." in option.name or option.name.startswith("$")
        return (
            condition if is_setting and is_set and option.value not in (*_DEFAULT_VALUES, "None") else ALWAYS
        )
    if context.routine.is_replacement and option.value == "None":
        return condition
    default = context.defaults[option.name]
    if type(default) is not ast.Constant or option.op not in ("", "==", "!="):
        return ALWAYS
    holds = (str(default.value) == option.value) == (option.op == "==") if option.op else bool(default.value)
    return ALWAYS if holds == (condition.kind is not Kind.NOT) else condition
