"""Brings scanned and derived values within the limits that a loaded file must keep.

Nobody typed these values, so nobody could mend them after a refusal. Stored as they are, they would
overflow a column on PostgreSQL, and make a backup that does not load.
"""

import hashlib
import re
from collections.abc import Callable
from typing import Any

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Scan
from catalog.formats import values
from catalog.formats.values import Check

_NOT_IN_TEXT = re.compile("[\0\r\ud800-\udfff]")
_NOT_IN_NAME = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|^\s|\s$")
_DIGEST_LENGTH = 8


def fitted_scan(scan: Scan) -> Scan:
    """Return a scan that can be stored: the same object, unless something in it had to change."""
    data = scan.to_json()
    fitting = fitted(data)
    return scan if fitting == data else Scan.from_json(fitting)


def fitted(value: Any) -> Any:
    """Return a scan's JSON, or any part of it, with each value within its field's limits.

    A value of the wrong type stays as it is, for the checks to refuse.
    """
    if isinstance(value, dict):
        return {fitted(key): _BY_FIELD.get(key, fitted)(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(fitted, value))
    return fitted_text(value) if isinstance(value, str) else value


def fitted_text(text: str) -> str:
    """Return a text with what cannot be stored escaped, and shortened to the limit."""
    return _shortened(_escaped(text, _NOT_IN_TEXT), limits.TEXT_LENGTH)


def passes(check: Check, value: Any) -> bool:
    """Whether a check would store a value as it is."""
    try:
        return bool(check(value) == value)
    except InputError:
        return False


def _escaped(text: str, unwanted: re.Pattern[str]) -> str:
    return unwanted.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _shortened(text: str, length: int) -> str:
    """Return a text within a length: both ends with a digest between, so that two long names stay two."""
    if len(text) <= length:
        return text
    middle = f"…{hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]}…"
    half = (length - len(middle)) // 2
    return text[:half] + middle + text[-half:]


def _name(value: Any) -> Any:
    return _shortened(_escaped(value, _NOT_IN_NAME), limits.NAME_LENGTH) if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return list(map(_name, value)) if isinstance(value, list) else fitted(value)


def _whole_or_unknown(check: Check) -> Callable[[Any], Any]:
    """Return a function that turns a text which fails the check into None.

    It is for values that are looked up or compared, where a shortened one would be a false one.
    """
    return lambda value: None if isinstance(value, str) and not passes(check, value) else value


def _families(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return [each for each in value if not isinstance(each, str) or passes(values.identifier, each)]


def _line(value: Any) -> Any:
    return min(value, limits.LINE_NUMBER) if type(value) is int else value


_BY_FIELD: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("path", "replacement_path", "ref", "version", "date"), _name),
    **dict.fromkeys(("packages", "import_packages"), _names),
    **dict.fromkeys(("library", "family"), _whole_or_unknown(values.identifier)),
    **dict.fromkeys(("line", "replacement_line"), _line),
    "target": _whole_or_unknown(values.dotted_name),
    "distribution": _whole_or_unknown(values.distribution),
    "replacement_params": _whole_or_unknown(values.text),
    "families": _families,
    "methods": lambda signatures: signatures,  # stored packed, where nothing limits them
}
