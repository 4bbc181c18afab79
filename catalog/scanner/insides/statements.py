"""Reading a function's statements in order. Every branch is read, and the variables merge where they meet."""

import ast
import re
from collections.abc import Iterable

from catalog.domain.conditions import Condition, Kind, all_of
from catalog.domain.insides import RESULT, Action
from catalog.scanner.code.syntax import Def, dotted_name, last_name, statements_in
from catalog.scanner.insides import branching
from catalog.scanner.insides.expressions import items_of, read
from catalog.scanner.insides.objects import Keys, Known, UpstreamObject, instance_route, merged
from catalog.scanner.insides.state import EXAMINED, FunctionContext
from catalog.scanner.state.guards import concerns_release
from catalog.scanner.state.values import Function, Names, Ref, Test, Unknown, Value, When, choice

Ending = tuple[When, dict[str, Known], Names]
# The calls whose results the evaluator understands, and that later tests may depend on.
_TELLING = re.compile(r"getattr|import_module|signature|getenv|parse|.*[vV]ersion.*")
# Subclasses differ too much for these to say what an object has.
_TOO_GENERAL = re.compile(r"(Pre[tT]rained|Auto|_Base)\w+")
_CHEAP = (ast.Name, ast.Attribute, ast.Constant)


def read_block(context: FunctionContext, body: list[ast.stmt]) -> bool:
    """Read a block, and say whether its end is reached. What an early exit implies stays in the guards."""
    context.frame.machine.tick(context.frame, len(body))
    for node in body:
        match node:
            case ast.Assign(targets, value):
                _assignment(context, targets, value)
            case ast.AnnAssign(target, annotation, value):
                if value:
                    _assignment(context, [target], value)
                if type(target) is ast.Name and (known := annotated(context, annotation)):
                    context.known[target.id] = known
            case ast.AugAssign(target, _, value):
                read(context, value)
                _assign(context, target, (), node.lineno)
            case ast.Expr(value):
                read(context, value)
            case ast.Return(value):
                known = read(context, value) if value else ()
                context.returned.append((tuple(context.frame.guards), known))
                return False
            case ast.Raise() | ast.Continue() | ast.Break():
                return False
            case ast.If() if not _if(context, node):
                return False
            case ast.Assert(test):
                if passed := branching.outcomes(context, test)[0]:
                    branching.enter(
                        context, passed._replace(when=tuple(filter(concerns_release, passed.when)))
                    )
            case ast.For() | ast.While():
                _loop(context, node)
            case ast.With() if not _with(context, node):
                return False
            case ast.Try() if not _try(context, node):
                return False
            case ast.Import() | ast.ImportFrom():
                _leave_to_evaluator(context, node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                _define(context, node)
            case ast.Delete(targets):
                for each in targets:
                    context.forget(dotted_name(each.value if type(each) is ast.Subscript else each))
            case ast.Match():
                _forget_bound(context, [node])
    return True


def annotated(context: FunctionContext, annotation: ast.expr | None) -> Known:
    """Return an instance of the one upstream class that an annotation names."""
    match annotation:
        case ast.Subscript(outer, inner) if last_name(outer) == "Optional":
            return annotated(context, inner)
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)):
            return annotated(context, inner)
        case ast.Constant(str(name)) if name.isidentifier():
            return annotated(context, ast.Name(name))
        case ast.Name() | ast.Attribute() if not _TOO_GENERAL.fullmatch(last_name(annotation)):
            machine = context.frame.machine
            kind = machine.peek(context.frame, annotation)
            if type(kind) is Ref and machine.knowledge.is_model_code(kind.dotted):
                return (((), UpstreamObject(instance_route(kind))),)
    return ()


def _assignment(context: FunctionContext, targets: list[ast.expr], value: ast.expr) -> None:
    seen: Value | None = None
    if isinstance(value, ast.Compare | ast.BoolOp | ast.UnaryOp) or last_name(_callee(value)) == "hasattr":
        known: Known = ()
        passed, failed = branching.outcomes(context, value)
        if passed and failed and any(map(_concerns_upstream, passed.when)):
            seen = Test(all_of(passed.when))
    else:
        known = read(context, value)
        if type(targets[0]) is ast.Name and _is_telling(value):
            seen = context.frame.machine.evaluate(context.frame, value)
    for target in targets:
        # An option stays one when it is only given its default: `x = x if x is not None else config.x`.
        if type(target) is ast.Name and target.id in context.defaults and type(value) is ast.IfExp:
            continue
        _assign(context, target, known, target.lineno, seen)
        match target, value:
            case ast.Name(name), ast.Call(ast.Name("getattr"), [_, ast.Constant(str()), _]) as call:
                context.looked_up[name] = call


def _concerns_upstream(condition: Condition) -> bool:
    return concerns_release(condition) or EXAMINED in condition.leaves()


def _callee(node: ast.expr) -> ast.expr | None:
    return node.func if type(node) is ast.Call else None


def _is_telling(value: ast.expr) -> bool:
    """Whether an expression is worth giving to the evaluator, since later tests may depend on it."""
    return isinstance(value, _CHEAP) or bool(_TELLING.fullmatch(last_name(_callee(value))))


def _assign(
    context: FunctionContext, target: ast.expr, known: Known, line: int, seen: Value | None = None
) -> None:
    """Give a target what is known of a value. `seen` is that value as the evaluator sees it."""
    match target:
        case ast.Name(name):
            context.forget(name)
            context.frame.scope.names[name] = seen or Unknown(name, maker="element")
            if known:
                context.known[name] = known
        case ast.Tuple(parts) | ast.List(parts):
            fixed = sum(type(part) is not ast.Starred for part in parts)
            for when, each in known:
                if type(each) is UpstreamObject and each.route.endswith(RESULT) and not each.own:
                    context.note(
                        Action.UNPACK, line, each.route, when, values=fixed, open_ended=fixed < len(parts)
                    )
            for part in parts:
                _assign(context, part.value if type(part) is ast.Starred else part, (), line)
        case ast.Attribute(owner, name):
            # The owner of a patch is checked as its target.
            before = len(context.routine.uses)
            holders = read(context, owner)
            if any(type(each) is Ref for _, each in holders):
                del context.routine.uses[before:]
            if any(type(each) is UpstreamObject and not each.own for _, each in holders):
                context.routine.set_on_upstream.add(name)
            context.forget(dotted_name(target))
            context.known[dotted_name(target) or "."] = ()
        case ast.Subscript(ast.Name(name), key) if tables := context.known.get(name):
            is_text = type(key) is ast.Constant and type(key.value) is str
            added = ((ast.literal_eval(key), ()),) if is_text else ()
            context.known[name] = tuple(
                (when, Keys(each.names + added, each.complete and is_text) if type(each) is Keys else each)
                for when, each in tables
            )


def _if(context: FunctionContext, node: ast.If) -> bool:
    passed, failed = branching.outcomes(context, node.test)
    # A part of a longer test may be missing from the conditions.
    is_told = not (passed and failed) or (
        type(node.test) is not ast.BoolOp and bool(passed.when) and all(map(concerns_release, passed.when))
    )
    return _branches(context, [(passed, node.body), (failed, node.orelse)], is_told=is_told)


def _branches(
    context: FunctionContext,
    branches: Iterable[tuple[branching.BranchFacts | None, list[ast.stmt]]],
    *,
    is_told: bool,
) -> bool:
    """Read each branch, merge the variables, and return whether any reaches its end.

    `is_told` says that a branch is taken whenever its conditions hold.
    """
    guards, names = context.frame.guards, context.frame.scope.names
    known_before, names_before, base = context.known, dict(names), len(guards)
    endings: list[Ending] = []
    for outcome, body in branches:
        if outcome is not None:
            context.known = dict(known_before)
            branching.enter(context, outcome)
            start = len(context.routine.uses)
            if read_block(context, body):
                endings.append((tuple(guards[base:]), context.known, dict(names)))
            if not is_told:
                context.routine.end_branch(start)
            del guards[base:]
            names.clear()
            names.update(names_before)
    if len(endings) == 1:
        guards += endings[0][0]
        context.known = endings[0][1]
        names.update(endings[0][2])
    elif endings:
        _merge(context, endings, known_before)
    return bool(endings)


def _merge(context: FunctionContext, endings: list[Ending], before: dict[str, Known]) -> None:
    """Make each variable stand for what it may be after any of these branches."""
    context.known = {}
    for name in dict.fromkeys(name for _, known, _ in endings for name in known):
        ways = [(when, known.get(name, ())) for when, known, _ in endings]
        is_assigned = any(
            names.get(name) is not context.frame.scope.names.get(name) for _, _, names in endings
        )
        if is_assigned or any(type(each) is Keys for _, known in ways for _, each in known):
            context.known[name] = _merged_keys(ways) or _unless_converted(merged(ways))
        elif name in before or all(known == ways[0][1] for _, known in ways):
            # A test of its class holds only inside the branch.
            context.known[name] = before.get(name, ways[0][1])
    for name in dict.fromkeys(name for _, _, names in endings for name in names):
        values = [(when, names[name]) for when, _, names in endings if name in names]
        is_same = all(value is values[0][1] for _, value in values)
        context.frame.scope.names[name] = values[0][1] if is_same else choice(values)


def _unless_converted(known: Known) -> Known:
    """Drop upstream's object where a branch puts the project's own in its place: later lines expect that."""
    if any(type(each) is UpstreamObject and each.own for _, each in known):
        return tuple(
            (when, each)
            for when, each in known
            if type(each) is not UpstreamObject or each.own or any(map(concerns_release, when))
        )
    return known


def _merged_keys(ways: list[tuple[When, Known]]) -> Known:
    """Return one dict for those of all branches, if each has one."""
    tables = [(when, known[0][1]) for when, known in ways if len(known) == 1 and type(known[0][1]) is Keys]
    if len(tables) < len(ways):
        return ()
    names = [
        (name, added if all((name, added) in other.names for _, other in tables) else (*when, *added))
        for when, table in tables
        for name, added in table.names
    ]
    is_whole = all(table.complete and table.names == tables[0][1].names for _, table in tables)
    return (((), Keys(tuple(dict.fromkeys(names)), is_whole)),)


def _loop(context: FunctionContext, node: ast.For | ast.While) -> None:
    if isinstance(node, ast.While):
        entered = branching.outcomes(context, node.test)[0]
    else:
        entered, target, source = branching.BranchFacts(), node.target, node.iter
        match target, source:
            case ast.Tuple([index, item]), ast.Call(ast.Name("enumerate"), [listed, *_]):
                _assign(context, index, (), node.lineno)
                target, source = item, listed
        _assign(
            context, target, items_of(read(context, source)) if type(target) is ast.Name else (), node.lineno
        )
    _branches(context, [(entered, node.body), (branching.BranchFacts(), [])], is_told=_is_over_layers(node))


def _is_over_layers(node: ast.For | ast.While) -> bool:
    """Whether a loop goes through a model's layers, of which there is always one."""
    parts = ast.walk(node.iter) if type(node) is ast.For else ()
    return any(isinstance(each, ast.expr) and last_name(each).endswith("layers") for each in parts)


def _with(context: FunctionContext, node: ast.With) -> bool:
    guards: list[Condition] = []
    for each in node.items:
        read(context, each.context_expr)
        if last_name(_callee(each.context_expr)) == "suppress":
            guards.append(EXAMINED)
        if each.optional_vars:
            _assign(context, each.optional_vars, (), node.lineno)
    if not guards:
        return read_block(context, node.body)
    with context.frame.assuming(tuple(guards)):
        read_block(context, node.body)
    return True


def _try(context: FunctionContext, node: ast.Try) -> bool:
    """Read a `try`, and return whether its end is reached.

    A handler is a fallback, so nothing in it is noted, and the names that it binds become unknown.
    """
    if all(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body) and not node.orelse:
        return _leave_to_evaluator(context, node)
    caught = [
        last_name(error) or "BaseException"
        for handler in node.handlers
        if not isinstance(handler.body[-1], ast.Raise)
        for error in getattr(handler.type, "elts", [handler.type])
    ]
    # After an import that may fail, the rest of the block runs only in some releases.
    may_stop = caught and any(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    with context.frame.assuming((EXAMINED,) if may_stop else (Condition(Kind.TRY, names=tuple(caught)),)):
        reached = read_block(context, node.body + node.orelse)
    _forget_bound(context, [each for handler in node.handlers for each in handler.body])
    if caught and not reached:
        context.frame.guards.append(EXAMINED)
    return read_block(context, node.finalbody) and (reached or bool(caught))


def _forget_bound(context: FunctionContext, body: list[ast.stmt]) -> None:
    """Make the names that these statements bind unknown."""
    for statement in statements_in(body):
        for target in getattr(statement, "targets", ()):
            _assign(context, target, (), statement.lineno)
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            _assign(context, ast.Name(alias.asname or alias.name), (), statement.lineno)


def _leave_to_evaluator(context: FunctionContext, node: ast.stmt) -> bool:
    """Have the evaluator run an import, or a `try` of imports, and return whether its end is reached."""
    for statement in statements_in([node]):
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            context.forget(alias.asname or alias.name)
    return context.frame.machine.execute(context.frame, [node])


def _define(context: FunctionContext, node: Def | ast.ClassDef) -> None:
    frame = context.frame
    for each in [*node.decorator_list, *getattr(node, "bases", ())]:
        read(context, each)
    if frame.function is None:
        return  # the evaluator has the top level's definitions
    context.forget(node.name)
    if isinstance(node, ast.ClassDef):
        frame.scope.names[node.name] = frame.machine.facts.definitions.get(frame.at(node), Unknown(node.name))
    else:
        frame.scope.names[node.name] = Function(node, frame.scope, frame.prefix + node.name, frame.at(node))
