"""Evaluating expressions."""

import ast
from collections.abc import Callable
from typing import Any

from catalog.domain.conditions import ALWAYS, NEVER, Condition, all_of, any_of, conjuncts, negate
from catalog.scanner import limits
from catalog.scanner.evaluation import calls, literals, names, strings, tables
from catalog.scanner.evaluation.hardware_tests import device_comparison, hardware_test
from catalog.scanner.evaluation.intrinsics import note_read
from catalog.scanner.evaluation.truth import compare, truth
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import bounded
from catalog.scanner.state.values import (
    NONE,
    UNKNOWN,
    Choice,
    Class,
    Const,
    Function,
    InstalledVersion,
    Ref,
    Table,
    TableEntry,
    Test,
    Text,
    Unknown,
    Value,
    When,
    choice,
    is_data,
    is_given,
    options,
    text_of,
)

_OPERATORS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.GtE: ">=",
    ast.Gt: ">",
    ast.Is: "is",
    ast.IsNot: "is",
    ast.In: "in",
    ast.NotIn: "in",
}
_JOINING = (ast.Add, ast.BitOr, ast.Mod)
Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(frame: Frame, node: ast.expr) -> Value:
    """Return what an expression may stand for."""
    if type(node) is ast.Name:
        value = names.look_up(frame, node.id)
    else:
        handler = _HANDLERS.get(type(node))
        value = handler(frame, node) if handler else UNKNOWN
    if type(value) is Choice:
        frame.machine.tick(frame, len(value.options) // 4)
        if frame.run.steps > limits.CURIOUS_STEPS and is_data(each for _, each in value.options):
            return UNKNOWN
    elif (
        (type(value) is Function or type(value) is Class)
        and not frame.caller
        and _names_it(frame, node, value)
    ):
        frame.note_mention(value.place)
    return value


def _names_it(frame: Frame, node: ast.expr, definition: Function | Class) -> bool:
    """Whether the expression is a definition's own name, and not a local variable that holds it."""
    if type(node) is not ast.Name:
        return type(node) is ast.Attribute
    is_variable = frame.function is not None and frame.scope.names.get(node.id) is definition
    return not is_variable or definition.name.endswith(f".{node.id}")


def test(frame: Frame, node: ast.expr) -> Condition:
    """Return the condition under which an expression is true."""
    if device := hardware_test(node):
        return device
    if type(node) is ast.Compare:
        return _comparison(frame, node).condition
    if type(node) is ast.BoolOp:
        found, is_and = [], isinstance(node.op, ast.And)
        with frame.assuming(()):
            for operand in node.values[:50]:
                found.append(test(frame, operand))
                if found[-1] == (NEVER if is_and else ALWAYS):
                    break
                frame.guards += conjuncts(found[-1] if is_and else negate(found[-1]))
        return bounded(all_of(found) if is_and else any_of(found))
    return truth(frame, evaluate(frame, node))


def combine(frame: Frame, left: Value, op: ast.operator, right: Value) -> Value:
    """Return the result of `+`, `|` or `%` on tables or strings. Any other operation is unknown."""
    if type(op) not in _JOINING:
        return UNKNOWN
    if not isinstance(op, ast.Mod) and any(
        isinstance(each, Table) for _, each in options(left) + options(right)
    ):
        return tables.joined(frame, [left, right])
    if isinstance(op, ast.Add) and (_is_string(left) or _is_string(right)):
        return strings.concatenate([left, right])
    if isinstance(op, ast.Mod) and isinstance(left, Const) and isinstance(left.value, str):
        return strings.percent(left, right)
    return UNKNOWN


def _is_string(value: Value) -> bool:
    first = options(value)[0][1]
    return isinstance(first, Text) or text_of(first) is not None


def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if value is None:
        return NONE
    if isinstance(value, str):
        return Const(value) if len(value) <= limits.TEXT_LENGTH else strings.concatenate([Const(value)])
    return Const(value) if isinstance(value, (int, float)) and abs(value) < 2**63 else UNKNOWN


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    base = evaluate(frame, node.value)
    found = names.attribute(frame, base, node.attr)
    if type(found) is not Unknown:
        note_read(frame, found)
    elif found.name:
        frame.run.reads.add(found.name)
    return found


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    base = evaluate(frame, node.value)
    if isinstance(node.slice, ast.Slice):
        return _slice(frame, base, node.slice)
    key = evaluate(frame, node.slice)
    if type(base) is Ref and base.dotted == "os.environ" and (name := text_of(key)):
        return Unknown(f"${name}")
    return names.item(frame, base, key)


def _slice(frame: Frame, base: Value, node: ast.Slice) -> Value:
    bounds = [evaluate(frame, each) if each else NONE for each in (node.lower, node.upper)]
    ends = [each.value for each in bounds if isinstance(each, Const) and isinstance(each.value, int | None)]
    if len(ends) < 2 or node.step:
        return UNKNOWN
    if isinstance(base, Table) and base.complete:
        return Table(base.entries[slice(*ends)])
    if isinstance(base, Const) and isinstance(base.value, str):
        return Const(base.value[slice(*ends)], base.site, base.loose)
    if isinstance(base, InstalledVersion) and not ends[0] and ends[1] in (1, 2, 3):
        return InstalledVersion(base.library, ends[1], base.is_parsed)
    return base if isinstance(base, Unknown) else UNKNOWN


def _comprehension(frame: Frame, node: Comprehension) -> Value:
    table = Table([], keyed=isinstance(node, ast.DictComp))
    hidden = dict(frame.scope.names)
    _generate(frame, node, node.generators, table, len(frame.guards))
    frame.scope.names.update(hidden)
    values = table.values
    return values[0] if len(values) == 1 and isinstance(values[0], InstalledVersion) else table


def _generate(
    frame: Frame, node: Comprehension, loops: list[ast.comprehension], table: Table, base: int
) -> None:
    """Add a comprehension's entries to the table, for its remaining loops.

    `base` counts the guards that held before it began.
    """
    if not loops:
        when = tuple(frame.guards[base:])
        table.complete &= not when
        if isinstance(node, ast.DictComp):
            table.entries.append(TableEntry(evaluate(frame, node.value), evaluate(frame, node.key), when))
        else:
            table.entries.append(TableEntry(evaluate(frame, node.elt), None, when))
        return
    iterable = evaluate(frame, loops[0].iter)
    table.complete &= tables.is_whole(iterable)
    for entry in tables.elements(frame, iterable):
        frame.machine.assign(frame, loops[0].target, entry.value)
        kept = all_of(test(frame, each) for each in loops[0].ifs)
        if kept != NEVER and len(table.entries) < limits.TABLE_ENTRIES:
            with frame.assuming(entry.when + conjuncts(kept)):
                _generate(frame, node, loops[1:], table, base)


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [
        evaluate(frame, each.value if isinstance(each, ast.FormattedValue) else each) for each in node.values
    ]
    return strings.concatenate(parts)


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    # A long sum nests to the left, deeper than recursion may go.
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = evaluate(frame, chain[-1].left)
    for link in reversed(chain):
        value = combine(frame, value, link.op, evaluate(frame, link.right))
    return value


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return Test(negate(test(frame, node.operand)))
    value = evaluate(frame, node.operand)
    if isinstance(node.op, ast.USub) and isinstance(value, Const) and isinstance(value.value, int):
        return Const(-value.value)
    return UNKNOWN


def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    """Return `a and b` or `a or b` as a test, or as a choice where it picks one of its operands."""
    if isinstance(node.op, ast.And) or any(
        isinstance(each, ast.Compare | ast.UnaryOp) for each in node.values
    ):
        return Test(test(frame, node))
    found: list[tuple[When, Value]] = []
    tests = []
    with frame.assuming(()):
        base = len(frame.guards)
        for operand in node.values[:50]:
            value = evaluate(frame, operand)
            last = operand is node.values[-1]
            kept = [
                (when, each)
                for when, each in options(value)
                if last or not isinstance(each, Const) or each.value
            ]
            found += [((*frame.guards[base:], *when), each) for when, each in kept]
            tests.append(truth(frame, value))
            if tests[-1] == ALWAYS:
                break
            frame.guards += conjuncts(negate(tests[-1]))
    is_test = all(
        isinstance(each, Test | Unknown) and not getattr(each, "shared", False) for _, each in found
    )
    return Test(bounded(any_of(tests))) if is_test and not _is_fallback(found) else choice(found)


def _is_fallback(found: list[tuple[When, Value]]) -> bool:
    """Whether the operands are like `given or computed()`, which picks a value and is no test."""
    return any(is_given(each) for _, each in found) and any(getattr(each, "maker", "") for _, each in found)


def _comparison(frame: Frame, node: ast.Compare) -> Test:
    if device := device_comparison(node):
        return Test(device if type(node.ops[0]) is ast.Eq else negate(device))
    left, found = evaluate(frame, node.left), []
    for at, operand in enumerate(node.comparators):
        op, right = type(node.ops[at]), evaluate(frame, operand)
        if right is NONE and type(node.left) is ast.Attribute and type(left) is Unknown:
            frame.run.reads.discard(left.name)  # filling an empty slot wraps nothing
        condition = compare(frame, left, _OPERATORS[op], right)
        found.append(negate(condition) if op is ast.IsNot or op is ast.NotIn else condition)
        left = right
    return Test(found[0] if len(found) == 1 else all_of(found))


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    condition = test(frame, node.test)
    found = []
    for branch, holds in ((node.body, condition), (node.orelse, negate(condition))):
        if holds != NEVER:
            with frame.assuming(conjuncts(holds)):
                found.append((conjuncts(holds), evaluate(frame, branch)))
    return choice(found)


def _walrus(frame: Frame, node: ast.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    frame.machine.assign(frame, node.target, value)
    return value


def _yield(frame: Frame, node: ast.Yield | ast.YieldFrom) -> Value:
    value = evaluate(frame, node.value) if node.value else NONE
    entries = tables.elements(frame, value) if isinstance(node, ast.YieldFrom) else [TableEntry(value)]
    frame.yields += [((*frame.guards, *entry.when), entry.value) for entry in entries]
    frame.cleaning_up = True
    return UNKNOWN


def _lambda(frame: Frame, node: ast.Lambda) -> Value:
    if frame.caller is None and type(node.body) is ast.Call and type(node.body.func) is ast.Name:
        evaluate(frame, node.body.func)  # for the mention: the body itself runs only if it is called
    return Function(node, frame.scope, f"{frame.prefix}lambda", frame.at(node))


_HANDLERS: dict[type, Callable[[Frame, Any], Value]] = {
    ast.Lambda: _lambda,
    ast.Await: lambda frame, node: evaluate(frame, node.value),
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: calls.evaluate_call,
    ast.Dict: literals.evaluate_dict,
    ast.JoinedStr: _formatted,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _comparison,
    ast.IfExp: _conditional,
    ast.NamedExpr: _walrus,
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set), literals.evaluate_sequence),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
}
