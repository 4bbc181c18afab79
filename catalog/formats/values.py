"""Checks for single values. Each returns the value in its one stored form, or says what is wrong with it."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec

from catalog.domain import limits
from catalog.domain.conditions import COMPARISONS, Condition, Kind
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.formats.statements import shorten
from catalog.formats.text import unify_newlines

Check = Callable[[Any], Any]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_REPOSITORY = re.compile(r"(?i:(?:https?://)?github\.com/)?(\w[\w.-]*/[\w.-]+?)(?:\.git)?/?", re.ASCII)
# Not 1.000, which could be either of two whole numbers.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,'\s]\d{3}|\.(?!000)\d{3})+")
_REMEMBERED_TEXTS = 1024
_YES_NO = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


def refuse(expected: str, value: object) -> InputError:
    """Return the error that says what was expected, and shows what was given."""
    shown = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return InputError(f"expected {expected}, not {shorten(shown)}")


def text(value: Any, length: int = limits.TEXT_LENGTH) -> str:
    """Check a text that both databases can store."""
    if not isinstance(value, str):
        raise refuse("text", value)
    if len(value) > length:
        raise InputError(f"longer than the limit of {length} characters")
    if value.isprintable():
        return value
    if _UNSTORABLE.search(value):
        raise InputError("holds a NUL or a broken Unicode character")
    return unify_newlines(value)


def texts(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise refuse("a list", value)
    return list(map(text, value))


def whole_number(value: Any) -> int:
    if type(value) is not int:
        raise refuse("a whole number", value)
    return value


def name(value: Any) -> str:
    """Check one short line of text."""
    found = text(value, limits.NAME_LENGTH).strip()
    if not found or (not found.isprintable() and _CONTROL.search(found)):
        raise refuse("one line of text", value)
    return found


def matching(pattern: str, expected: str) -> Check:
    """Return a check for a name that fits a pattern. `expected` describes it to the user."""
    compiled = re.compile(pattern)

    def check(value: Any) -> str:
        if not compiled.fullmatch(found := name(value)):
            raise refuse(expected, value)
        return found

    return check


identifier = matching(r"[^\W\d][\w-]*", "a name of letters, digits and underscores")
architecture_name = matching(r"\w[\w.-]*", "an architecture's name, such as LlamaForCausalLM")
dotted_name = matching(r"[^\W\d]\w*(\.[^\s.\[]+|\[.+\])*", "a dotted name, such as torch.nn.LayerNorm")
patch_id = matching(r"[A-Za-z0-9_-]{1,40}", "an id of up to 40 letters and digits")
feature_id = matching(
    rf"[a-z0-9][a-z0-9-]{{0,{limits.FEATURE_ID_LENGTH - 1}}}(?<!^none)",  # filters use `none` for no feature
    f"an id of up to {limits.FEATURE_ID_LENGTH} small letters, digits and hyphens, such as acme-fused-loss",
)
distribution = matching(r"[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?", "a package name")


def web_address(value: Any) -> str:
    if not re.fullmatch(r"(?i)https?://\S+", found := text(value, limits.LINK_LENGTH).strip()):
        raise refuse("an http or https address", value)
    return found


def short_web_address(value: Any) -> str:
    return web_address(name(value))


def repository_name(value: Any) -> str:
    """Check an `owner/name`, which may be given as its address on GitHub."""
    match = _REPOSITORY.fullmatch(name(value))
    if not match or match[1].endswith(("/.", "/..")):
        raise refuse("a repository as owner/name", value)
    return match[1]


def source_path(value: Any) -> str:
    """Check a path inside a repository, and return it with plain slashes."""
    parts = [part for part in name(value).replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or ".." in parts:
        raise refuse("a path inside the repository", value)
    return "/".join(parts)


def line_number(value: Any) -> int:
    """Check a line number, also as spreadsheets and data frames write one: 1,400, 1 400, 12.0 or 1.2E+01."""
    if type(value) is int and 1 <= value <= limits.LINE_NUMBER:
        return value
    written = str(value).strip()
    if not written.isdecimal() and _GROUPED.fullmatch(written):
        written = re.sub(r"\D", "", written)
    with suppress(ValueError):
        if (number := float(written)).is_integer() and 1 <= number <= limits.LINE_NUMBER:
            return int(number)
    raise refuse(f"a line number from 1 to {limits.LINE_NUMBER}", value)


def yes_or_no(value: Any) -> bool:
    if type(value) is bool:
        return value
    found = _YES_NO.get("" if value is None else str(value).strip().lower())
    if found is None:
        raise refuse("true or false", value)
    return found


def timestamp(value: Any) -> datetime:
    """Check a time in ISO form, and return it in UTC. One without a zone is taken to be in UTC."""
    try:
        found = datetime.fromisoformat(value)
        return found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise refuse("a time such as 2026-01-31T12:00:00Z", value) from None


def word(words: Iterable[str]) -> Check:
    """Return a check for one of these words, in any letter case."""
    allowed = [str(each) for each in words]

    def check(value: Any) -> str:
        if value in allowed:
            return str(value)
        if not isinstance(value, str) or value.strip().lower() not in allowed:
            raise refuse("one of " + ", ".join(allowed), value)
        return value.strip().lower()

    return check


def remembered(check: Check) -> Check:
    """Return a check that caches its answers for texts.

    Rows repeat most of theirs, and then share one copy.
    """
    check_text = lru_cache(maxsize=_REMEMBERED_TEXTS)(check)
    return lambda value: check_text(value) if type(value) is str else check(value)


def optional(check: Check) -> Check:
    """Return a check that also takes an empty value, as None."""
    return lambda value: None if value is None or value == "" else check(value)


def items(value: Any) -> list[Any]:
    """Check a JSON list, or a CSV cell that holds one or holds words."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.startswith("[") else re.findall(r"[^\s,;]+", value)
        except (ValueError, RecursionError):
            raise refuse("a list", value) from None
    if value is not None and not isinstance(value, list):
        raise refuse("a list", value)
    return value or []


def list_of(check: Check) -> Check:
    """Return a check for a list whose items each pass `check`. Repeats are dropped."""
    return lambda value: list(dict.fromkeys(map(check, items(value))))


def checked(record: Any, checks: Mapping[str, Check], required: Iterable[str] = ()) -> Json:
    """Return a record's known fields in their stored form. A bad or missing one is an error that names it."""
    if not isinstance(record, dict):
        raise refuse("an object", record)
    for field in required:
        if record.get(field) in (None, ""):
            raise InputError(f'"{field}" is missing')
    found = {}
    for field, value in record.items():
        if check := checks.get(field):
            try:
                found[field] = check(value)
            except InputError as error:
                raise InputError(f'"{field}": {error}') from None
    return found


def objects(value: Any, check: Check) -> list[Json]:
    """Check each object of a list. A bad one is an error that gives its number."""
    found: list[Json] = []
    for item in items(value):
        try:
            found.append(check(item))
        except InputError as error:
            raise InputError(f"entry {len(found) + 1}: {error}") from None
    return found


def conditions(value: Any) -> list[dict[str, Any]]:
    """Check a list of conditions as a scan writes them."""
    try:
        return [_condition(msgspec.json.encode(each)) for each in items(value)]
    except (KeyError, ValueError, TypeError, AttributeError, IndexError, RecursionError):
        raise refuse("conditions as a scan writes them", value) from None


@lru_cache(maxsize=4096)
def _condition(packed: bytes) -> dict[str, Any]:
    """Check one condition, given as JSON. It is cached, since the patches of a function share theirs."""
    # Its parts are checked one by one. Its text is made of them all, and may be of any length.
    return _well_formed(Condition.from_json(msgspec.json.decode(packed))).to_json()


def _well_formed(condition: Condition) -> Condition:
    texts([condition.name, condition.op, condition.value, *condition.names])
    if type(condition.outer) is not bool:
        raise ValueError(condition.outer)
    if condition.kind is Kind.VERSION and condition.op not in COMPARISONS:
        raise ValueError(condition.op)
    for term in condition.terms:
        _well_formed(term)
    return condition


def storable(value: Any) -> Any:
    """Check any JSON value that both databases can hold."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            storable(item)
    elif isinstance(value, str):
        text(value)
    elif isinstance(value, float):
        raise refuse("a whole number", value)
    return value
