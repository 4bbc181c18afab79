"""Follow a route such as `lib.Model().layers[].mlp()` through one release. See `domain.insides`."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from catalog.domain.insides import ITEM, RESULT
from catalog.domain.signature import Signature
from catalog.upstream import foreign
from catalog.upstream.bindings import SUBMODULE, BindingKind, Trait
from catalog.upstream.entities import Entity
from catalog.upstream.families import family_of
from catalog.upstream.instances import Instances
from catalog.upstream.lookup import Lookup
from catalog.upstream.symbols import Attribute, Doubt, Symbol

_STEP = re.compile(r"\(\)|\.\w+(?:\[\])?|\[\]")
_DEEPEST_DELEGATION = 3
_ABSTRACT = ("Mixin", "PreTrainedModel")


@dataclass(frozen=True, slots=True)
class Callee:
    """What a call runs."""

    name: str
    """By the class that it is called through: `LlamaModel.forward`, or `DynamicCache.__init__`."""
    symbol: Symbol
    is_bound: bool

    @property
    def signature(self) -> Signature | None:
        """The parameters that are left to the caller."""
        signature = self.symbol.signature
        return signature.bound if signature and self.is_bound else signature


@dataclass(frozen=True, slots=True)
class Reached:
    """The end of a route. All is unknown if an earlier step fails."""

    name: str = ""
    """Where it ends in an attribute: that attribute, by the class or module that it is looked up in."""
    attribute: Attribute = Attribute(None)  # noqa: RUF009
    in_subclass: bool = False
    """The class lacks the attribute, but a subclass has it."""
    callee: Callee | None = None
    """What a call of it runs, or for a route that ends in a call, what that call ran."""
    shapes: tuple[str | None, ...] = (None,)
    """For a route that ends in a call, as in `Body.returns`."""
    passed: tuple[str, ...] = ()
    """The classes, attributes and functions that the answer rests on."""


class _RouteValue(NamedTuple):
    """The object at one step of a route: a class, a function, or an instance of the class `entity`."""

    entity: Entity
    is_instance: bool = False
    is_exact: bool = False
    """It is of that very class, and of no subclass."""
    receiver: Entity | None = None
    """For a method, the class of the object that it was read from."""


class RouteFinder:
    """Follows routes through the release of one look-up."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._instances = lookup, Instances(lookup)

    def follow(self, route: str) -> Reached:
        """Return where a route leads."""
        start, bracket, rest = route.partition("(")
        holder = start.rpartition(".")[0]
        found = self._lookup.owner(start) if bracket else self._lookup.named(start)
        is_there = bool(holder) and self._lookup.owner(holder).exists
        reached = Reached(start, Attribute(found.exists if is_there else None, holder=holder))
        return self._walk(_RouteValue(found), reached, _STEP.findall(bracket + rest), 0)

    def _walk(self, value: _RouteValue | None, reached: Reached, steps: list[str], depth: int) -> Reached:
        """Take the steps from a value. `depth` counts the methods that have handed the call on so far."""
        for step in steps:
            if value is None and step == steps[-1] != RESULT and _is_tuple(reached):
                assert reached.callee
                name = f"{reached.callee.name}{RESULT}{step}"
                return Reached(name, Attribute(hasattr(tuple, step[1:])), passed=reached.passed)
            if value is None or step == ITEM:
                return Reached()
            if step == RESULT:
                value, reached = self._call(value, reached.passed, depth)
            else:
                value, reached = self._read(value, step[1:], reached.passed)
        if steps[-1:] == [RESULT] or value is None:
            return reached
        return replace(reached, callee=self._callee(value)[0])

    def _read(
        self, value: _RouteValue, name: str, passed: tuple[str, ...]
    ) -> tuple[_RouteValue | None, Reached]:
        """Take the step `.name`. Return the value there, if it is known, and what was reached."""
        if not value.is_instance:
            return None, Reached()
        owner = value.entity
        attribute, dotted = self._instances.attribute(owner, name), f"{owner.path}.{name.removesuffix(ITEM)}"
        is_doubted = attribute.exists is False or attribute.doubt is not None
        if is_doubted and not value.is_exact and self._has_a_subclass_with(owner, name):
            return None, Reached(dotted, in_subclass=True, passed=passed)
        if kind := self._common_class(attribute.classes):
            passed = (*passed, dotted, kind.path or "")
            return _RouteValue(kind, is_instance=True), Reached(dotted, attribute, passed=passed)
        member = self._lookup.member(owner, name)
        is_method = attribute.exists and member.is_own(BindingKind.FUNCTION)
        method = _RouteValue(member, receiver=owner) if is_method else None
        return method, Reached(dotted, attribute, passed=passed)

    def _callee(self, value: _RouteValue) -> tuple[Callee | None, Entity, Entity | None]:
        """Return what a call runs, as an answer and as an entity, and the class of its `self`."""
        entity = value.entity
        receiver: Entity | None
        if entity.is_own(BindingKind.CLASS):
            lineage = self._lookup.inheritance.lineage(entity)
            is_module = any(each.path == foreign.TORCH_MODULE for each in lineage)
            method = ("forward" if is_module else "__call__") if value.is_instance else "__init__"
            function, receiver = self._lookup.member(entity, method), entity
            if not value.is_instance and self._lookup.member(entity, "__new__").module:
                return None, function, receiver
        else:
            function, receiver, method = entity, value.receiver, (entity.path or "").rpartition(".")[2]
        if not (function.is_own(BindingKind.FUNCTION) and function.binding):
            return None, function, receiver
        traits = function.binding.traits
        is_bound = Trait.CLASS_METHOD in traits or (
            receiver is not None and Trait.STATIC_METHOD not in traits
        )
        name = f"{receiver.path}.{method}" if receiver else function.path or ""
        symbol = function.symbol()
        if receiver and method == "__init__" and self._takes_any_key(receiver):
            symbol = replace(symbol, signature=None)
        elif receiver and method == "__init__":
            symbol = replace(symbol, keywords=symbol.keywords + self._kept_by_metaclass(receiver))
        return Callee(name, symbol, is_bound), function, receiver

    def _takes_any_key(self, owner: Entity) -> bool:
        """Whether it is a config whose constructor is generated, and then wrapped to take any keyword."""
        is_config = self._instances.attribute(owner, "any key").doubt is Doubt.CONFIG
        return is_config and bool(self._lookup.member(owner, "__dataclass_fields__").exists)

    def _kept_by_metaclass(self, owner: Entity) -> tuple[str, ...]:
        """Return the former keywords that a metaclass keeps alive, as that of transformers' outputs does."""
        for each in self._lookup.inheritance.lineage(owner):
            if each.module and each.binding and each.binding.target:
                hook = self._lookup.member(
                    self._lookup.follow(each.binding.target, each.module), "__setattr__"
                )
                return hook.binding.keywords if hook.binding else ()
        return ()

    def _call(
        self, value: _RouteValue, passed: tuple[str, ...], depth: int
    ) -> tuple[_RouteValue | None, Reached]:
        """Take the step `()`. Return the result, if its class is known, and what was reached."""
        if value.entity.is_own(BindingKind.CLASS) and not value.is_instance:
            return _RouteValue(value.entity, is_instance=True), Reached(passed=passed)
        callee, function, receiver = self._callee(value)
        body = self._instances.body(function) if callee else None
        if callee is None or body is None:
            return None, Reached(passed=passed)
        passed = (*passed, callee.name, function.path or "")
        shapes: list[str | None] = []
        for shape in body.returns:
            if not (shape and shape.startswith(SUBMODULE)):
                shapes.append(shape)
            elif receiver and depth < _DEEPEST_DELEGATION and shape.endswith(RESULT):
                steps = _STEP.findall(shape.removeprefix("self"))
                inner = self._walk(_RouteValue(receiver, is_instance=True), Reached(), steps, depth + 1)
                shapes, passed = [*shapes, *inner.shapes], passed + inner.passed
            else:
                shapes.append(None)
        classes = {shape for shape in shapes if shape and "." in shape}
        result = None
        if len(classes) == 1:
            result = _RouteValue(self._lookup.owner(classes.pop()), is_instance=True, is_exact=True)
        return result, Reached(callee=callee, shapes=tuple(dict.fromkeys(shapes)), passed=passed)

    def _common_class(self, classes: tuple[str, ...]) -> Entity | None:
        """Return the class that the others derive from, as the variants of an attention class do."""
        found = [self._lookup.owner(path) for path in classes]
        lineages = [{each.path for each in self._lookup.inheritance.lineage(kind)} for kind in found]
        return next((kind for kind in found if all(kind.path in lineage for lineage in lineages)), None)

    def _has_a_subclass_with(self, owner: Entity, name: str) -> bool:
        """Whether the instances of some subclass have an attribute.

        A family's class is searched for subclasses in that family, and any other in its own module.
        """
        cursor, family = self._lookup.cursor, family_of(owner.path or "")
        if not family and owner.scope.endswith(_ABSTRACT):
            # Whichever class has the attribute, it may be among those that this one is mixed into.
            places = (
                cursor.database.remembered_places(each, f"{cursor.library}.*")
                for each in (SUBMODULE + name, name)
            )
            return any(
                cursor.read(timeline) for each in places for place, timeline in each.items() if place.scope
            )
        modules = f"{cursor.library}.models.*{family}.*" if family else owner.module or ""
        for stored in (SUBMODULE + name, name):
            for place, timeline in cursor.database.remembered_places(stored, modules, "[A-Z_]*").items():
                if cursor.read(timeline) and place.dotted() != owner.path:
                    heir = self._lookup.owner(place.dotted())
                    if any(each.path == owner.path for each in self._lookup.inheritance.lineage(heir)):
                        return True
        return False


def _is_tuple(result: Reached) -> bool:
    return result.callee is not None and all(shape and shape[0].isdigit() for shape in result.shapes)
