"""What a module's source says about each of its names: the facts that the index stores."""

import json
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

# The name under which a module or class describes itself, and the scope of a module's own names.
SELF = ""
# The scope that holds the names in a module's `__all__`.
EXPORTS = "__all__"
# The scope that holds the entries of transformers' table of tokenizer converters.
CONVERTERS = "SLOW_TO_FAST_CONVERTERS"
# The scope that holds the attributes which a module's functions set on other objects than `self`.
ASSIGNED = "<assigned>"
# What the stored name of an instance's attribute begins with, so that no look-up of a member finds it.
SUBMODULE = "self."
# The same for a function's body. Alone, it marks a module whose bodies were read: 1.0.0 read none.
BODY = "body."
# The reference to a class that is computed, or that another library defines.
OTHER_CLASS = "?:"
# The shape of a result that is no tuple.
ONE_VALUE = "one"
# What follows the name of a list of sub-modules, to stand for any one of them.
EACH = "[]"


class BindingKind(StrEnum):
    """What a name is bound to."""

    MODULE = "module"
    CLASS = "class"
    FUNCTION = "function"
    PROPERTY = "property"
    ATTRIBUTE = "attribute"
    # Stored only: a look-up follows it to what it refers to.
    REFERENCE = "reference"
    # Stored only, beside its function, whose own history thus changes only with its parameters.
    BODY = "body"


class Trait(StrEnum):
    """A mark on a binding that changes how it is looked up."""

    STATIC_METHOD = "static"
    CLASS_METHOD = "classmethod"
    # A dataclass, or an `__init_subclass__` that makes one of every subclass.
    DATACLASS = "dataclass"
    KEYWORD_ONLY = "keyword-only"
    # A module that may have names which its source does not show.
    OPEN = "open"
    HAS_EXPORTS = "exports"
    # A reference that is followed on first use, so that it is no name at all if its target is missing.
    LAZY = "lazy"
    # A package that serves each `image_processing_x` under the older name `image_processing_x_fast` too.
    FAST_ALIASES = "fast-aliases"
    # An instance's attribute that only some later call of a method sets.
    LATE = "late"
    # One that is only annotated, which makes it a field if the class is a dataclass.
    ANNOTATED = "annotated"


class Binding(NamedTuple):
    """What one name is bound to in a module or a class.

    A reference is written `module:attribute.path`. With no module, it starts in the module at hand.
    """

    kind: str
    traits: tuple[str, ...] = ()
    # A function's parameters, or the fields in `__annotations__`, as `Signature` writes them.
    parameters: str | None = None
    # Those that may change what a function accepts, or what a class holds.
    decorators: tuple[str, ...] = ()
    # What a reference refers to, a class's metaclass, or the class of a lazy module.
    target: str | None = None
    # A class's bases, the modules from which a module imports `*`, or the classes of an attribute.
    bases: tuple[str, ...] = ()
    # The package whose modules' `__all__` a lazy module serves.
    serves: str | None = None
    # The endings of names that a lazy module's `__getattr__` also answers to, as former names.
    endings: tuple[str, ...] = ()
    # The former keywords that a function's decorators still accept.
    keywords: tuple[str, ...] = ()
    # A body's fingerprint, and the shapes of what it returns: see `symbols.Body`.
    body: str | None = None
    returns: tuple[str, ...] = ()

    def encode(self) -> str:
        """Return the text that the index stores, which `decode` reads."""
        if self.kind == BindingKind.BODY:
            # No two bodies are alike, so the keys of JSON would be repeated half a million times.
            return " ".join((self.body or "", *self.returns))
        defaults = self._field_defaults
        given = {key: value for key, value in self._asdict().items() if value != defaults.get(key)}
        return json.dumps(given, separators=(",", ":"))


@lru_cache(maxsize=65536)
def decode(text: str) -> Binding:
    """Return the binding that `Binding.encode` wrote as this text."""
    if not text.startswith("{"):
        body, *returns = text.split(" ")
        return Binding(BindingKind.BODY, body=body, returns=tuple(returns))
    fields = json.loads(text)
    return Binding._make(
        tuple(value)
        if isinstance(value := fields.get(key, Binding._field_defaults.get(key)), list)
        else value
        for key in Binding._fields
    )


ATTRIBUTE = Binding(BindingKind.ATTRIBUTE)
OPEN_MODULE = Binding(BindingKind.MODULE, (Trait.OPEN,))

# One module's encoded bindings, by scope (a class's dotted name within the module) and name.
Facts = dict[tuple[str, str], str]
