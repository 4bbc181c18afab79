"""Check the routines of a snapshot in a file, which the audit later takes on trust."""

from typing import Annotated, Any

import msgspec

from catalog.domain.conditions import Kind
from catalog.domain.errors import InputError
from catalog.domain.insides import Action
from catalog.domain.scan import Json

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _ConditionShape(msgspec.Struct):
    kind: Kind
    name: str = ""
    op: str = ""
    value: str = ""
    names: tuple[str, ...] = ()
    terms: tuple["_ConditionShape", ...] = ()
    outer: bool = False
    as_text: bool = False


class _UseShape(msgspec.Struct):
    action: Action
    line: _Count
    path: str = ""
    route: str = ""
    conditions: tuple[_ConditionShape, ...] = ()
    values: _Count | None = None
    keywords: tuple[str, ...] = ()
    open_ended: bool = False
    own_name: str = ""
    is_saved: bool = False
    ahead_of: _Count | None = None


class _LoadShape(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    line: _Count
    path: str
    conditions: tuple[_ConditionShape, ...] = ()


class _RoutineShape(msgspec.Struct):
    path: str
    line: _Count
    name: str | None = None
    is_replacement: bool = False
    uses: tuple[_UseShape, ...] = ()
    conditions: tuple[_ConditionShape, ...] = ()
    delegates: bool = False
    methods: tuple[tuple[str, str, _Count, str], ...] = ()
    serves: tuple[tuple[str, str], ...] = ()
    receivers: tuple[str, ...] = ()
    called_here: tuple[str, ...] = ()
    loads: tuple[_LoadShape, ...] = ()


def checked_routines(given: Any) -> list[Json]:
    """Return the routines as they were given, or refuse them if they are not as an export writes them."""
    try:
        msgspec.convert(given, list[_RoutineShape])
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(f'"routines" is not as an export writes it: {error}') from None
    return list(given)
