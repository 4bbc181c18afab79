"""`getattr`, worked out from stored bindings: modules here, classes in `inheritance`."""

from catalog.domain.names import library_of
from catalog.upstream import former_names, implied
from catalog.upstream.bindings import ATTRIBUTE, EXPORTS, OTHER_CLASS, SELF, Binding, BindingKind, Trait
from catalog.upstream.cursor import ReleaseCursor
from catalog.upstream.entities import ABSENT, UNKNOWABLE, Entity
from catalog.upstream.inheritance import Inheritance

# transformers leaves these files out when it gathers a package's exports.
_NOT_SERVED = ("modular_", "convert_")


class Lookup:
    """Looks dotted names up in the release of one cursor."""

    def __init__(self, cursor: ReleaseCursor) -> None:
        self.cursor = cursor
        self.inheritance = Inheritance(cursor, self.follow, self.bound)

    def named(self, dotted: str) -> Entity:
        """Return what a dotted name is."""
        owner, _, name = dotted.rpartition(".")
        return self.member(self.owner(owner), name) if owner else self._module(name)

    def owner(self, dotted: str) -> Entity:
        """Like `named`, but as on import a submodule beats its package's attribute of the same name."""
        return self.cursor.recall(dotted, lambda: self._owner(dotted), UNKNOWABLE)

    def member(self, owner: Entity, name: str) -> Entity:
        """Return what `getattr(owner, name)` would find."""
        if not name or owner.exists is False:
            return ABSENT
        if owner.is_own(BindingKind.MODULE):
            found = self.cursor.recall((owner.path, name), lambda: self._in_module(owner, name), ABSENT)
            if not found.exists and owner.binding is former_names.FAST_MODULE and name.endswith("Fast"):
                return self.member(owner, name.removesuffix("Fast"))
            return found
        if owner.is_own(BindingKind.CLASS):
            return self.inheritance.member(owner, name)
        path = owner.path and f"{owner.path}.{name}"
        if owner.is_own(BindingKind.FUNCTION) and name in implied.OF_FUNCTIONS:
            return Entity(True, path, ATTRIBUTE)
        return Entity(None, path)

    def submodules(self, owner: Entity, name: str) -> list[Entity]:
        """Return the classes that a sub-module of a class's objects may have, by its stored name."""
        for ancestor in self.inheritance.lineage(owner) if owner.is_own(BindingKind.CLASS) else ():
            binding = self.cursor.binding(ancestor.module, ancestor.scope, name) if ancestor.module else None
            if ancestor.module and binding and set(binding.bases) - {OTHER_CLASS}:
                return [self.follow(each, ancestor.module) for each in binding.bases]
        return []

    def follow(self, reference: str, module: str) -> Entity:
        """Return what a stored reference means in the module that holds it."""
        start, _, path = reference.partition(":")
        start = start or module
        if library_of(start) != self.cursor.library:
            return Entity(True, f"{start}.{path}".rstrip(".")) if start != "?" else Entity(True)
        found = self.owner(start)
        for name in path.split(".") if path else ():
            found = self.member(found, name)
        return found

    def bound(self, module: str, scope: str, name: str, binding: Binding) -> Entity:
        """Return the object that a module's or class's own binding stands for."""
        inner = f"{scope}.{name}" if scope else name
        path = f"{module}.{inner}"
        if binding.kind == BindingKind.CLASS:
            return Entity(True, path, self.cursor.binding(module, inner, SELF) or binding, module)
        if binding.kind != BindingKind.REFERENCE:
            return Entity(True, path, binding, module)
        target = binding.target or ""
        if target == f"{module}:{name}" and not scope:
            found = self._module(path)
        else:
            found = self.cursor.recall((path, target, None), lambda: self.follow(target, module), ABSENT)
        if found.exists and found.binding and found.binding.kind == BindingKind.FUNCTION and scope:
            # `run = staticmethod(function)`
            return found._replace(
                binding=found.binding._replace(traits=found.binding.traits + binding.traits)
            )
        if found.exists or Trait.LAZY in binding.traits:
            return found
        return Entity(True, found.path) if found.path else Entity(True, path, ATTRIBUTE, module)

    def _owner(self, dotted: str) -> Entity:
        module = self._module(dotted)
        return module if module.exists else self.named(dotted)

    def _module(self, name: str) -> Entity:
        binding = self.cursor.binding(name, SELF, SELF)
        return Entity(True, name, binding, name) if binding else ABSENT

    def _in_module(self, owner: Entity, name: str) -> Entity:
        """Return a module's own name, or else an export, a submodule, a starred or a former name."""
        module, about = owner.module, owner.reread(self.cursor).binding
        assert module and about
        if binding := self.cursor.binding(module, SELF, name):
            found = self.bound(module, SELF, name, binding)
            if found.exists is not False:
                return found
        doubt = Trait.OPEN in about.traits
        for find in (self._exported, self._submodule, self._starred, self._under_former_name):
            found = find(module, about, name)
            if found.exists:
                return found
            doubt |= found.exists is None
        if name in implied.OF_MODULES or (about.target and name in implied.OF_LAZY_MODULES):
            return Entity(True, f"{module}.{name}", ATTRIBUTE, module)
        doubt |= name in implied.MAYBE_OF_MODULES
        doubt |= bool(about.target) and name in implied.MAYBE_OF_LAZY_MODULES
        return UNKNOWABLE if doubt else ABSENT

    def _exported(self, module: str, about: Binding, name: str) -> Entity:
        """Return what a lazy package serves under a name: what a module below it lists in `__all__`."""
        if not about.serves:
            return ABSENT
        for place, timeline in self.cursor.database.exporters(name).items():
            below = place.module.startswith(f"{about.serves}.")
            is_served = below and not place.module.rpartition(".")[2].startswith(_NOT_SERVED)
            if is_served and self.cursor.read(timeline):
                found = self.member(self._module(place.module), name)
                if found.exists:
                    return found
        return ABSENT

    def _submodule(self, module: str, about: Binding, name: str) -> Entity:
        found = self._module(f"{module}.{name}")
        return found if found.exists else former_names.module_behind(self.cursor, f"{module}.{name}")

    def _starred(self, module: str, about: Binding, name: str) -> Entity:
        """Return what a module gets under a name through `from ... import *`."""
        answer = ABSENT
        for star in reversed(about.bases):
            source = self.follow(f"{star}:", module)
            if source.module is None or source.binding is None:
                found = ABSENT if name.startswith("_") else UNKNOWABLE
            elif Trait.HAS_EXPORTS in source.binding.traits:
                listed = self.cursor.binding(source.module, EXPORTS, name)
                found = self.member(source, name) if listed else ABSENT
            else:
                found = ABSENT if name.startswith("_") else self.member(source, name)
            if found.exists:
                return found
            if found.exists is None:
                answer = UNKNOWABLE
        return answer

    def _under_former_name(self, module: str, about: Binding, name: str) -> Entity:
        if not (about.target and name.endswith(("Fast", "Tokenizer"))):
            return ABSENT
        hook = self.member(self.follow(about.target, module), "__getattr__").binding
        return former_names.class_behind(self.cursor, module, name, hook, self.named) if hook else ABSENT
