"""What this catalog's curators decided, added and took back, as a small document for `load` elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from operator import itemgetter
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Evidence, Origin, SnapshotKind, Subject
from catalog.formats.document import CURATOR, LISTED_AT
from catalog.formats.fields import ADDED, DECLARED, SHIPPED
from catalog.models import (
    Architecture,
    AwaitedPatch,
    EditStep,
    Family,
    Feature,
    Override,
    Patch,
    Repository,
    Sighting,
    Withdrawal,
)
from catalog.models.curation import LAPSED
from catalog.queries.exports.objects import in_key_order
from catalog.queries.exports.streams import stream

_PLACE = ("subject", "key", "field")
_WRITE = ("repository", "written", "replacement", "target")


def curation_json() -> Iterator[str]:
    """Yield the curation file in pieces."""
    return stream(
        {
            "origin": CURATOR,
            "repositories": _added(Subject.REPOSITORY, Repository.objects.all()),
            "families": _added(Subject.FAMILY, Family.objects.all()),
            "features": _added(Subject.FEATURE, Feature.objects.all()),
            "architectures": _added(Subject.ARCHITECTURE, Architecture.objects.all()),
            "patches": _added_patches(),
            "curation": _decisions(),
            "withdrawn": withdrawal_objects(),
            "identities": _identities(),
        }
    )


def withdrawal_objects() -> Iterator[Json]:
    """Yield the decisions that were taken back, and have not been made anew."""
    same_place = {column: OuterRef(column) for column in _PLACE}
    decided = Exists(Override.objects.filter(origin=Origin.LOCAL, **same_place))
    yield from map(
        dict, Withdrawal.objects.exclude(decided).values(*_PLACE, "reason", "author", "decided_at")
    )


def awaited_objects() -> Iterator[Json]:
    """Yield what is known of the patches that loaded decisions wait for."""
    for patch in AwaitedPatch.objects.all():
        yield {"id": patch.id, "repository": patch.repository} | in_key_order(patch.code)


def _marked(subject: Subject) -> set[str]:
    """Return the keys of the objects that are marked as added by a curator here."""
    marks = Override.objects.filter(subject=subject, field=ADDED, origin=Origin.LOCAL)
    return set(marks.values_list("key", flat=True))


def _uploaded(subject: Subject) -> set[str]:
    """Return what edits brought into the catalog. Families, features and uploads of 1.0.0 bear no mark."""
    steps = EditStep.objects.filter(subject=subject, field=DECLARED, before__isnull=True, loaded=False)
    return set(steps.filter(edit__undone_by=None).values_list("key", flat=True))


def _added(subject: Subject, rows: QuerySet[Any]) -> Iterator[Json]:
    """Yield the objects of one kind that curators added, as they were declared."""
    key_name = "id" if subject is Subject.FEATURE else "name"
    added = rows.filter(pk__among=_marked(subject) | _uploaded(subject)).order_by("pk")
    for key, declared in added.values_list("pk", "declared"):
        if not declared.get(SHIPPED) and (declared or subject in (Subject.REPOSITORY, Subject.ARCHITECTURE)):
            yield {key_name: key} | in_key_order(declared)


def _added_patches() -> Iterator[Json]:
    """Yield the patches that curators added, in a form or by an upload."""
    # Version 1.0.0 did not date the rows of an upload, so only its history tells them.
    steps = EditStep.objects.filter(field="hidden", before={"value": True}, edit__undone_by=None)
    undated = set(steps.values_list("key", flat=True))
    unmarked = _uploaded(Subject.REPOSITORY) - _marked(Subject.REPOSITORY)
    rows = Sighting.objects.filter(snapshot__kind=SnapshotKind.LIST, retracted=False)
    columns = ("patch", "patch__repository", "snapshot__ref", "path", "line", "facts")
    for patch_id, repository, origin, path, line, facts, evidence, scanned_path in rows.order_by(
        "patch__repository_id", "path", "patch_id"
    ).values_list(*columns, "patch__evidence", "patch__path"):
        if origin == CURATOR or LISTED_AT in facts or patch_id in undated or repository in unmarked:
            said = {field: value for field, value in in_key_order(facts).items() if field != "bare"}
            now_at = scanned_path if evidence == Evidence.SCANNED else path  # it may have moved since
            yield {"id": patch_id, "repository": repository, "path": now_at, "line": line} | said


def _decisions() -> Iterator[Json]:
    fields = (*_PLACE, "value", "reason", "author", "decided_at", "revised_at")
    for row in Override.objects.filter(origin=Origin.LOCAL).exclude(LAPSED).values(*fields):
        yield override_object(row)


def override_object(row: Json) -> Json:
    said = {field: value for field, value in row.items() if value or field != "revised_at"}
    return said | {"value": in_key_order(row["value"])}


def identity_objects(patches: QuerySet[Patch]) -> list[Json]:
    """Return what each of these patches is, if curators have decided anything about it.

    A catalog that first met it in another file gave it another id, and tells it by this.
    """
    decided = Override.objects.filter(subject=Subject.PATCH, origin=Origin.LOCAL).values("key")
    withdrawn = Withdrawal.objects.filter(subject=Subject.PATCH).values("key")
    repositories = dict(
        patches.filter(Q(id__in=decided) | Q(id__in=withdrawn)).values_list("id", "repository")
    )
    rows = Patch.objects.filter(repository__among=set(repositories.values())).order_by()
    files, writes = {}, {}
    for key, file, details, *write in rows.values_list("id", "file", "details", *_WRITE):
        files[key], writes[key] = file, (*write, details.get("function"))
    in_project, in_file = Counter(writes.values()), Counter((files[key], writes[key]) for key in writes)
    # Only their order tells twins in one file apart, so they go by their ids alone.
    code = _code_of([key for key in repositories if in_file[files[key], writes[key]] == 1])
    return [
        {"id": key, "repository": name}
        | in_key_order(code[key] | {"unique": in_project[writes[key]] == 1} if key in code else {})
        for key, name in repositories.items()
    ]


def _identities() -> Iterator[Json]:
    yield from sorted([*identity_objects(Patch.objects.all()), *awaited_objects()], key=itemgetter("id"))


def _code_of(patch_ids: Collection[str]) -> dict[str, Json]:
    """Return each patch's write as the newest snapshot saw it, and all the paths that it has had."""
    sightings = Sighting.objects.filter(patch__among=patch_ids).order_by("-snapshot__position")
    paths, newest = defaultdict(set), {}
    for row_id, patch_id, path in sightings.values_list("id", "patch", "path"):
        paths[patch_id].add(path)
        newest[patch_id] = row_id
    code = {}
    rows = Sighting.objects.filter(id__among=list(newest.values()))
    for patch_id, kind, facts in rows.values_list("patch", "snapshot__kind", "facts"):
        names = ["written", "replacement", "target", *([] if kind == SnapshotKind.LIST else ["function"])]
        code[patch_id] = {name: facts.get(name) for name in names} | {"paths": sorted(paths[patch_id])}
    return code
