"""Checks for a feature's switches, rules and places in the source, and for a repository's tags."""

import re
from collections.abc import Mapping
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.features import RULE_FIELDS
from catalog.domain.scan import Json
from catalog.formats import values
from catalog.formats.values import Check, optional

_PLACE = re.compile(r"(.+):([0-9]{1,9})")


def place(value: Any) -> str:
    """Check a line of a source file, given as `path:line`."""
    if not (match := _PLACE.fullmatch(values.name(value))):
        raise values.refuse("a path and a line, such as pkg/patch.py:12", value)
    return f"{values.source_path(match[1])}:{values.line_number(match[2])}"


def switches(value: Any) -> list[Json]:
    """Check a list of switches, each with a name."""
    checks = {
        "name": values.name,
        "value": optional(values.name),
        "off": values.yes_or_no,
        "instead": values.yes_or_no,
        "source": optional(place),
    }
    found = values.objects(value, lambda switch: _fields(switch, checks, "name"))
    return [{field: said for field, said in switch.items() if said} for switch in found]


def rules(value: Any) -> list[Json]:
    """Check a list of rules. One without a field would claim every patch."""
    return values.objects(value, _rule)


def tags(value: Any) -> Json:
    """Check a repository's tags: for each version its tag, and where that has each of the release's files."""
    if not isinstance(value, dict):
        raise values.refuse("an object", value)
    checks = {"tag": values.name, "files": _paths}
    return {values.name(version): _fields(tag, checks, *checks) for version, tag in value.items()}


def _rule(rule: Any) -> Json:
    if not (found := _fields(rule, dict.fromkeys(RULE_FIELDS, _patterns))):
        raise InputError(f"a rule needs one of {', '.join(RULE_FIELDS)}")
    return found


def _patterns(value: Any) -> str | list[str]:
    if isinstance(value, str):
        return values.text(value)
    if not value or not isinstance(value, list):
        raise values.refuse("a pattern or a list of them", value)
    return values.texts(value)


def _paths(value: Any) -> dict[str, str]:
    if not isinstance(value, dict):
        raise values.refuse("an object", value)
    return {values.source_path(path): values.source_path(tagged) for path, tagged in value.items()}


def _fields(record: Any, checks: Mapping[str, Check], *required: str) -> Json:
    """Check an object that has no other fields than these, since a misspelt one would change its meaning."""
    found = values.checked(record, checks, required)
    if unknown := record.keys() - checks.keys():
        raise values.refuse(f"only the fields {', '.join(checks)}", min(unknown))
    return found
