"""What a step of a look-up arrives at."""

from typing import NamedTuple

from catalog.domain.signature import Signature
from catalog.upstream.bindings import SELF, Binding, BindingKind, Trait
from catalog.upstream.cursor import ReleaseCursor
from catalog.upstream.symbols import Form, Symbol


class Entity(NamedTuple):
    """A module, class, function or attribute that a look-up has found. `exists` is None if unknown."""

    exists: bool | None
    # Its canonical name; None where nothing tells.
    path: str | None = None
    # None for what another library defines.
    binding: Binding | None = None
    # The module that defines it, if that is in the library at hand.
    module: str | None = None

    def is_own(self, kind: BindingKind) -> bool:
        """Whether it is of this kind, and is defined in the library at hand."""
        return self.module is not None and self.binding is not None and self.binding.kind == kind

    @property
    def scope(self) -> str:
        """Its dotted name within its module."""
        return self.path[len(self.module) + 1 :] if self.path and self.module else ""

    @property
    def signature(self) -> Signature | None:
        binding = self.binding
        if binding is None or binding.kind != BindingKind.FUNCTION or binding.parameters is None:
            return None
        return Signature.parse(binding.parameters)

    def reread(self, cursor: ReleaseCursor) -> "Entity":
        """Return a module or class read anew, so that answers about it expire when it changes."""
        return self._replace(binding=cursor.binding(self.module or "", self.scope, SELF) or self.binding)

    def symbol(self) -> Symbol:
        """Return it as the answer that the index gives to its users."""
        if (binding := self.binding) is None:
            return Symbol(self.exists, canonical=self.path)
        described = self.signature, _form(binding), binding.decorators, binding.keywords
        return Symbol(self.exists, binding.kind, self.path, *described)


ABSENT = Entity(False)
UNKNOWABLE = Entity(None)


def _form(binding: Binding) -> Form | None:
    if binding.kind != BindingKind.FUNCTION:
        return Form.PROPERTY if binding.kind == BindingKind.PROPERTY else None
    if Trait.STATIC_METHOD in binding.traits:
        return Form.STATIC_METHOD
    return Form.CLASS_METHOD if Trait.CLASS_METHOD in binding.traits else Form.PLAIN
