"""What must hold for a line to run, as data that can be evaluated for any release."""

import marshal
import operator
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from packaging.version import InvalidVersion, Version

from catalog.domain.names import LOCAL_LABEL
from catalog.domain.signature import Signature

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}


class Kind(StrEnum):
    """What a condition tests, and what its fields then mean."""

    VERSION = "version"  # library `name` stands in relation `op` to the version `value`
    EXISTS = "exists"  # the dotted `name` exists: hasattr, getattr with a default, an import that worked
    PARAMETER = "parameter"  # the function `name` has the parameter `value`
    CHECKED = "checked"  # the code examines the upstream object `name` in some other way, and decides
    OPTION = "option"  # the argument, setting or $VARIABLE `name` is on, or is `op` `value`
    FAMILY = "family"  # the model at hand is of one of the families `names`
    HARDWARE = "hardware"  # there is a device of the kind `name`
    TYPE_CHECKING = "type_checking"
    TRY = "try"  # inside a `try` whose handler catches `names` and then does `value` (a Handler)
    EXCEPT = "except"  # inside the handler of a `try` that needs the dotted `names`
    NOT = "not"
    ALL = "all"
    ANY = "any"
    UNKNOWN = "unknown"


# Reading a member from its enum is slow, and a scan does it millions of times.
_NOT, _ALL, _ANY = Kind.NOT, Kind.ALL, Kind.ANY
_COMPOUND = frozenset({_NOT, _ALL, _ANY})


class Handler(StrEnum):
    """What an `except` does with the error that it catches."""

    FALLBACK = "fallback"
    SWALLOW = "swallow"
    RERAISE = "reraise"


class Environment(Protocol):
    """The releases at hand. Each answer is None where it cannot be known."""

    def version(self, library: str) -> str | None: ...

    def exists(self, name: str) -> bool | None: ...

    def signature(self, name: str) -> Signature | None: ...

    def has_family(self, family: str) -> bool | None: ...


class Condition(NamedTuple):
    """One test that must hold for a line to run.

    It is a tuple, because a scan compares and hashes millions of them.
    """

    kind: Kind
    name: str = ""
    op: str = ""
    value: str = ""
    names: tuple[str, ...] = ()
    terms: tuple["Condition", ...] = ()
    outer: bool = False
    """It stands where the function is called or the module imported, not around the line itself."""
    as_text: bool = False
    """The versions are compared as strings, so that "5.27.1" comes before "5.3.0"."""

    def holds(self, at: Environment) -> bool | None:
        """Whether it holds with these releases. None if that is unknown, or is the user's choice."""
        match self.kind:
            case Kind.VERSION:
                return _compare(at.version(self.name), self)
            case Kind.EXISTS:
                return at.exists(self.name)
            case Kind.PARAMETER:
                signature = at.signature(self.name)
                return self.value in signature.labels if signature else None
            case Kind.FAMILY:
                return False if all(at.has_family(name) is False for name in self.names) else None
            case Kind.TYPE_CHECKING | Kind.TRY:
                return self.kind is Kind.TRY
            case Kind.EXCEPT:
                return _invert(_all(map(at.exists, self.names))) if self.names else None
            case Kind.NOT:
                return _invert(self.terms[0].holds(at))
            case Kind.ALL:
                return all_hold(self.terms, at)
            case Kind.ANY:
                return _invert(_all(_invert(term.holds(at)) for term in self.terms))
        return None

    def catches(self, error: type[Exception]) -> bool:
        """Whether this is a `try` whose handler would catch that built-in error."""
        return self.kind is Kind.TRY and any(base.__name__ in self.names for base in error.__mro__)

    def leaves(self) -> list["Condition"]:
        """Return the simple conditions that this one is made of."""
        return [leaf for term in self.terms for leaf in term.leaves()] if self.kind in _COMPOUND else [self]

    @property
    def text(self) -> str:
        """The condition in a few words, as findings and JSON give it."""
        if self.kind is Kind.NOT:
            term = self.terms[0]
            return _DENIALS.get(term.kind, "not ({text})").format_map(term._words() | {"text": term.text})
        if self.kind in (Kind.ALL, Kind.ANY):
            texts = [f"({term.text})" if len(term.terms) > 1 else term.text for term in self.terms]
            return (" and " if self.kind is Kind.ALL else " or ").join(dict.fromkeys(texts))
        if self.kind is Kind.OPTION and self.op:
            return f"{self.name} {self.op} {self.value}"
        if self.as_text:
            return f'{self.name} {self.op} "{self.value}" as text'
        if self.kind is Kind.EXCEPT and not self.names:
            return "after an error"
        return _TEXTS[self.kind].format_map(self._words())

    def _words(self) -> dict[str, str]:
        return {
            "name": self.name,
            "short": _short(self.name),
            "op": self.op,
            "value": self.value,
            "names": " or ".join(dict.fromkeys(map(_short, self.names))),
            "device": HARDWARE_NAMES.get(self.name, self.name),
            "outcome": _OUTCOMES.get(self.value, ""),
        }

    def to_json(self, *, with_text: bool = True) -> dict[str, Any]:
        found = {
            "kind": self.kind.value,
            "text": with_text and self.text,
            "name": self.name,
            "op": self.op,
            "value": self.value,
            "names": list(self.names),
            "terms": [term.to_json(with_text=False) for term in self.terms],
            "outer": self.outer,
            "as_text": self.as_text,
        }
        return {key: value for key, value in found.items() if value}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Condition":
        return cls(
            Kind(data["kind"]),
            data.get("name", ""),
            data.get("op", ""),
            data.get("value", ""),
            tuple(data.get("names", ())),
            tuple(map(cls.from_json, data.get("terms", ()))),
            data.get("outer", False),
            bool(data.get("as_text")),
        )


HARDWARE_NAMES = {
    "npu": "Ascend",
    "hpu": "Gaudi",
    "xpu": "Intel GPUs",
    "tpu": "TPUs",
    "neuron": "AWS Neuron",
    "mps": "Apple silicon",
    "rocm": "AMD GPUs",
    "cpu": "the CPU",
}
_TEXTS = {
    Kind.HARDWARE: "it runs on {device}",
    Kind.VERSION: "{name} {op} {value}",
    Kind.EXISTS: "{short} exists",
    Kind.PARAMETER: "{short} takes {value}",
    Kind.CHECKED: "a check of {short} passes",
    Kind.OPTION: "{name} is on",
    Kind.FAMILY: "the model is {names}",
    Kind.TYPE_CHECKING: "only for type checkers",
    Kind.TRY: "{names} is caught and {outcome}",
    Kind.EXCEPT: "{names} could not be had",
    Kind.UNKNOWN: "another test",
}
_DENIALS = {
    Kind.HARDWARE: "it does not run on {device}",
    Kind.EXISTS: "{short} is absent",
    Kind.PARAMETER: "{short} does not take {value}",
    Kind.FAMILY: "the model is not {names}",
    Kind.OPTION: "{name} is off",
    Kind.EXCEPT: "{names} could be had",
    Kind.TYPE_CHECKING: "at run time",
}
_OUTCOMES: dict[str, str] = {
    Handler.FALLBACK: "a fallback is used",
    Handler.SWALLOW: "swallowed",
    Handler.RERAISE: "raised again",
}

ALWAYS = Condition(Kind.ALL)
NEVER = Condition(Kind.ANY)
UNKNOWN = Condition(Kind.UNKNOWN)


def decode_conditions(data: list[dict[str, Any]] | None) -> tuple[Condition, ...]:
    """Return the conditions in a list of what `Condition.to_json` wrote."""
    return _decoded(marshal.dumps(data, 2)) if data else ()


@lru_cache(maxsize=20_000)
def _decoded(packed: bytes) -> tuple[Condition, ...]:
    """Decode marshalled conditions. The cache lets the many lines and releases that have them share them."""
    return tuple(map(Condition.from_json, marshal.loads(packed)))


def all_hold(conditions: Iterable[Condition], at: Environment) -> bool | None:
    """Whether all conditions hold. None if none is false, but one depends on something else."""
    return _all(condition.holds(at) for condition in conditions)


@lru_cache(maxsize=4096)
def negate(condition: Condition) -> Condition:
    """Return the opposite condition. That of a test which is not understood is the same test."""
    match condition.kind:
        case Kind.UNKNOWN | Kind.CHECKED:
            return condition
        case Kind.NOT:
            return condition.terms[0]
        case Kind.ALL:
            return any_of(map(negate, condition.terms))
        case Kind.ANY:
            return all_of(map(negate, condition.terms))
    if condition.op:
        return condition._replace(op=_OPPOSITE[condition.op], outer=False)
    return Condition(Kind.NOT, terms=(condition,))


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Return the simplified `and` of the conditions."""
    return _combine(ALWAYS, conditions, NEVER)


def any_of(conditions: Iterable[Condition]) -> Condition:
    """Return the simplified `or` of the conditions."""
    return _combine(NEVER, conditions, ALWAYS)


def conjuncts(condition: Condition) -> tuple[Condition, ...]:
    """Return the conditions that must all hold for this one to hold."""
    return condition.terms if condition.kind is _ALL else (condition,)


def _combine(neutral: Condition, conditions: Iterable[Condition], decisive: Condition) -> Condition:
    """Join conditions by the operator of `neutral`, which is the result for none.

    The result is `decisive` if that is among them, or if a condition and its opposite both are.
    """
    kind = neutral.kind
    terms: list[Condition] = []
    for condition in conditions:
        if condition.kind is decisive.kind and not condition.terms:
            return decisive
        for term in condition.terms if condition.kind is kind else (condition,):
            if term not in terms:
                terms.append(term)
    if len(terms) < 2:
        return terms[0] if terms else neutral
    for term in terms:
        if (term.op or term.kind is _NOT) and negate(term) in terms:
            return decisive
    return Condition(kind, terms=tuple(terms))


def _compare(installed: str | None, test: Condition) -> bool | None:
    if installed is None:
        return None
    read = str if test.as_text else Version
    try:
        return COMPARISONS[test.op](read(installed.removesuffix(LOCAL_LABEL)), read(test.value))
    except InvalidVersion:
        return None


def _all(answers: Iterable[bool | None]) -> bool | None:
    """Return the `and` of answers in three-valued logic, where None is unknown."""
    found = set(answers)
    return False if False in found else None if None in found else True


def _invert(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _short(dotted: str) -> str:
    return ".".join(dotted.split(".")[-2:])
