"""Reading calls: what they pass to upstream, and which of the project's helpers they lead to."""

import ast
import re
from dataclasses import dataclass, field, replace

from catalog.domain.conditions import negate
from catalog.domain.insides import RESULT, Action
from catalog.domain.scan import ReplacementBinding
from catalog.scanner.code.syntax import dotted_name, last_name, parameter_names
from catalog.scanner.insides import expressions
from catalog.scanner.insides.objects import Keys, Known, Option, UpstreamObject, instance_route, outside_base
from catalog.scanner.insides.state import FunctionContext
from catalog.scanner.state.values import Class, Function, Ref, When

# How code names what it has replaced.
_ORIGINAL = re.compile(r"orig|(^|[._])old|prev|wrapped|stock|upstream", re.IGNORECASE)
_LEAVING_KEYS = ("get", "items", "keys", "values")


@dataclass
class CallArguments:
    """A call's arguments, each with its syntax and what is known of it."""

    positional: list[tuple[ast.expr, Known]] = field(default_factory=list)
    named: dict[str, tuple[ast.expr, Known]] = field(default_factory=dict)
    splatted: list[Known] = field(default_factory=list)
    has_star: bool = False


def read_call(context: FunctionContext, node: ast.Call) -> Known:
    """Note the uses in a call, and return what is known of its result."""
    match node:
        case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *default]):
            return _getattr(context, expressions.read(context, owner), name, default, node.lineno)
        case ast.Call(ast.Name("super"), named):
            # `super(Base, self)` passes over the class that the project's own derives from.
            is_plain = context.owner and (not named or last_name(named[0]) == context.owner.node.name)
            return (
                (((), replace(context.receiver, after=context.owner)),)
                if context.receiver and is_plain
                else ()
            )
        case ast.Call(ast.Name("list" | "tuple" | "reversed"), [inner]):
            listed = expressions.read(context, inner)
            return listed if expressions.items_of(listed) else ()
    receiver: Known = ()
    if type(node.func) is ast.Attribute:
        receiver = expressions.read(context, node.func.value)
        callee = expressions.member(context, receiver, node.func.attr, node.func.end_lineno)
        callee = context.known.get(dotted_name(node.func), callee)
        if node.func.attr not in _LEAVING_KEYS:
            _lose_keys(context, node.func.value)
    else:
        callee = expressions.read(context, node.func)
    arguments = _arguments(context, node)
    if last_name(node.func) == "dict" and not node.args:
        return (((), Keys(tuple((name, ()) for name in arguments.named), not arguments.splatted)),)
    if _ORIGINAL.search(dotted_name(node.func)) or (arguments.has_star and arguments.splatted):
        context.routine.delegates = True
    if type(node.func) is ast.Name:
        _note_guarded_name(context, node.func)
    own = next((each for _, each in receiver if type(each) is UpstreamObject and each.own), None)
    found: list[tuple[When, Option]] = []
    for when, each in callee:
        with context.frame.assuming(when):
            results = _call(context, node, each, arguments, own and replace(own, after=None))
        found += [((*when, *inner), result) for inner, result in results]
    if not found and last_name(node.func).startswith("from_") and len(receiver) == 1:
        # `Own.from_other(...)` makes an object of that class.
        return own_objects(context, kind) if type(kind := receiver[0][1]) is Class else ()
    return tuple(found)


def own_objects(context: FunctionContext, kind: Class) -> Known:
    """Return an instance of one of the project's classes, for each upstream base that it may have."""
    is_checked = context.frame.machine.knowledge.is_model_code
    bases = [(when, base) for when, base in outside_base(kind) or () if is_checked(base.dotted)]
    return tuple((when, UpstreamObject(instance_route(base), kind)) for when, base in bases) or (
        ((), UpstreamObject("", kind)),
    )


def _getattr(context: FunctionContext, owner: Known, name: str, default: list[ast.expr], line: int) -> Known:
    """Return what `getattr` gives: the attribute where it exists, and elsewhere the default."""
    if not default:
        return expressions.member(context, owner, name, line)
    found: list[tuple[When, Option]] = []
    fallback = expressions.read(context, default[0])
    for when, each in owner:
        if route := expressions.route_to(context, each, name):
            there = expressions.exists(route)
            value = expressions.member(context, ((when, each),), name, None)
            found += [((*inner, there), option) for inner, option in value]
            found += [((*when, negate(there), *inner), option) for inner, option in fallback]
    return tuple(found)


def _arguments(context: FunctionContext, node: ast.Call) -> CallArguments:
    found = CallArguments()
    for each in node.args:
        known = expressions.read(context, each)
        found.has_star |= type(each) is ast.Starred
        if not found.has_star:
            found.positional.append((each, known))
        _lose_keys(context, each)
    for keyword in node.keywords:
        known = expressions.read(context, keyword.value)
        if keyword.arg:
            found.named[keyword.arg] = keyword.value, known
        else:
            found.splatted.append(known)
    return found


def _lose_keys(context: FunctionContext, node: ast.expr) -> None:
    """Forget the keys of a dict that is handed on or whose method is called, since it may be filtered."""
    if type(node) is ast.Name and any(type(each) is Keys for _, each in context.known.get(node.id, ())):
        context.known[node.id] = ()


def _note_guarded_name(context: FunctionContext, name: ast.Name) -> None:
    """Note the upstream name without which a called top-level name is unbound or None."""
    frame = context.frame
    scope = frame.scope
    while scope.parent and name.id not in scope.names:
        scope = scope.parent
    if scope.parent is None and (needed := frame.machine.facts.guarded_names.get((frame.path, name.id))):
        context.note(Action.READ, name.lineno, needed.upstream, (), own_name=name.id)


def _call(
    context: FunctionContext,
    node: ast.Call,
    callee: Option,
    arguments: CallArguments,
    receiver: UpstreamObject | None,
) -> Known:
    """Note or follow a call of one possible callee, and return what is known of its result."""
    if type(callee) is Function:
        is_method = callee.owner is not None and callee.binding is ReplacementBinding.FUNCTION
        return _follow(context, callee, arguments, receiver if is_method else None)
    if type(callee) is Class:
        return _construct(context, node, callee, arguments)
    if type(callee) is Ref and context.frame.machine.knowledge.is_model_code(callee.dotted):
        route = callee.dotted
    elif (
        type(callee) is UpstreamObject and callee.route and not (callee.own or expressions.is_result(callee))
    ):
        route = callee.route
    else:
        return ()
    if "[" in route.replace("[]", ""):
        return ()
    _note_call(context, node, route, arguments, receiver.own if receiver else None)
    # With `return_dict`, the caller chooses the shape of the result.
    return () if _asks_for_a_tuple(arguments) else (((), UpstreamObject(route + RESULT)),)


def _asks_for_a_tuple(arguments: CallArguments) -> bool:
    given = arguments.named.get("return_dict")
    return given is not None and getattr(given[0], "value", None) is False


def _construct(context: FunctionContext, node: ast.Call, kind: Class, arguments: CallArguments) -> Known:
    """Read the construction of one of the project's classes, and return the new object."""
    made = own_objects(context, kind)
    initialiser = kind.declared("__init__")
    for when, thing in made:
        with context.frame.assuming(when):
            if type(initialiser) is Function and type(thing) is UpstreamObject:
                _follow(context, initialiser, arguments, thing)
            elif (
                type(thing) is UpstreamObject
                and thing.route
                and not (initialiser or kind.declared("__new__"))
            ):
                _note_call(context, node, f"{thing.route}.__init__", arguments, kind, kind.fields)
    return made


def _note_call(
    context: FunctionContext,
    node: ast.Call,
    route: str,
    given: CallArguments,
    own: Class | None,
    fields: list[str] | None = None,
) -> None:
    """Note a call, and once more for each keyword that a splatted dict has only under some condition."""
    keywords: list[tuple[str, When]] = [(name, ()) for name in given.named]
    open_ended = bool(fields)
    for splatted in given.splatted:
        tables = [(when, each) for when, each in splatted if type(each) is Keys]
        keywords += [(name, (*when, *added)) for when, each in tables for name, added in each.names]
        open_ended |= len(tables) != 1 or bool(tables[0][0]) or not tables[0][1].complete
    by_condition: dict[When, list[str]] = {(): []}
    for name, when in keywords:
        if name not in (fields or ()):
            by_condition.setdefault(when, []).append(name)
    line = node.func.end_lineno if type(node.func) is ast.Attribute else None
    for when, names in by_condition.items():
        context.note(
            Action.CALL,
            line or node.lineno,
            route,
            when,
            values=None if given.has_star or fields or when else len(given.positional),
            keywords=tuple(dict.fromkeys(names)),
            open_ended=open_ended or len(by_condition) > 1,
            own_name=own.node.name if own else "",
            is_saved=type(node.func) is ast.Name and RESULT not in route,
        )


def _follow(
    context: FunctionContext, function: Function, arguments: CallArguments, receiver: UpstreamObject | None
) -> Known:
    """Read one of the project's functions with what is known of these arguments."""
    positional, everything = parameter_names(function.node)
    if function.arguments or function.receiver or function.binding is ReplacementBinding.CLASSMETHOD:
        positional = positional[len(function.arguments) + (not function.arguments) :]
    passed = dict(zip(positional[bool(receiver) :], arguments.positional, strict=False))
    passed |= {name: each for name, each in arguments.named.items() if name in everything}
    known = {name: each for name, (_, each) in passed.items() if each}
    if receiver and positional:
        known[positional[0]] = (((), receiver),)
    return context.routine.read_function(
        context, function, known, {name: node for name, (node, _) in passed.items()}
    )
