"""Reading expressions: the attributes and items that they take from upstream objects."""

import ast
import re

from catalog.domain.conditions import Condition, Kind
from catalog.domain.insides import ITEM, OF_TENSORS, RESULT, Action
from catalog.scanner.code.syntax import dotted_name
from catalog.scanner.evaluation.names import attribute, look_up
from catalog.scanner.insides import branching, calls
from catalog.scanner.insides.objects import Keys, Known, Option, UpstreamObject, known_of, names_set_on_self
from catalog.scanner.insides.state import FunctionContext
from catalog.scanner.state.values import Class, Function, Module, Ref, When

_MOST_STEPS = 8
# These are torch's, or lead to it. No check would come of following them.
_OF_TORCH = OF_TENSORS | {"training", "weight", "bias", "parameters", "named_parameters", "modules", "eval"}
_TORCH_LAYER = re.compile(r"proj$|act_fn$|dropout$|^lm_head$|^fc\d$|^dense|^embed_tokens$|norm\d?$")
_OPAQUE = (ast.Constant, ast.Lambda, ast.JoinedStr)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)


def read(context: FunctionContext, node: ast.expr) -> Known:
    """Note the uses in an expression, and return what it may stand for."""
    if type(node) is ast.Name:
        known = context.known.get(node.id)
        return known_of(look_up(context.frame, node.id)) if known is None else known
    if type(node) is ast.Attribute:
        return _attribute(context, node)
    if type(node) is ast.Call:
        return calls.read_call(context, node)
    if type(node) is ast.Subscript:
        base = read(context, node.value)
        read(context, node.slice)
        return base if type(node.slice) is ast.Slice and items_of(base) else items_of(base)
    if type(node) is ast.Dict:
        return _dict(context, node)
    if type(node) is ast.IfExp:
        return _conditional(context, node)
    if type(node) is ast.BoolOp:
        branching.outcomes(context, node)
    elif isinstance(node, _COMPREHENSIONS):
        _comprehension(context, node)
    elif type(node) is ast.NamedExpr:
        read(context, node.value)
        context.known[node.target.id] = ()
    elif not isinstance(node, _OPAQUE):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                read(context, child)
    return ()


def items_of(known: Known) -> Known:
    """Return an item of a list of sub-modules. What a call gave is no such list."""
    return tuple(
        (when, UpstreamObject(each.route + ITEM))
        for when, each in known
        if type(each) is UpstreamObject
        and each.route
        and not each.own
        and not each.route.endswith((RESULT, ITEM))
    )


def member(context: FunctionContext, base: Known, name: str, line: int | None) -> Known:
    """Return an attribute of each alternative. With a line, the read raises if it is missing."""
    found: list[tuple[When, Option]] = []
    for when, each in base:
        if (
            type(each) is UpstreamObject
            and each.own
            and (own := _own_member(context, each, each.own, name)) is not None
        ):
            found += [((*when, *inner), value) for inner, value in own]
        elif isinstance(each, Class | Module):
            found += [
                ((*when, *inner), value) for inner, value in known_of(attribute(context.frame, each, name))
            ]
        elif route := route_to(context, each, name):
            if line and name not in context.probed and name != "__init__":
                context.note(Action.READ, line, route, when)
            if type(each) is Ref:
                found.append((when, Ref(route)))
            elif not (_TORCH_LAYER.search(name) or is_result(each)):
                found.append((when, UpstreamObject(route)))
    return tuple(found)


def route_to(context: FunctionContext, base: Option, name: str) -> str | None:
    """Return the route to an attribute, if it is worth checking."""
    if name.startswith("__") and name != "__init__":
        return None
    if type(base) is Ref:
        is_checked = context.frame.machine.knowledge.is_model_code(base.dotted) and "[" not in base.dotted
        return f"{base.dotted}.{name}" if is_checked else None
    if type(base) is not UpstreamObject or not base.route or (name in _OF_TORCH and not is_result(base)):
        return None
    return f"{base.route}.{name}" if base.route.rpartition(RESULT)[2].count(".") < _MOST_STEPS else None


def is_result(thing: Option) -> bool:
    """Whether it is what a function returned, and not an object of a class that was named."""
    route = thing.route if type(thing) is UpstreamObject else ""
    return route.endswith(RESULT) and not route.rpartition(".")[2].lstrip("_")[:1].isupper()


def exists(route: str) -> Condition:
    return Condition(Kind.EXISTS, route)


def _attribute(context: FunctionContext, node: ast.Attribute) -> Known:
    found = member(context, read(context, node.value), node.attr, node.end_lineno)
    return context.known.get(dotted_name(node), found)


def _own_member(context: FunctionContext, thing: UpstreamObject, kind: Class, name: str) -> Known | None:
    """Return what the project's own classes have by this name. None if they leave it to upstream's."""
    lineage = kind.lineage
    for each in lineage[lineage.index(thing.after) + 1 :] if thing.after in lineage else lineage:
        if name in each.names:
            value = each.names[name]
            return (((), value),) if type(value) is Function and not value.is_property else ()
    if thing.after:
        return None
    for each in lineage + kind.heirs:
        if each.set_on_self is None:
            for method in each.names.values():
                if type(method) is Function and not isinstance(method.node, ast.Lambda):
                    context.frame.machine.project.body_of(method.node, method.place.path)
            each.set_on_self = names_set_on_self(each.node)
        if (
            "__getattr__" in each.names
            or name in each.names
            or name in each.fields
            or name in each.set_on_self
        ):
            return ()
    return None


def _dict(context: FunctionContext, node: ast.Dict) -> Known:
    for each in filter(None, [*node.keys, *node.values]):
        read(context, each)
    names = [key.value for key in node.keys if type(key) is ast.Constant and type(key.value) is str]
    return (((), Keys(tuple((name, ()) for name in names), complete=len(names) == len(node.keys))),)


def _conditional(context: FunctionContext, node: ast.IfExp) -> Known:
    found: list[tuple[When, Option]] = []
    for outcome, branch in zip(branching.outcomes(context, node.test), (node.body, node.orelse), strict=True):
        if outcome:
            with branching.supposing(context, outcome):
                found += [((*outcome.when, *when), each) for when, each in read(context, branch)]
    return tuple(found)


def _comprehension(
    context: FunctionContext, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> None:
    outer, start = context.known, len(context.routine.uses)
    context.known = dict(outer)
    with context.frame.assuming(()):
        for loop in node.generators:
            items = items_of(read(context, loop.iter))
            for each in ast.walk(loop.target):
                if type(each) is ast.Name:
                    context.known[each.id] = items if each is loop.target else ()
            for test in loop.ifs:
                if passed := branching.outcomes(context, test)[0]:
                    branching.enter(context, passed)
        for result in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            read(context, result)
    context.routine.end_branch(start)
    context.known = outer
