"""Whether a replacement can take the calls that fit the original."""

from dataclasses import dataclass
from functools import lru_cache

from catalog.domain.signature import Parameter, ParameterKind, Signature

_POSITIONAL = (ParameterKind.POSITIONAL_ONLY, ParameterKind.POSITIONAL)
_SHORT_LIST = 5


@dataclass(frozen=True, slots=True)
class Mismatch:
    """The parameters by which a replacement differs from its original. False if there are none."""

    no_room_for: tuple[str, ...] = ()
    """Required by the original, and beyond the replacement's last position."""
    lacks: tuple[str, ...] = ()
    """Keywords of the original that the replacement does not take."""
    requires: tuple[str, ...] = ()
    """Required by the replacement, and no parameter of the original."""
    certain: bool = False
    """No call at all fits both."""
    only_renamed: bool = False
    """Each of them has another name at the same position, and the original takes no `**kwargs`."""
    may_be_passed_on: bool = False
    """The replacement only requires more, which callers may still give to the original's `**kwargs`."""

    @property
    def names(self) -> frozenset[str]:
        return frozenset((*self.no_room_for, *self.lacks, *self.requires))

    def __bool__(self) -> bool:
        return bool(self.names)


class _CallShape:
    """A signature, arranged by how its parameters can be passed."""

    def __init__(self, signature: Signature) -> None:
        kinds = {parameter.kind for parameter in signature.parameters}
        self.named = [parameter for parameter in signature.parameters if not parameter.is_variadic]
        self.names = signature.names
        self.positions = [parameter.name for parameter in self.named if parameter.kind in _POSITIONAL]
        self.any_position = ParameterKind.VAR_POSITIONAL in kinds
        self.any_keyword = ParameterKind.VAR_KEYWORD in kinds

    def place(self, parameter: Parameter) -> int | None:
        """Return a parameter's position, or None if it is keyword-only."""
        return self.positions.index(parameter.name) if parameter.kind in _POSITIONAL else None

    def has_room(self, place: int | None) -> bool:
        """Whether an argument can be passed at this position."""
        return place is not None and (self.any_position or place < len(self.positions))

    def other_name(self, place: int | None, other: "_CallShape") -> str | None:
        """Return the name at this position, if the other side has no parameter of that name."""
        if place is None or place >= len(self.positions) or self.positions[place] in other.names:
            return None
        return self.positions[place]


@lru_cache(maxsize=20_000)
def compare(original: Signature, replacement: Signature, ever: frozenset[str]) -> Mismatch:
    """Return how a replacement fails to take the calls that fit the original.

    Both are without `self`. `ever` holds the original's parameter names in any release.

    A replacement may call a positional parameter what it likes: it is taken to be passed by position. A name
    that upstream once used is different, since the replacement was written for that release.
    """
    old, new = _CallShape(original), _CallShape(replacement)
    left_out = [each for each in old.named if each.name not in new.names]
    no_room = [each for each in left_out if _has_no_room(each, old, new)]
    lacks = [each for each in left_out if each not in no_room and _is_refused(each, old, new, ever)]
    requires = [each for each in new.named if _is_never_given(each, old, new, ever)]
    lacks_required_keyword = any(not each.has_default and old.place(each) is None for each in lacks)
    unfilled = not old.any_keyword and any(not old.has_room(new.place(each)) for each in requires)
    certain = bool(no_room) or lacks_required_keyword or unfilled
    if not (no_room or lacks or requires):
        return Mismatch()
    other_names = [new.other_name(old.place(each), old) for each in lacks]
    other_names += (old.other_name(new.place(each), new) for each in requires)
    only_renamed = not (certain or old.any_keyword) and all(other_names)
    may_be_passed_on = old.any_keyword and not left_out
    return Mismatch(_names(no_room), _names(lacks), _names(requires), certain, only_renamed, may_be_passed_on)


def _names(parameters: list[Parameter]) -> tuple[str, ...]:
    return tuple(each.name for each in parameters)


def _has_no_room(parameter: Parameter, old: _CallShape, new: _CallShape) -> bool:
    """Whether the original requires it at a position, and the replacement cannot take it in any way."""
    place = old.place(parameter)
    by_keyword = new.any_keyword and parameter.kind is ParameterKind.POSITIONAL
    return not (parameter.has_default or place is None or new.has_room(place) or by_keyword)


def _is_refused(parameter: Parameter, old: _CallShape, new: _CallShape, ever: frozenset[str]) -> bool:
    """Whether the replacement takes it neither as a keyword nor under another name."""
    place = old.place(parameter)
    if new.any_keyword:
        return False
    if parameter.has_default or place is None:
        return not _is_respelt(place, old, new, ever)
    return 0 < place < len(new.positions) and _is_shifted(place, old, new)


def _is_shifted(place: int, old: _CallShape, new: _CallShape) -> bool:
    """Whether the replacement gives this position to another of the original's parameters."""
    return new.positions[place] in old.names


def _is_respelt(place: int | None, old: _CallShape, new: _CallShape, ever: frozenset[str]) -> bool:
    """Whether the replacement has the parameter at this position under a name of its own."""
    spelling = new.other_name(place, old)
    return spelling is not None and (spelling not in ever or place == 0)


def _is_never_given(parameter: Parameter, old: _CallShape, new: _CallShape, ever: frozenset[str]) -> bool:
    """Whether the replacement requires a parameter that no call of the original fills."""
    if parameter.has_default or parameter.name in old.names:
        return False
    place = new.place(parameter)
    if old.any_position and place is not None and place >= len(old.positions):
        return False
    if parameter.name in ever:
        # Upstream dropped or renamed it. A first argument, and those of a short list, go by position.
        by_position = place == 0 or (not old.any_keyword and len(old.named) <= _SHORT_LIST)
        return not (by_position and old.other_name(place, new))
    return not old.has_room(place) and not old.any_keyword
