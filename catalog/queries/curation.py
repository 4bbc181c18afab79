"""What this catalog's curators decided and added, as a small document that `load` reads elsewhere."""

from collections.abc import Iterator

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, SnapshotKind, Subject
from catalog.formats.document import CURATOR
from catalog.formats.fields import ADDED
from catalog.models import Override, Sighting
from catalog.models.curation import LAPSED
from catalog.queries.export import stream
from catalog.queries.objects import in_key_order


def curation_json() -> Iterator[str]:
    return stream(
        {
            "origin": CURATOR,
            "repositories": _added(Subject.REPOSITORY),
            "architectures": _added(Subject.ARCHITECTURE),
            "patches": _added_patches(),
            "curation": _decisions(),
        }
    )


def _added(subject: Subject) -> Iterator[Json]:
    marks = Override.objects.filter(subject=subject, field=ADDED, origin=Origin.LOCAL)
    yield from ({"name": key} for key in marks.values_list("key", flat=True))


def _added_patches() -> Iterator[Json]:
    rows = Sighting.objects.filter(snapshot__kind=SnapshotKind.LIST, snapshot__ref=CURATOR).order_by(
        "patch__repository_id", "path", "patch_id"
    )
    for patch_id, repository, path, line, facts in rows.values_list(
        "patch", "patch__repository", "path", "line", "facts"
    ):
        said = {field: value for field, value in in_key_order(facts).items() if field != "bare"}
        yield {"id": patch_id, "repository": repository, "path": path, "line": line} | said


def _decisions() -> Iterator[Json]:
    fields = ("subject", "key", "field", "value", "reason", "author", "decided_at")
    for row in Override.objects.filter(origin=Origin.LOCAL).exclude(LAPSED).values(*fields):
        yield {**row, "value": in_key_order(row["value"])}
