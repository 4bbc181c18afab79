"""The catalog's objects as JSON. The API and the exports both write them from here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from catalog.domain.scan import Json
from catalog.formats.patch_fields import FIELDS, Storage, stored_in
from catalog.models import Architecture, Feature, Patch, Repository, SourceFile, Target
from catalog.models.patches import DETAILS
from catalog.queries.search.model_names import NamedModel

_CHUNK = 1000
PATCH_COLUMNS = tuple(field.name for field in stored_in(Storage.COLUMN) if field.public)
PATCH_FIELDS = tuple(field.name for field in FIELDS if field.public)
REPOSITORY_FIELDS = (
    *("name", "url", "distribution", "import_packages", "license", "note"),
    *("patch_count", "file_count", "target_count", "family_count", "scanned"),
    *("description", "description_verified"),
)
FEATURE_FIELDS = (
    *("id", "repository", "title", "summary", "purpose", "hardware", "trigger", "on_by_default", "switches"),
    *("usage", "source", "read_in", "source_url", "upstream_url", "through", "rules", "exceptions"),
    *("families", "patch_count", "family_count", "retired", "verified"),
)
FILE_FIELDS = ("repository", "path", "source_url", "patch_count")
TARGET_FIELDS = (
    *("name", "library", "family", "component", "upstream", "upstream_since", "repositories", "patch_count"),
)
ARCHITECTURE_FIELDS = (
    *("name", "family", "repositories", "patch_count", "class_path", "first_release", "last_release", "note"),
    "no_family",
)


def patch_objects(patches: QuerySet[Patch], *extra: str) -> Iterator[Json]:
    """Yield patches as the API and the exports give them, with these `extra` columns."""
    links = _grouped(
        Patch.architectures.through.objects.order_by("architecture").values_list("patch", "architecture")
    )
    for found in _objects(patches, (*PATCH_COLUMNS, *extra, "details")):
        details = found.pop("details")
        for field in details.keys() & {"conditions", "options"}:
            details[field] = in_key_order(details[field])
        yield found | {"architectures": links.get(found["id"], [])} | DETAILS | details


def repository_objects(repositories: QuerySet[Repository], *extra: str) -> Iterator[Json]:
    for found in _objects(repositories, (*REPOSITORY_FIELDS, *extra)):
        yield found | {"model_written": bool(found["description"]) and not found["description_verified"]}


def feature_objects(features: QuerySet[Feature], *extra: str) -> Iterator[Json]:
    """Yield features as the API and the exports give them."""
    for found in _objects(features, (*FEATURE_FIELDS, *extra)):
        named = {"except" if field == "exceptions" else field: value for field, value in found.items()}
        yield {field: in_key_order(value) for field, value in named.items()} | {
            "model_written": not found["verified"]
        }


def file_objects(files: QuerySet[SourceFile]) -> Iterator[Json]:
    return _objects(files, FILE_FIELDS)


def target_objects(targets: QuerySet[Target]) -> Iterator[Json]:
    return _objects(targets, TARGET_FIELDS)


def architecture_objects(architectures: QuerySet[Architecture], *extra: str) -> Iterator[Json]:
    listed_by = listings()
    for found in _objects(architectures, (*ARCHITECTURE_FIELDS, *extra)):
        yield {
            "name": found["name"],
            "family": found["family"],
            "listed_by": listed_by.get(found["name"], []),
        } | found


def model_name_object(model: NamedModel) -> Json:
    checkpoint = model.checkpoint
    return {
        "architecture": model.architecture,
        "family": model.family,
        "matched": checkpoint.matched if checkpoint else model.name,
        "guessed": model.guessed,
        "origin": checkpoint and checkpoint.origin,
    }


def listings() -> dict[str, list[str]]:
    """Return the registries that list each architecture."""
    rows = Architecture.listed_by.through.objects.order_by("registry__position", "registry_id")
    return _grouped(rows.values_list("architecture", "registry"))


def in_key_order(value: Any) -> Any:
    """Return a JSON value with sorted keys, since PostgreSQL reorders them and SQLite does not."""
    if isinstance(value, dict):
        return {key: in_key_order(value[key]) for key in sorted(value)}
    return [in_key_order(item) for item in value] if isinstance(value, list) else value


def _objects(rows: QuerySet[Any], fields: tuple[str, ...]) -> Iterator[Json]:
    """Yield rows as dicts of these fields, with null for empty text."""
    found = rows.values_list(*fields)
    for row in found if rows.query.is_sliced else found.iterator(_CHUNK):
        yield {field: None if value == "" else value for field, value in zip(fields, row, strict=True)}


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
