"""What the objects of a class have, and what functions return."""

from itertools import takewhile

from catalog.upstream import foreign, implied
from catalog.upstream.bindings import BODY, EACH, SELF, SUBMODULE, Binding, BindingKind, Trait
from catalog.upstream.entities import Entity
from catalog.upstream.lookup import Lookup
from catalog.upstream.symbols import Attribute, Body, Doubt

_HOOKS = ("__getattr__", "__getattribute__")
_CONFIGS = ("PretrainedConfig", "PreTrainedConfig")
# Its computed attributes are only ever its fields.
_OUTPUT = "ModelOutput"
_DEEPEST_ROUTE = 4


class Instances:
    """Looks up the attributes of instances and the bodies of functions, in one release."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._cursor = lookup, lookup.cursor

    def attribute(self, owner: Entity, name: str, depth: int = 0) -> Attribute:
        """Return what an instance has under a name. `layers[]` asks for an item of the list `layers`."""
        if not owner.is_own(BindingKind.CLASS):
            return Attribute(None)
        lineage = self._lookup.inheritance.lineage(owner)
        stores = [(each, found) for each in lineage if (found := self._binding(each, SUBMODULE + name))]
        classes = next((self._classes(each, found.bases) for each, found in stores if found.bases), ())
        if name.endswith(EACH):
            return Attribute(True if classes else None, classes)
        member = self._lookup.member(owner, name)
        if member.is_own(BindingKind.PROPERTY) and depth < _DEEPEST_ROUTE:
            return Attribute(True, self._returned_classes(owner, member, depth), _holder(member))
        for ancestor, found in stores:
            if not found.traits or (Trait.ANNOTATED in found.traits and self._is_dataclass(ancestor)):
                return Attribute(True, classes, ancestor.path)
        if member.exists:
            return Attribute(True, holder=_holder(member))
        if name in implied.OF_TORCH_MODULES and any(each.path == foreign.TORCH_MODULE for each in lineage):
            return Attribute(True, holder=foreign.TORCH_MODULE)
        # The base of all configs computes names only from its file and its `attribute_map`.
        above_config = list(takewhile(lambda each: each.scope not in _CONFIGS, lineage))
        if member.exists is None or name.startswith("__") or any(map(self._may_have_any, above_config)):
            return Attribute(None)
        decorators = {each for kind in lineage if kind.binding for each in kind.binding.decorators}
        is_enum = any(each.path == "enum.Enum" for each in lineage)
        is_added = any(
            implied.MAYBE_SET[each].fullmatch(name) for each in implied.MAYBE_SET.keys() & decorators
        )
        if is_enum or is_added or name in implied.MAYBE_OF_INSTANCES:
            return Attribute(None)
        if stores:
            return Attribute(None, classes, stores[0][0].path, Doubt.SET_LATER)
        if len(above_config) < len(lineage):
            return Attribute(None, doubt=Doubt.CONFIG)
        return Attribute(False)

    def body(self, function: Entity) -> Body | None:
        """Return the body of a function, method or property, where the index has it."""
        if function.module is None:
            return None
        scope, _, name = function.scope.rpartition(".")
        found = self._cursor.binding(function.module, scope, BODY + name)
        if found is None or found.body is None:
            return None
        shapes = (self._shape(function.module, each) for each in found.returns)
        return Body(found.body, tuple(dict.fromkeys(shapes)) or (None,), function.module)

    def _shape(self, module: str, stored: str) -> str | None:
        """Return a stored shape as `Body.returns` gives it, with a class under its canonical path."""
        if ":" not in stored:
            return stored
        found = self._lookup.follow(stored, module)
        return found.path if found.is_own(BindingKind.CLASS) else None

    def _returned_classes(self, owner: Entity, getter: Entity, depth: int) -> tuple[str, ...]:
        """Return the classes that a property gives, if it is like `return self.model.language_model`."""
        body = self.body(getter)
        route = body.returns[0] if body and len(body.returns) == 1 else None
        if not route or not route.startswith(SUBMODULE) or route.endswith(")"):
            return ()
        classes: tuple[str, ...] = (owner.path or "",)
        for name in route.split(".")[1:]:
            if len(classes) != 1:
                return ()
            classes = self.attribute(self._lookup.owner(classes[0]), name, depth + 1).classes
        return classes

    def _binding(self, owner: Entity, name: str) -> Binding | None:
        return self._cursor.binding(owner.module, owner.scope, name) if owner.module else None

    def _classes(self, holder: Entity, references: tuple[str, ...]) -> tuple[str, ...]:
        """Return the classes by their canonical paths. None are known if one of them is not."""
        found = [self._lookup.follow(each, holder.module or "") for each in references]
        is_known = all(each.is_own(BindingKind.CLASS) for each in found)
        return tuple(dict.fromkeys(each.path or "" for each in found)) if is_known else ()

    def _is_dataclass(self, owner: Entity) -> bool:
        return bool(self._lookup.member(owner, "__dataclass_fields__").exists)

    def _may_have_any(self, ancestor: Entity) -> bool:
        """Whether a class computes the names of attributes, or was indexed without its instances."""
        if ancestor.module is None:
            return False
        if not self._cursor.binding(ancestor.module, SELF, BODY):
            return True
        if ancestor.scope == _OUTPUT:
            return False
        return any(self._binding(ancestor, name) for name in (SUBMODULE + "*", *_HOOKS))


def _holder(member: Entity) -> str | None:
    return member.path and member.path.rpartition(".")[0]
