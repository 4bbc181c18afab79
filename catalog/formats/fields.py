"""The fields of each kind of record, with the check that each must pass."""

from collections.abc import Mapping

from catalog.domain.vocabulary import Hardware, Location, Purpose, Subject, Trigger
from catalog.formats import feature_fields, values
from catalog.formats.patch_fields import FIELDS
from catalog.formats.values import Check, list_of, optional, word

checked = values.checked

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
    "description": _OPTIONAL_TEXT,
    "description_verified": values.yes_or_no,
}
# A list may also give the tags of its releases, which are no curator's to decide.
LISTED_REPOSITORY = REPOSITORY | {"tags": feature_fields.tags}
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
FEATURE: dict[str, Check] = {
    "repository": values.repository_name,
    "title": values.name,
    "summary": _OPTIONAL_TEXT,
    "purpose": optional(word(Purpose)),
    "hardware": optional(word(Hardware)),
    "trigger": optional(word(Trigger)),
    "on_by_default": values.yes_or_no,
    "switches": feature_fields.switches,
    "usage": _OPTIONAL_TEXT,
    "source": optional(feature_fields.place),
    "read_in": _OPTIONAL_NAME,
    "upstream_url": optional(values.short_web_address),
    "through": optional(values.repository_name),
    "rules": feature_fields.rules,
    "except": feature_fields.rules,
    "verified": values.yes_or_no,
    "hidden": values.yes_or_no,
}
NAMING_A_FEATURE = ("repository", "title")  # no feature is without these
SHIPPED, RETIRED = "shipped", "retired"  # mark a feature that the shipped set has, or once had
LISTED_FEATURE = FEATURE | dict.fromkeys((SHIPPED, RETIRED), values.yes_or_no)
REGISTRY: dict[str, Check] = {
    "title": _OPTIONAL_NAME,
    "origin": _OPTIONAL_TEXT,
    "url": optional(values.short_web_address),
}

ADDED = "added"  # marks an object that a curator added, so that it travels with the curation
# In an edit's steps, these stand for what lists said of an object, a patch's row, and a project's scans.
DECLARED, LISTED, SCANS = "declared", "listed", "scans"
# What a curator may override, and how each subject is named.
CURATED: dict[str, dict[str, Check]] = {
    Subject.PATCH: CURATED_PATCH,
    Subject.ARCHITECTURE: ARCHITECTURE | {ADDED: values.yes_or_no},
    Subject.REPOSITORY: REPOSITORY | {ADDED: values.yes_or_no},
    Subject.FAMILY: FAMILY,
    Subject.FEATURE: FEATURE,
}
KEYS: dict[str, Check] = {
    Subject.PATCH: values.patch_id,
    Subject.ARCHITECTURE: values.architecture_name,
    Subject.REPOSITORY: values.repository_name,
    Subject.FAMILY: values.identifier,
    Subject.FEATURE: values.feature_id,
}


def remembered(checks: Mapping[str, Check]) -> dict[str, Check]:
    """Return the same checks with a cache, for the records that come by the thousand."""
    return {field: values.remembered(check) for field, check in checks.items()}
