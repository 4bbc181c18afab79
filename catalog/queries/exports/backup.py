"""All that the catalog holds, as a document that `load` restores."""

from collections.abc import Iterator

from django.db.models import F, QuerySet

from catalog.domain.scan import Json
from catalog.models import (
    Architecture,
    Change,
    Edit,
    Family,
    Feature,
    Override,
    Patch,
    Repository,
    Sighting,
    Snapshot,
    SourceFile,
    Target,
)
from catalog.queries.exports import objects
from catalog.queries.exports.curation import awaited_objects, override_object, withdrawal_objects
from catalog.queries.exports.objects import in_key_order
from catalog.queries.exports.streams import family_objects, registry_objects, stream


def backup_json() -> Iterator[str]:
    """Yield the whole catalog in pieces, with its evidence, curation and history."""
    return stream(
        {
            "repositories": _with_declared(objects.repository_objects(Repository.objects.all(), "declared")),
            "files": objects.file_objects(SourceFile.objects.all()),
            "targets": objects.target_objects(Target.objects.all()),
            "families": _with_declared(family_objects(Family.objects.all(), "declared")),
            "registries": registry_objects(),
            "architectures": _with_declared(
                objects.architecture_objects(Architecture.objects.all(), "declared")
            ),
            "features": objects.feature_objects(Feature.objects.all(), "hidden", "declared"),
            "patches": objects.patch_objects(Patch.objects.all(), "hidden"),
            "snapshots": _snapshots(),
            "sightings": _sightings(),
            "curation": override_objects(Override.objects.all()),
            "withdrawn": withdrawal_objects(),
            "identities": awaited_objects(),
            "edits": _edits(),
            "changes": _changes(),
        }
    )


def override_objects(overrides: QuerySet[Override]) -> Iterator[Json]:
    fields = ("subject", "key", "field", "value", "reason", "origin", "author", "decided_at", "disputed")
    yield from map(override_object, overrides.values(*fields, "revised_at"))


def _with_declared(records: Iterator[Json]) -> Iterator[Json]:
    return (record | {"declared": in_key_order(record["declared"])} for record in records)


def _snapshots() -> Iterator[Json]:
    for snapshot in Snapshot.objects.iterator(20):
        identity = {"repository": snapshot.repository_id, "kind": snapshot.kind, "ref": snapshot.ref}
        content = {"summary": in_key_order(snapshot.summary), "imports": snapshot.imports}
        content |= {"routines": routines} if (routines := snapshot.routines) else {}
        yield identity | {"scanned_at": snapshot.scanned_at} | content


def _sightings() -> Iterator[Json]:
    order = ("path", F("line").asc(nulls_first=True), "patch_id")
    for snapshot, repository, kind, ref in Snapshot.objects.values_list("id", "repository", "kind", "ref"):
        sightings = Sighting.objects.filter(snapshot=snapshot).order_by(*order)
        for row in sightings.values("patch", "path", "line", "retracted", "facts").iterator(1000):
            place = {"patch": row["patch"], "repository": repository, "kind": kind, "ref": ref}
            yield {**place, **row, "facts": in_key_order(row["facts"])}


def _changes() -> Iterator[Json]:
    columns = ("snapshot__repository", "snapshot__kind", "snapshot__ref", "patch", "what", "at", "witnessed")
    for row in Change.objects.order_by("id").values(*columns).iterator(1000):
        yield {column.removeprefix("snapshot__"): value for column, value in row.items()}


def _edits() -> Iterator[Json]:
    for edit in (
        Edit.objects.order_by("id").select_related("undone_by").prefetch_related("steps").iterator(200)
    ):
        steps = [
            {
                name: in_key_order(getattr(step, name))
                for name in ("subject", "key", "field", "before", "after")
            }
            | ({"loaded": True} if step.loaded else {})
            for step in sorted(edit.steps.all(), key=lambda step: step.id)
        ]
        undone_at = edit.undone_by.made_at if edit.undone_by else None
        yield {
            "author": edit.author,
            "made_at": edit.made_at,
            "summary": edit.summary,
            "undone_at": undone_at,
            "steps": steps,
        }
