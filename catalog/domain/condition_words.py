"""A patch's conditions as plain sentences, for readers who do not know the project's code."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog.domain.conditions import HARDWARE_NAMES, Condition, Handler, Kind, conjuncts

_RELATIONS = {
    "<": "older than {}",
    "<=": "{} or older",
    "==": "{}",
    "!=": "not {}",
    ">=": "{} or newer",
    ">": "newer than {}",
}
_TEXT_ORDER = {
    "<": "sorts before",
    "<=": "does not sort after",
    "==": "is",
    "!=": "is not",
    ">=": "does not sort before",
    ">": "sorts after",
}
_AMOUNTS = {"<": "below", "<=": "at most", "==": "", "!=": "not", ">=": "at least", ">": "above"}
_MOST_ALTERNATIVES = 4


def describe(conditions: Iterable[Mapping[str, Any]]) -> tuple[list[str], int]:
    """Return a clause for each stored condition that a reader can use, and the number of the others."""
    terms = [term for each in conditions for term in conjuncts(Condition.from_json(dict(each)))]
    clauses = [_clause(term) for term in terms if term.kind is not Kind.TRY]
    errors = filter(None, (_on_error(term) for term in terms if term.kind is Kind.TRY))
    return list(dict.fromkeys([*filter(None, clauses), *errors])), clauses.count(None)


def _clause(condition: Condition, *, holds: bool = True) -> str | None:
    """Return the condition in words, or None if that would tell a reader nothing."""
    short = ".".join(condition.name.split(".")[-2:])
    match condition.kind:
        case Kind.NOT:
            return _clause(condition.terms[0], holds=not holds)
        case Kind.ALL | Kind.ANY:
            return _joined(condition)
        case Kind.VERSION if condition.as_text:
            order = _TEXT_ORDER[condition.op]
            return f'the version of {condition.name}, compared as text, {order} "{condition.value}"'
        case Kind.VERSION:
            return f"{condition.name} is {_RELATIONS[condition.op].format(condition.value)}"
        case Kind.HARDWARE:
            return f"it {'runs' if holds else 'does not run'} on {HARDWARE_NAMES.get(condition.name, short)}"
        case Kind.FAMILY:
            return f"the model is {'' if holds else 'not '}{' or '.join(condition.names)}"
        case Kind.OPTION:
            return _option(condition, holds)
        case Kind.EXISTS if "." not in condition.name:
            return f"{short} is {'' if holds else 'not '}installed"
        case Kind.EXISTS:
            return f"{short} {'exists' if holds else 'does not exist'}"
        case Kind.PARAMETER:
            return f"{short} {'takes' if holds else 'does not take'} {condition.value}"
        case Kind.EXCEPT if condition.names and holds:
            missing = dict.fromkeys(".".join(name.split(".")[-2:]) for name in condition.names)
            return f"{' or '.join(missing)} cannot be imported"
    return None


def _joined(condition: Condition) -> str | None:
    """Return the terms of an `and` or an `or` in words. None if they are too many, or one has no words."""
    clauses = [_clause(term) for term in condition.terms]
    if None in clauses or not 0 < len(clauses) <= _MOST_ALTERNATIVES:
        return None
    grouped = [
        f"({clause})" if len(term.terms) > 1 else f"{clause}"
        for term, clause in zip(condition.terms, clauses, strict=True)
    ]
    return (" and " if condition.kind is Kind.ALL else " or ").join(dict.fromkeys(grouped))


def _option(condition: Condition, holds: bool) -> str:
    name, op, value = condition.name, condition.op, condition.value
    if name == "__name__":
        return f"the file is {'run as a script' if op == '==' else 'imported'}"
    if name.startswith("$"):
        name = f"the environment variable {name[1:]}"
        if not op:
            return f"{name} is {'' if holds else 'not '}set"
    if not op:
        return f"{name} is {'on' if holds else 'off'}"
    if value == "None":
        return f"{name} is {'not ' if op == '==' else ''}set"
    return " ".join(filter(None, [name, "is", _AMOUNTS[op], value]))


def _on_error(attempt: Condition) -> str | None:
    """Return what a `try` does on an error, in words. None if it only raises again."""
    errors = (
        " or ".join(attempt.names) if set(attempt.names).isdisjoint(("Exception", "BaseException")) else ""
    )
    outcome = {Handler.SWALLOW: "it is skipped", Handler.FALLBACK: "a fallback is used"}.get(
        Handler(attempt.value)
    )
    return outcome and f"if it fails{errors and f' with {errors}'}, {outcome}"
