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


@dataclass(frozen=True, slots=True)
class Span:
    """Consecutive indexed releases that agree on a name."""

    first: str
    last: str
    exists: bool | None
    signature: Signature | None = None


@dataclass(frozen=True, slots=True)
class ModelClass:
    path: str
    family: str
    first: str
    last: str


UNKNOWN = Symbol(None)
