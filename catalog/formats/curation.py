"""The records that say what curators decided, took back and did, in a curation file or a backup."""

from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.formats import entries, fields, values
from catalog.formats.document import LISTED_AT, Row
from catalog.formats.fields import checked
from catalog.formats.values import optional

_AUTHORSHIP = {
    "reason": optional(values.text),
    "author": optional(values.name),
    "decided_at": optional(values.timestamp),
}
_DECISION = _AUTHORSHIP | {
    "origin": optional(values.word(Origin)),
    "revised_at": optional(values.timestamp),
    "disputed": values.yes_or_no,
}
_IDENTITY = {
    "id": values.patch_id,
    "repository": values.repository_name,
    "unique": values.yes_or_no,
    "paths": values.list_of(values.name),
    **dict.fromkeys(("written", "replacement", "target", "function"), optional(values.text)),
}


def _place(record: Any, *other_patch_fields: str) -> Json:
    """Check which field of which object a record is about."""
    found = checked(record, {"subject": values.word(Subject)}, required=["subject", "key", "field"])
    subject = found["subject"]
    names = [*fields.CURATED[subject], *(other_patch_fields if subject == Subject.PATCH else ())]
    return found | checked(record, {"key": fields.KEYS[subject], "field": values.word(names)})


def override(record: Any) -> Json:
    """Check a curator's value for one field."""
    found = _place(record)
    if "value" not in record:
        raise InputError('"value" is missing')
    return found | checked(record, _DECISION | {"value": fields.CURATED[found["subject"]][found["field"]]})


def withdrawal(record: Any) -> Json:
    """Check the note that an override or an added row was taken back."""
    return _place(record, fields.LISTED) | checked(record, _AUTHORSHIP, required=["decided_at"])


def identity(record: Any) -> Json:
    """Check what a curation file says of a patch, by which another catalog can recognise it."""
    return checked(record, _IDENTITY, required=["id", "repository"])


def added_row(record: Any) -> Row:
    """Read a row that a curator added, with the time at which that was."""
    row = entries.row(record)
    if isinstance(record, dict):
        row.listed_at = checked(record, {LISTED_AT: optional(values.timestamp)}).get(LISTED_AT)
    return row


def edit(record: Any) -> Json:
    """Check one entry of the curators' history, with its steps."""
    checks = {"author": values.name, "made_at": values.timestamp, "summary": values.text, "steps": _steps}
    return checked(record, checks | {"undone_at": optional(values.timestamp)}, required=["author", "made_at"])


def _steps(records: Any) -> list[Json]:
    place = dict.fromkeys(("subject", "key", "field"), values.name)
    return [
        checked(step, place | {"loaded": values.yes_or_no}, required=place)
        | {side: values.storable(step.get(side)) for side in ("before", "after")}
        for step in values.items(records)
    ]
