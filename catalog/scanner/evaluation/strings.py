"""Strings built from known parts."""

import re
from collections.abc import Sequence
from itertools import product
from math import prod

from catalog.domain.conditions import ALWAYS, NEVER
from catalog.scanner import limits
from catalog.scanner.state.frames import Call
from catalog.scanner.state.values import (
    HOLE,
    UNKNOWN,
    Choice,
    Const,
    InstalledVersion,
    Table,
    Test,
    Text,
    Value,
    choice,
    options,
    origin,
    pattern_of,
)

_PURE = re.compile(
    "r?split|r?partition|[lr]?strip|replace|lower|upper|title|capitalize|remove(pre|suf)fix|(start|end)swith"
)
_FIELD = re.compile(r"\{(\w*)\}")


def concatenate(parts: Sequence[Value]) -> Value:
    """Return the string that these parts make, or a choice of strings where the parts are choices."""
    if not any(isinstance(part, Choice) for part in parts):
        return _join(parts)
    ways = [options(part) for part in parts]
    # Messages and generated code are not worth spelling out in every variant.
    is_prose = any(" " in pattern_of(value) for each in ways for _, value in each[:3])
    if is_prose or prod(map(len, ways)) > 4 * limits.ALTERNATIVES:
        return _join(parts)
    return choice(
        (tuple(guard for when, _ in each for guard in when), _join([value for _, value in each]))
        for each in product(*ways)
    )


def percent(template: Const, values: Value) -> Value:
    """Return the result of `template % values`, for `%s` alone."""
    fillers = iter(values.values if isinstance(values, Table) else [values])
    first, *rest = template.value.split("%s")
    pieces = [part for piece in rest for part in (next(fillers, UNKNOWN), Const(piece))]
    return concatenate([Const(first), *pieces])


def method(text: Const | Text, call: Call) -> Value:
    """Return the result of calling a string's method."""
    if call.name == "format":
        return _format(text, call)
    if call.name == "join":
        items = call.argument(0)
        if not isinstance(items, Table) or not items.complete:
            return UNKNOWN
        if items.entries and isinstance(first := items.values[0], InstalledVersion):
            return InstalledVersion(first.library, len(items.entries))
        return concatenate([part for value in items.values for part in (text, value)][1:])
    arguments = [_as_python(value) for value in call.everything]
    if not _PURE.fullmatch(call.name) or UNKNOWN in arguments:
        return UNKNOWN
    if call.name == "replace" and len(pattern_of(text)) * len(str(arguments)) > 100 * limits.TEXT_LENGTH:
        return UNKNOWN
    try:
        result = getattr(pattern_of(text), call.name)(*arguments)
    except (TypeError, ValueError, OverflowError):
        return UNKNOWN
    if isinstance(result, str):
        return _derived(text, result)
    if isinstance(result, list | tuple):
        return Table.of(_derived(text, part) for part in result[: limits.TABLE_ENTRIES])
    if isinstance(text, Text) or text.loose:
        return UNKNOWN
    return Test(ALWAYS if result else NEVER)


def _format(template: Const | Text, call: Call) -> Value:
    positional = iter(call.arguments)
    pieces: list[Value] = []
    for at, piece in enumerate(_FIELD.split(pattern_of(template))):
        if at % 2 == 0:
            pieces.append(_derived(template, piece))
        elif piece.isdecimal() and len(piece) < 3:
            pieces.append(call.argument(int(piece)) or UNKNOWN)
        else:
            pieces.append(call.keywords.get(piece, UNKNOWN) if piece else next(positional, UNKNOWN))
    return concatenate(pieces)


def _as_python(value: Value) -> object:
    """Return a constant, or a tuple of them, as a Python object. Anything else is UNKNOWN."""
    if isinstance(value, Table) and all(isinstance(each, Const) for each in value.values):
        return tuple(map(pattern_of, value.values))
    return value.value if isinstance(value, Const) else UNKNOWN


def _derived(source: Const | Text, text: str) -> Value:
    """Return a string that was made from another, and keeps its line or its origin."""
    if len(text) > limits.TEXT_LENGTH:
        return UNKNOWN
    if HOLE in text:
        return Text(text, origin(source))
    return Const(text, source.site, source.loose) if isinstance(source, Const) else Const(text)


def _join(parts: Sequence[Value]) -> Value:
    text = "".join(map(pattern_of, parts))
    if len(text) > limits.TEXT_LENGTH:
        text = text[: limits.TEXT_LENGTH] + HOLE
    if HOLE in text:
        return Text(text, origin(*parts))
    sites = [part.site for part in parts if isinstance(part, Const) and part.site]
    return Const(text, sites[-1] if sites else None)
