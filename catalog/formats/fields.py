"""The fields of each kind of record, with the check that each must pass."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Binding, Json
from catalog.domain.vocabulary import Component, Evidence, Role, Scope, State, Subject
from catalog.formats import values
from catalog.formats.values import Check, list_of, optional, word

_OPTIONAL_NAME = optional(values.name)
_OPTIONAL_TEXT = optional(values.text)


def _written(value: Any) -> str:
    if not (found := values.text(value).strip()):
        raise values.refuse("the target as the code spells it", value)
    return found


CURATED_PATCH: dict[str, Check] = {
    "line": optional(values.line_number),
    "written": _written,
    "replacement": _OPTIONAL_TEXT,
    "target": optional(values.dotted_name),
    "library": optional(values.identifier),
    "family": optional(values.identifier),
    "component": word(Component),
    "role": word(Role),
    "scope": word(Scope),
    "state": word(State),
    "architectures": list_of(values.architecture_name),
    "note": _OPTIONAL_TEXT,
    "reason": _OPTIONAL_TEXT,
    "upstream_url": optional(values.short_web_address),
    "unneeded_since": _OPTIONAL_NAME,
    "verified": values.yes_or_no,
    "hidden": values.yes_or_no,
}
PATCH: dict[str, Check] = CURATED_PATCH | {
    "statement": _OPTIONAL_TEXT,
    "replacement_cut": values.yes_or_no,
    "evidence": word(Evidence),
    "source_url": optional(values.web_address),
    "commit": _OPTIONAL_NAME,
    "release": _OPTIONAL_NAME,
    "import_path": _OPTIONAL_TEXT,
    "function": _OPTIONAL_TEXT,
    "idiom": _OPTIONAL_NAME,
    "conditions": values.conditions,
    "undone": values.yes_or_no,
    "replacement_path": _OPTIONAL_NAME,
    "replacement_line": optional(values.line_number),
    "replacement_params": lambda value: None if value is None else values.text(value),
    "replacement_binding": optional(word(Binding)),
}
REPOSITORY: dict[str, Check] = {
    "url": optional(values.short_web_address),
    "distribution": optional(values.distribution),
    "import_packages": list_of(values.name),
    "license": _OPTIONAL_NAME,
    "note": _OPTIONAL_TEXT,
}
ARCHITECTURE: dict[str, Check] = {
    "family": optional(values.identifier),
    "listed_by": list_of(values.identifier),
    "note": _OPTIONAL_TEXT,
}
REGISTRY: dict[str, Check] = {
    "title": _OPTIONAL_NAME,
    "origin": _OPTIONAL_TEXT,
    "url": optional(values.short_web_address),
}

ADDED = "added"  # marks an object that a curator added, so that it travels with the curation
# What a curator may override, and how each subject is named.
CURATED: dict[str, dict[str, Check]] = {
    Subject.PATCH: CURATED_PATCH,
    Subject.ARCHITECTURE: ARCHITECTURE | {ADDED: values.yes_or_no},
    Subject.REPOSITORY: REPOSITORY | {ADDED: values.yes_or_no},
}
KEYS: dict[str, Check] = {
    Subject.PATCH: values.patch_id,
    Subject.ARCHITECTURE: values.architecture_name,
    Subject.REPOSITORY: values.repository_name,
}


def remembered(checks: Mapping[str, Check]) -> dict[str, Check]:
    """The same checks, for the records that come by the thousand."""
    return {field: values.remembered(check) for field, check in checks.items()}


def checked(record: Any, checks: Mapping[str, Check], required: Iterable[str] = ()) -> Json:
    """The record's known fields in their stored form. A bad or missing one is an error that names it."""
    if not isinstance(record, dict):
        raise values.refuse("an object", record)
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
