"""Which code is read for its uses of upstream: the replacements, and what applies the patches."""

import ast
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from catalog.domain.insides import OF_TENSORS, SELF, Action, Method, Routine, Use
from catalog.domain.scan import Part, ReplacementBinding, ScannedPatch
from catalog.domain.signature import Signature
from catalog.domain.vocabulary import Role, Scope
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.code.spelling import is_class_name
from catalog.scanner.code.syntax import Def, Unparsable, parameter_names, statements_in
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.insides.calls import own_objects
from catalog.scanner.insides.expressions import exists
from catalog.scanner.insides.objects import Known, UpstreamObject, outside_base
from catalog.scanner.insides.state import FunctionContext, RoutineContext
from catalog.scanner.insides.statements import annotated, read_block
from catalog.scanner.state import values
from catalog.scanner.state.frames import Frame, Run
from catalog.scanner.state.values import Bound, Class, Const, Function, Unknown, Value, options
from catalog.scanner.triggers.callers import Callers, as_outer

_CALLED = ("__init__", "forward")
_TELLING_ATTRIBUTES = 3
_PROBE = re.compile(r"""\b(?:hasattr\([^,]+|getattr\([^,]+(?=,[^,()]+,)),\s*["'](\w+)["']""")
_OWN_CALL = re.compile(r"\bself\.(\w+)\(")
# An assignment to an attribute of some object, and a call that has that effect.
_STORE = re.compile(r"\.(\w+)(?:: [^=\n]+)? = ")
_REGISTER = re.compile(r"""\.(?:register_\w+|add_module)\(\s*["'](\w+)["']""")
_SETATTR = re.compile(r"""setattr\(\s*([^,]+),\s*["'](\w+)["']""")


class Routines:
    """Reads the replacements, the patching functions and their top levels for their uses of upstream."""

    def __init__(self, machine: Machine, callers: Callers) -> None:
        self._machine, self._callers, self._project = machine, callers, machine.project
        self._set_on_upstream: set[str] = set()

    def collect(self, patches: list[ScannedPatch], parts: dict[str, Part]) -> list[Routine]:
        real = [patch for patch in patches if patch.role is Role.PATCH]
        by_replacement = defaultdict(list)
        for patch in real:
            if patch.replacement_path and patch.replacement_line and (patch.target or _is_on_a_model(patch)):
                by_replacement[Place(patch.replacement_path, patch.replacement_line)].append(patch)
        found = [self._replacement(place, same) for place, same in sorted(by_replacement.items())]
        found += [self._patching(function) for function in patching_functions(self._machine, real)]
        found += [self._top_level(path) for path, part in sorted(parts.items()) if part is not Part.SUPPORT]
        kept = (replace(each, uses=self._worth_keeping(each.uses)) for each in found if each)
        return [each for each in kept if each.uses or each.is_replacement]

    def _replacement(self, place: Place, patches: list[ScannedPatch]) -> Routine | None:
        """Return the routine for the function or class that these patches put in place."""
        defined = self._written.get(place) or self._machine.facts.definitions.get(place)
        context = self._start(place, is_replacement=True)
        methods: list[Method] = []
        if type(defined) is Class:
            is_swapped_in = any(patch.idiom == "class-swap" for patch in patches)
            methods = list(self._read_class(context, defined, is_swapped_in))
        elif type(defined) is Function and isinstance(defined.node, Def):
            first = parameter_names(defined.node)[0][:1]
            owners = [(patch.target or "").split(".")[-2:][0] for patch in patches]
            is_method = first == ["self"] or (
                first != ["cls"]
                and all(map(is_class_name, owners))
                and defined.binding is ReplacementBinding.FUNCTION
            )
            self._read_alone(
                context, defined, dict.fromkeys(first if is_method else (), (((), UpstreamObject(SELF)),))
            )
            context.routine.uses += _returns(defined.node, place.path)
        else:
            return None
        uses, delegates = tuple(context.routine.uses), context.routine.delegates
        has_target = any(patch.target for patch in patches)
        receivers = () if has_target else self._receivers(uses, patches)
        if not (has_target or receivers):
            return None
        called = self._called_on_self(defined) if type(defined) is Class else set()
        own = tuple(each.name for each in methods if each.name in called)
        return Routine(*place, defined.name, True, uses, (), delegates, tuple(methods), (), receivers, own)

    def _called_on_self(self, kind: Class) -> set[str]:
        """Return the names of the methods that a class or its ancestors call on `self`."""
        bodies = (
            self._project.lines(each.path)[each.node.lineno : each.node.end_lineno] for each in kind.lineage
        )
        return {name for lines in bodies for name in _OWN_CALL.findall("\n".join(lines))}

    def _receivers(self, uses: tuple[Use, ...], patches: list[ScannedPatch]) -> tuple[str, ...]:
        """Return the classes that an object patched at run time may have, by what is read on it."""
        knowledge = self._machine.knowledge
        routes = (use.route.split(".") for use in uses if use.action is Action.READ)
        read = {route[1] for route in routes if route[0] == SELF and len(route) == 2}
        read = {name for name in read if name not in self._assigned[0] or knowledge.sets_anywhere(name)}
        if len(read) < _TELLING_ATTRIBUTES:
            return ()
        families = sorted({family for patch in patches for family in patch.families})
        return tuple(filter(None, (knowledge.only_class_with(each, read) for each in families)))

    def _read_class(self, context: FunctionContext, kind: Class, is_swapped_in: bool) -> Iterator[Method]:
        """Read each method of a replacement class, and yield those that can be compared with upstream's."""
        receivers = own_objects(context, kind)
        if is_swapped_in and not any(type(each) is UpstreamObject and each.route for _, each in receivers):
            # An object that is given another class keeps its attributes.
            receivers = (((), UpstreamObject(SELF, kind)),) if outside_base(kind) is not None else receivers
        for name in dict.fromkeys(name for each in kind.lineage for name in each.names):
            method = kind.declared(name)
            if type(method) is not Function or not isinstance(method.node, Def):
                continue
            is_plain = method.binding is ReplacementBinding.FUNCTION
            if not (is_swapped_in and name == "__init__"):
                first = parameter_names(method.node)[0][: int(is_plain)]
                # Upstream calls an override only while its own class has that method.
                bases = [
                    each.route for _, each in receivers[:1] if type(each) is UpstreamObject and each.route
                ]
                with context.frame.assuming(
                    tuple(exists(f"{base}.{name}") for base in bases if name not in _CALLED)
                ):
                    start = len(context.routine.uses)
                    self._read_alone(context, method, dict.fromkeys(first, receivers))
                if name != "__init__":
                    context.routine.end_branch(start)
            if is_plain and not method.is_property and not name.startswith("__"):
                yield Method(name, *method.place, str(Signature.from_ast(method.node.args)))

    def _patching(self, function: Function) -> Routine:
        context = self._start(function.place, is_replacement=False)
        self._read_alone(context, function, {})
        outer = as_outer(self._callers.conditions(function.place), ())
        return Routine(*function.place, function.name, uses=tuple(context.routine.uses), conditions=outer)

    def _top_level(self, path: str) -> Routine:
        context = self._start(Place(path), is_replacement=False)
        if not self._machine.relevance.hot_names(path).isdisjoint(self._project.outlines[path].top.words):
            context.probed = frozenset(_PROBE.findall(self._project.texts[path]))
            with suppress(limits.Exhausted, RecursionError, Unparsable):
                read_block(context, self._project.take_tree(path).body)
        outer = as_outer(self._callers.conditions(Place(path)), ()) if context.routine.uses else ()
        return Routine(path, 0, uses=tuple(context.routine.uses), conditions=outer)

    def _start(self, place: Place, *, is_replacement: bool) -> FunctionContext:
        """Return the context in which to begin reading a routine."""
        module = self._machine.load(place.path) or values.NameScope(place.path)
        outermost = Frame(self._machine, Run(place), module)
        # With a caller, the evaluator records nothing of what it is asked.
        frame = Frame(self._machine, outermost.run, values.NameScope(place.path, module), caller=outermost)
        return FunctionContext(
            RoutineContext(is_replacement, self._read_function, self._set_on_upstream), frame
        )

    def _read_alone(self, context: FunctionContext, function: Function, known: dict[str, Known]) -> None:
        """Read a function as upstream would call it. At a limit, the uses found so far are kept."""
        context.frame.run.steps = 0
        with suppress(limits.Exhausted, RecursionError, Unparsable):
            self._read_function(context, function, known, None)

    def _read_function(
        self,
        caller: FunctionContext,
        function: Function,
        known: dict[str, Known],
        passed: dict[str, ast.expr] | None,
    ) -> Known:
        """Read a function with what is known of its arguments. `passed` is None where upstream calls it."""
        node, routine, outer = function.node, caller.routine, caller.frame
        if not isinstance(node, Def) or outer.depth >= limits.HELPER_DEPTH or outer.is_running(function):
            return ()
        if passed is not None and not known and not self._names_upstream(function):
            return ()
        things = tuple(
            (name, each) for name in known for _, each in known[name] if type(each) is UpstreamObject
        )
        earlier = routine.results.setdefault((node, things), [])
        for guards, result in earlier:
            if guards.issubset(outer.guards) or len(earlier) >= limits.WAYS_TO_A_USE:
                return result
        scope = values.NameScope(function.scope.path, function.scope)
        frame = Frame(self._machine, outer.run, scope, function, outer, outer.depth + 1, f"{function.name}.")
        frame.guards = list(outer.guards)
        text = "\n".join(self._project.lines(scope.path)[node.lineno - 1 : node.end_lineno])
        context = FunctionContext(
            routine, frame, dict(known), probed=caller.probed.union(_PROBE.findall(text))
        )
        self._bind_parameters(context, caller, node, passed)
        first = next(iter(known.get((*parameter_names(node)[0], "")[0], ())), ((), None))[1]
        if function.owner and type(first) is UpstreamObject and first.own:
            context.receiver, context.owner = first, function.owner
        start = len(routine.uses)
        read_block(context, self._project.body_of(node, scope.path))
        if passed is not None and len(context.returned) > 1:
            routine.end_branch(start)
        results = [each for _, each in context.returned]
        result = results[0] if results and all(each == results[0] for each in results) else ()
        earlier.append((set(outer.guards), result))
        return result

    def _bind_parameters(
        self, context: FunctionContext, caller: FunctionContext, node: Def, passed: dict[str, ast.expr] | None
    ) -> None:
        """Give a function's parameters their values, from the call or else from their annotations."""
        signature, names = node.args, context.frame.scope.names
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [None] * (len(positional) - len(signature.defaults)) + list(signature.defaults)
        for each in filter(None, (signature.vararg, signature.kwarg)):
            names[each.arg] = Unknown(each.arg, maker="element")
        for each, default in zip(
            positional + signature.kwonlyargs, defaults + signature.kw_defaults, strict=True
        ):
            given = (passed or {}).get(each.arg)
            if passed is None or (type(given) is ast.Name and given.id == each.arg in caller.defaults):
                names[each.arg] = Unknown(each.arg, (context.frame.place, each.arg))
                context.defaults[each.arg] = default if passed is None else caller.defaults[each.arg]
            elif type(given) is ast.Constant:
                names[each.arg] = self._machine.evaluate(context.frame, given)
            else:
                names[each.arg] = Unknown(each.arg, maker="element")
            if each.arg not in context.known and not isinstance(names[each.arg], Const):
                context.known[each.arg] = annotated(context, each.annotation)

    def _names_upstream(self, function: Function) -> bool:
        """Whether a helper that is given no upstream object may use one all the same."""
        unit = self._project.unit_at(function.place)
        return unit is None or not self._machine.relevance.hot_names(unit.place.path).isdisjoint(unit.words)

    def _worth_keeping(self, uses: tuple[Use, ...]) -> tuple[Use, ...]:
        """Drop repetitions, and the reads of attributes that the project itself sets on some object."""
        kept: dict[object, list[int]] = {}
        on_objects, on_configs = self._assigned
        for at, use in enumerate(uses):
            holder, _, name = use.route.rpartition(".")
            assigned = on_configs if holder.lower().rstrip("()").endswith("config") else on_objects
            is_instances = holder.startswith(SELF) or "(" in holder
            if (
                use.action is Action.READ
                and is_instances
                and name not in OF_TENSORS
                and (name in assigned or name in self._set_on_upstream)
            ):
                continue
            # One read shows as well as many that a result is no tensor.
            route = holder if use.action is Action.READ and name in OF_TENSORS else use.route
            same = kept.setdefault(
                use._replace(
                    route=route,
                    path="",
                    line=use.line * (use.action != Action.READ),
                    conditions=(),
                    ahead_of=None,
                ),
                [],
            )
            if use.ahead_of is None:
                # A line that always runs shows more than one in a branch that may never be taken.
                same[:] = (
                    each
                    for each in same
                    if uses[each].ahead_of is None or uses[each].conditions != use.conditions
                )
            if len(same) < limits.WAYS_TO_A_USE and not any(
                set(uses[each].conditions) <= set(use.conditions) for each in same
            ):
                same.append(at)
        return _only(uses, sorted(at for same in kept.values() for at in same))

    @cached_property
    def _assigned(self) -> tuple[set[str], set[str]]:
        """The attributes that the project sets on objects other than `self`, and those set on configs."""
        on_objects: set[str] = set()
        on_configs: set[str] = set()
        for text in self._project.texts.values():
            matches = (*_STORE.finditer(text), *_REGISTER.finditer(text))
            stores = [(text[max(each.start() - 6, 0) : each.start()], each[1]) for each in matches]
            for holder, name in stores + _SETATTR.findall(text):
                if holder.lower().endswith(("config", "cfg")):
                    on_configs.add(name)
                elif not holder.endswith("self"):
                    on_objects.add(name)
        return on_objects, on_configs

    @cached_property
    def _written(self) -> dict[Place, Function | Class]:
        """Each replacement as it was written. A closure keeps the variables on which all its writes agree."""
        found: dict[Place, Function | Class] = {}
        for write in self._machine.facts.writes:
            for _, value in options(write.store.value) if write.store.value else ():
                if defined := _definition(value):
                    earlier = found.setdefault(defined.place, defined)
                    if type(earlier) is Function and type(defined) is Function:
                        found[defined.place] = _agreeing(earlier, defined)
        return found


def patching_functions(machine: Machine, patches: list[ScannedPatch]) -> list[Function]:
    """Return the functions in which these patches are applied."""
    wanted = {(patch.path, patch.function) for patch in patches}
    defined = sorted(machine.facts.definitions.items(), key=lambda item: item[0])
    return [each for place, each in defined if type(each) is Function and (place.path, each.name) in wanted]


def _only(uses: tuple[Use, ...], kept: list[int]) -> tuple[Use, ...]:
    """Return the uses at these positions, each with how many of the others it is ahead of."""
    found = []
    for count, at in enumerate(kept, 1):
        use = uses[at]
        if use.ahead_of is not None:
            use = use._replace(ahead_of=bisect_right(kept, at + use.ahead_of) - count)
        found.append(use)
    return tuple(found)


def _is_on_a_model(patch: ScannedPatch) -> bool:
    """Whether it puts a method on one object of a known family."""
    return patch.scope is Scope.INSTANCE and bool(
        patch.families and patch.attribute and patch.replacement_params
    )


def _definition(value: Value) -> Function | Class | None:
    """Return the project's function or class that a value is, or wraps."""
    match value:
        case Function() | Class():
            return value
        case Bound(function=inner) | Unknown(parts=(Function() | Class() as inner, *_)):
            return _definition(inner)
    return None


def _agreeing(one: Function, other: Function) -> Function:
    """Return a closure with only those variables known on which two of its instances agree."""
    if one.scope is other.scope or one.scope.parent is None:
        return one
    names = {
        name: value if other.scope.names.get(name) == value else Unknown(name, maker="element")
        for name, value in one.scope.names.items()
    }
    return replace(one, scope=replace(one.scope, names=names))


def _returns(function: Def, path: str) -> list[Use]:
    """Return the use for a replacement that only ever returns tuples of one length."""
    nested = [each for each in statements_in(function.body) if isinstance(each, Def | ast.ClassDef)]
    inner = {id(each) for definition in nested for each in statements_in(definition.body)}
    returns = [
        each for each in statements_in(function.body) if type(each) is ast.Return and id(each) not in inner
    ]
    tuples = [each.value.elts for each in returns if type(each.value) is ast.Tuple]
    lengths = {len(parts) for parts in tuples if not any(type(part) is ast.Starred for part in parts)}
    if len(tuples) < len(returns) or len(lengths) != 1:
        return []
    return [Use(Action.RETURN, path, max(each.lineno for each in returns), values=lengths.pop())]
