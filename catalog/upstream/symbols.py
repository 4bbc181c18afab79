"""The answers that the index gives."""

from dataclasses import dataclass
from enum import StrEnum

from catalog.domain.signature import Signature


class Form(StrEnum):
    """How a function is bound when it is reached through a class."""

    PLAIN = "plain"
    STATIC_METHOD = "staticmethod"
    CLASS_METHOD = "classmethod"
    PROPERTY = "property"


@dataclass(frozen=True, slots=True)
class Symbol:
    """A name in one release. `exists` is None where that cannot be known."""

    exists: bool | None
    # module, class, function, property or attribute; None for what an unindexed library defines.
    kind: str | None = None
    # Where the object is defined, through imports and inheritance.
    canonical: str | None = None
    # As the source declares it, with `self` or `cls`.
    signature: Signature | None = None
    form: Form | None = None
    # The decorators that may have changed what it accepts.
    decorators: tuple[str, ...] = ()
    # The former keywords that a decorator still accepts.
    keywords: tuple[str, ...] = ()


class Doubt(StrEnum):
    """Why an attribute that no constructor sets may be there all the same."""

    SET_LATER = "set-later"  # some method sets it
    CONFIG = "config"  # a config takes any key from its file


@dataclass(frozen=True, slots=True)
class Attribute:
    """What the instances of a class have under one name. `exists` is None where that cannot be known."""

    exists: bool | None
    # The classes that its value may have. Empty where the source does not tell.
    classes: tuple[str, ...] = ()
    # The class that defines or sets it.
    holder: str | None = None
    doubt: Doubt | None = None


@dataclass(frozen=True, slots=True)
class Body:
    """What the index knows of a function's body."""

    # The same for bodies that differ only in comments, docstrings, annotations and formatting.
    fingerprint: str
    # Each a tuple's length (`2`, or `2+` if it may be longer), `one` for a value that is no tuple, the path
    # of a class, a route such as `self.visual()`, or None for what the source does not tell.
    returns: tuple[str | None, ...]
    # The module that defines the function.
    module: str = ""


@dataclass(frozen=True, slots=True)
class BodySpan:
    """Consecutive indexed releases in which a function has one body, or none that is known."""

    first: str
    last: str
    fingerprint: str | None


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive indexed releases that agree on a name."""

    first: str
    last: str
    exists: bool | None
    signature: Signature | None = None
    # The former keywords that a decorator still accepts.
    keywords: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ModelClass:
    """A model class of transformers, with the first and the last release that define it."""

    path: str
    family: str
    first: str
    last: str


UNKNOWN = Symbol(None)
