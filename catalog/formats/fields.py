"""The fields of each kind of record, with the check that each must pass."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Location, Subject
from catalog.formats import values
from catalog.formats.patch_fields import FIELDS
from catalog.formats.values import Check, list_of, optional, word

_OPTIONAL_NAME = optional(values.name)
_OPTIONAL_TEXT = optional(values.text)

CURATED_PATCH: dict[str, Check] = {field.name: field.kind.check for field in FIELDS if field.curated}
PATCH: dict[str, Check] = {field.name: field.kind.check for field in FIELDS if field.loaded}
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
    "no_family": _OPTIONAL_TEXT,
}
# A list may also give the module that a serving engine implements it in.
LISTED_ARCHITECTURE = ARCHITECTURE | {"module": optional(values.identifier)}
FAMILY: dict[str, Check] = {
    "location": optional(word(Location)),
    "spellings": list_of(values.name),
    "architectures": list_of(values.architecture_name),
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
    Subject.FAMILY: FAMILY,
}
KEYS: dict[str, Check] = {
    Subject.PATCH: values.patch_id,
    Subject.ARCHITECTURE: values.architecture_name,
    Subject.REPOSITORY: values.repository_name,
    Subject.FAMILY: values.identifier,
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
