"""`getattr` on a class: Python's method resolution order, dataclasses and metaclasses."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from catalog.domain.signature import Parameter, ParameterKind, Signature
from catalog.upstream import foreign, implied
from catalog.upstream.bindings import ATTRIBUTE, Binding, BindingKind, Trait
from catalog.upstream.cursor import ReleaseCursor
from catalog.upstream.entities import ABSENT, UNKNOWABLE, Entity

Lineage = tuple[Entity, ...]

_OBJECT = Entity(True, foreign.OBJECT)


class Inheritance:
    """Looks the members of classes up in one release. `follow` and `bound` are those of `Lookup`."""

    def __init__(
        self,
        cursor: ReleaseCursor,
        follow: Callable[[str, str], Entity],
        bound: Callable[[str, str, str, Binding], Entity],
    ) -> None:
        self._cursor, self._follow, self._bound = cursor, follow, bound

    def member(self, owner: Entity, name: str) -> Entity:
        """Return what `getattr` finds on a class: its own, an ancestor's, or its metaclass's."""
        # Most names are the class's own, and need no look at its ancestors.
        if (found := self._own(owner, name)).exists:
            return found
        inherited = self._first(self.lineage(owner), name)
        if inherited.exists:
            return inherited
        found = self._first(self._metaclass(owner), name)
        if found.exists:
            return Entity(True, found.path, ATTRIBUTE)
        is_certain = inherited.exists is found.exists is False and name not in implied.MAYBE_OF_CLASSES
        return ABSENT if is_certain else UNKNOWABLE

    def gets_from(self, heir: Entity, base: Entity, name: str) -> bool:
        """Whether setting a name on a base class would change what a subclass answers."""
        for ancestor in self.lineage(heir):
            if ancestor.path == base.path:
                return True
            if self._own(ancestor, name).exists:
                break
        return False

    def lineage(self, found: Entity) -> Lineage:
        """Return a class and its ancestors, in the order in which Python searches them."""
        if not found.is_own(BindingKind.CLASS):
            return tuple(Entity(True, path) for path in foreign.lineage(found.path or "?"))
        return self._cursor.recall((found.path,), lambda: self._linearise(found), (UNKNOWABLE,))

    def bases(self, found: Entity) -> list[Entity]:
        assert found.binding and found.module
        return [self._follow(base, found.module) for base in found.binding.bases]

    def _linearise(self, found: Entity) -> Lineage:
        """Work out a class's lineage from those of its bases."""
        found = found.reread(self._cursor)
        lineages = [self.lineage(base) for base in self.bases(found)] or [(_OBJECT,)]
        if any(each.path == foreign.TYPED_DICT for of_base in lineages for each in of_base):
            # A TypedDict takes over its bases' keys, and nothing else of them.
            lineages = [self.lineage(Entity(True, foreign.TYPED_DICT))]
        return (found, *(lineages[0] if len(lineages) == 1 else _merge(lineages)))

    def _first(self, lineage: Lineage, name: str) -> Entity:
        """Return the member of the first class in a lineage that has it."""
        doubt = False
        for ancestor in lineage:
            found = self._own(ancestor, name)
            if found.exists:
                # A class that is not indexed stands before it, and may have overridden it.
                return Entity(True) if doubt else found
            doubt |= found.exists is None
        return UNKNOWABLE if doubt else ABSENT

    def _own(self, owner: Entity, name: str) -> Entity:
        """Return a member that the class itself defines, or that its decorators give it."""
        if owner.module is None:
            members = foreign.members(owner.path or "?")
            if members is None:
                return UNKNOWABLE
            return Entity(True, f"{owner.path}.{name}", members[name]) if name in members else ABSENT
        decorators = owner.binding.decorators if owner.binding else ()
        if binding := self._cursor.binding(owner.module, owner.scope, name):
            return _wrapped(self._bound(owner.module, owner.scope, name, binding), name, decorators)
        if name in implied.OF_DATACLASSES and self._dataclass_traits(owner):
            binding = self._dataclass_init(owner) if name == "__init__" else ATTRIBUTE
            return _wrapped(Entity(True, f"{owner.path}.{name}", binding, owner.module), name, decorators)
        if decorators and any(name in implied.MAYBE_ADDED.get(each, ()) for each in decorators):
            return UNKNOWABLE
        return ABSENT

    def _metaclass(self, owner: Entity) -> Lineage:
        for ancestor in self.lineage(owner):
            if ancestor.module and ancestor.binding and ancestor.binding.target:
                return self.lineage(self._follow(ancestor.binding.target, ancestor.module))
            if not ancestor.module and (path := foreign.metaclass(ancestor.path or "?")):
                return self.lineage(Entity(True, path))
        return self.lineage(Entity(True, foreign.TYPE))

    def _dataclass_traits(self, owner: Entity) -> tuple[str, ...]:
        """Return the traits from a class's decorator, or from an ancestor's `__init_subclass__`."""
        hooks = self._own_bindings(self.lineage(owner)[1:], "__init_subclass__")
        return next((hook.traits for _, hook in hooks if Trait.DATACLASS in hook.traits), None) or (
            owner.binding.traits if owner.binding else ()
        )

    def _dataclass_init(self, owner: Entity) -> Binding:
        """Return the constructor that `dataclass` would generate."""
        lineage = self.lineage(owner)
        if any(not each.module and foreign.members(each.path or "?") is None for each in lineage):
            return Binding(BindingKind.FUNCTION)
        fields: dict[str, Parameter] = {}
        for ancestor, annotations in self._own_bindings(lineage[::-1], "__annotations__"):
            traits = self._dataclass_traits(ancestor)
            for field in Signature.parse(annotations.parameters or "").parameters if traits else ():
                named = Trait.KEYWORD_ONLY in traits
                fields[field.name] = replace(field, kind=ParameterKind.KEYWORD_ONLY) if named else field
        ordered = sorted(fields.values(), key=lambda field: field.kind)
        return Binding(BindingKind.FUNCTION, parameters=str(Signature((Parameter("self"), *ordered))))

    def _own_bindings(self, lineage: Lineage, name: str) -> Iterator[tuple[Entity, Binding]]:
        for ancestor in lineage:
            if ancestor.module and (binding := self._cursor.binding(ancestor.module, ancestor.scope, name)):
                yield ancestor, binding


def _wrapped(found: Entity, name: str, class_decorators: tuple[str, ...]) -> Entity:
    """Return a method with those of its class's decorators that wrap it."""
    wrappers = tuple(each for each in class_decorators if name in implied.WRAPPED.get(each, ()))
    if not (wrappers and found.binding):
        return found
    return found._replace(binding=found.binding._replace(decorators=wrappers + found.binding.decorators))


def _merge(lineages: list[Lineage]) -> Iterator[Entity]:
    """Yield the C3 merge of the bases' lineages. Where Python would refuse the class, the first base wins."""
    entities = {entity.path: entity for lineage in lineages for entity in lineage}
    queues = [
        [entity.path for entity in lineage]
        for lineage in [*lineages, tuple(lineage[0] for lineage in lineages)]
    ]
    while queues:
        heads = (queue[0] for queue in queues)
        head = next((head for head in heads if not any(head in queue[1:] for queue in queues)), queues[0][0])
        yield entities[head]
        queues = [rest for queue in queues if (rest := [path for path in queue if path != head])]
