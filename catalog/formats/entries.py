"""The entries of a list: rows, architecture names and objects, as JSON, CSV and plain lines all give them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import VLLM
from catalog.formats import fields, values
from catalog.formats.document import Document, Row
from catalog.formats.patch_fields import FIELDS
from catalog.formats.statements import parse_statement

Entry = tuple[str, Any]  # where it stands, and what it is

_ROW = re.compile(r"([^\s:/]+/[^\s:]+)\s*:([^:]+)(?::([0-9]+))?:\s*(\S.*)", re.DOTALL)
NAME = re.compile(r"\s*(?=.*[A-Z])[^\W\d][\w-]*\s*")
_MODULE = re.compile(r"\s*[a-z][a-z0-9_.]*\s*")
_SYNONYMS = {"repo": "repository", "file": "path", "file_path": "path", "architecture": "name"}
_PLACE = fields.remembered({"repository": values.repository_name, "path": values.source_path}) | {
    "id": values.optional(values.patch_id)
}
_PATCH = fields.remembered(fields.PATCH)
_MAY_BE_NONE = frozenset(field.name for field in FIELDS if field.may_be_none)


def field_name(header: str) -> str:
    """Return the field that a column's header or an object's key stands for."""
    name = re.sub(r"[\s-]+", "_", header.strip().lower())
    return _SYNONYMS.get(name, name)


@lru_cache(maxsize=1024)
def _field_names(headers: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(field_name, headers))


def _with_field_names(record: Json) -> Json:
    names = _field_names(headers := tuple(record))
    return record if names == headers else dict(zip(names, record.values(), strict=True))


def add_entries(document: Document, entries: Sequence[Entry], registry: str | None = None) -> None:
    """Add entries to a document as `add_each` does, or as pairs if they are vLLM's registry."""
    if _is_model_registry([entry for _, entry in entries]):
        if len(entries) % 2:
            raise document.error(entries[-1][0], f"the module {entries[-1][1]!r} has no class after it")
        entries = [
            (place, {"name": name, "listed_by": VLLM, "module": _module_name(module)})
            for (_, module), (place, name) in zip(entries[::2], entries[1::2], strict=True)
        ]
    add_each(document, entries, registry)


def _module_name(path: str) -> str | None:
    """Return the last part of a module's path, unless that is no name."""
    name = path.strip().rpartition(".")[2]
    return name if name.isidentifier() else None


def add_each(document: Document, entries: Iterable[Entry], registry: str | None = None) -> None:
    """Add each entry to a document as what it looks like. `registry` is what lists the bare names."""
    for place, entry in entries:
        try:
            if isinstance(entry, dict):
                _add_object(document, _with_field_names(entry))
            elif isinstance(entry, str) and NAME.fullmatch(entry):
                document.architectures.append(architecture({"name": entry, "listed_by": registry}))
            elif not isinstance(entry, str) or entry.strip():
                document.rows.append(row(entry))
        except InputError as error:
            raise document.error(place, str(error)) from None


def row(entry: Any) -> Row:
    """Read a patch from an object, or from a line such as `owner/name:path.py: Class.method = new`."""
    if isinstance(entry, dict):
        return _patch_object(_with_field_names(entry))
    match = _ROW.fullmatch(values.text(entry).strip()) if isinstance(entry, str) else None
    if not match:
        raise values.refuse('a row such as "owner/name:path.py: Class.method = new"', entry)
    record = {"repository": match[1], "path": match[2].strip(), "statement": match[4]}
    return _patch_object(record | ({"line": match[3]} if match[3] else {}))


def architecture(entry: Any) -> Json:
    """Read an architecture from its name or from an object."""
    record = {"name": entry} if isinstance(entry, str) else entry
    return _named(record, values.architecture_name, fields.LISTED_ARCHITECTURE)


def family(entry: Any) -> Json:
    """Read a family from its name or from an object."""
    record = {"name": entry} if isinstance(entry, str) else entry
    return _named(record, values.identifier, fields.FAMILY)


def repository(entry: Any) -> Json:
    """Read a repository from its name or from an object."""
    record = {"name": entry} if isinstance(entry, str) else entry
    return _named(record, values.repository_name, fields.LISTED_REPOSITORY)


def feature(entry: Any) -> Json:
    """Read a feature. In a backup, one that a curator added has nothing under "declared"."""
    found = fields.checked(entry, {"id": values.feature_id}, required=["id"])
    given = entry.get("declared", entry)
    said = fields.checked(given, fields.LISTED_FEATURE, required=fields.NAMING_A_FEATURE if given else ())
    return found | {field: value for field, value in said.items() if value}


def _named(record: Any, name: values.Check, checks: dict[str, values.Check]) -> Json:
    """Read a name with what is said of it. A backup keeps that under "declared", apart from the curation."""
    found = fields.checked(record, {"name": name}, required=["name"])
    said = fields.checked(record.get("declared", record), checks)
    return found | {field: value for field, value in said.items() if value}


def _add_object(document: Document, record: Json) -> None:
    """Add an object as the kind of record that its keys show it to be."""
    if "title" in record and record.keys() & {"rules", "through"}:
        document.features.append(feature(record))
    elif not record.keys().isdisjoint(("path", "statement", "written", "target")):
        document.rows.append(_patch_object(record))
    elif "row" in record:
        document.rows.append(row(record["row"]))
    elif "repository" in record and record.keys() & fields.REPOSITORY.keys():
        document.repositories.append(repository(record | {"name": record["repository"]}))
    elif "/" in str(record.get("name")):
        document.repositories.append(repository(record))
    elif "name" in record:
        document.architectures.append(architecture(record))
    else:
        raise values.refuse('a patch with "repository", "path" and "statement"', record)


def _patch_object(record: Json) -> Row:
    """Read a patch from an object whose keys are field names."""
    stated = {
        key: value
        for key, value in record.items()
        if (value is not None and value != "") or key in _MAY_BE_NONE
    }
    place = fields.checked({key: stated.get(key) for key in _PLACE}, _PLACE, required=["repository", "path"])
    given = fields.checked(stated, _PATCH)
    if "written" not in given:
        if not given.get("statement") and not given.get("target"):
            raise values.refuse('"statement", "written" or "target"', record)
        if given.get("statement"):
            parse_statement(given["statement"])
        else:
            given["written"] = given["target"]
    emptied = tuple(record.keys() - stated.keys()) if place["id"] else ()
    return Row(place["repository"], place["path"], given, place["id"], emptied=emptied)


def _is_model_registry(entries: list[Any]) -> bool:
    """Whether the entries are vLLM's registry, flattened: a module, its class, a module, its class."""
    return (
        len(entries) > 1
        and all(isinstance(entry, str) and _MODULE.fullmatch(entry) for entry in entries[::2])
        and all(isinstance(entry, str) and NAME.fullmatch(entry) for entry in entries[1::2])
    )
