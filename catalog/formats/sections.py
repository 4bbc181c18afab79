"""The product's own document: a fixture, an export, a backup or a curation file."""

from collections.abc import Callable
from typing import Any

from catalog.domain.errors import InputError
from catalog.domain.scan import Json, Part, Scan
from catalog.domain.summaries import summary_of
from catalog.domain.vocabulary import Happening, SnapshotKind
from catalog.formats import curation, entries, fields, values
from catalog.formats.document import (
    CURATOR,
    FORMAT,
    LABELLED,
    LISTED_AT,
    Document,
    Row,
    SightingRecord,
    SnapshotRecord,
)
from catalog.formats.fields import checked
from catalog.formats.routines import checked_routines
from catalog.formats.values import optional

SECTIONS = frozenset(
    {
        "repositories",
        "registries",
        "families",
        "features",
        "architectures",
        "patches",
        "snapshots",
        "sightings",
        "curation",
        "withdrawn",
    }
)
_SNAPSHOT = {"repository": values.repository_name, "kind": values.word(SnapshotKind), "ref": values.name}
_SIGHTING = fields.remembered({"patch": values.patch_id, "path": values.name}) | {
    "line": optional(values.line_number),
    "retracted": values.yes_or_no,
}
_FACTS = fields.remembered(
    fields.PATCH | dict.fromkeys(("attribute", "replacement_name"), optional(values.text))
)
_SOURCE: dict[str, values.Check] = {
    **dict.fromkeys(("ref", "distribution", "version", "date"), optional(values.name)),
    "packages": values.texts,
    "requires": lambda ranges: values.texts([*ranges, *ranges.values()]),
}
# The fields of a skipped file, an unread idiom and an import. They are stored as they came.
_IN_A_FILE: dict[str, values.Check] = {
    **dict.fromkeys(("path", "name", "reason", "kind"), values.text),
    "line": values.whole_number,
    "function": optional(values.text),
    "conditions": values.conditions,
    "part": optional(Part),
    "loaded_by": values.texts,
}
_CHANGE = fields.remembered(_SNAPSHOT | {"what": values.word(Happening), "at": optional(values.moment)}) | {
    "patch": values.patch_id,
    "witnessed": values.yes_or_no,
}


def add_sections(document: Document, data: Json) -> None:
    _check_format(document, data.get("format", FORMAT))
    if "skipped" in data:
        raise InputError(
            f"{document.name}: a scan's output names no repository. Use `scan --save OWNER/NAME`."
        )
    try:
        document.origin = values.name(data.get("origin") or document.origin)
    except InputError as error:
        raise document.error('"origin"', str(error)) from None
    document.only_adds = "files" in data and "sightings" not in data

    def section(name: str, read: Callable[[Any], Any]) -> list[Any]:
        records = data.get(name) or []
        if not isinstance(records, list):
            raise document.error(f'"{name}"', "expected a list")
        found = []
        try:
            for record in records:
                found.append(read(record))
        except InputError as error:
            raise document.error(f'"{name}" entry {len(found) + 1}', str(error)) from None
        return found

    document.repositories = section("repositories", entries.repository)
    document.registries = section("registries", _registry)
    document.families = section("families", entries.family)
    document.features = section("features", _FeatureReader())
    document.architectures = section("architectures", entries.architecture)
    document.snapshots = section("snapshots", _snapshot)
    document.sightings = section("sightings", _SightingReader(document.snapshots))
    document.curation = section("curation", curation.override)
    document.withdrawals = section("withdrawn", curation.withdrawal)
    document.identities = section("identities", curation.identity)
    document.edits = section("edits", curation.edit)
    # In a backup a patch is the outcome of its sightings and overrides, which are what is restored.
    sighted = {sighting.patch for sighting in document.sightings}
    read_row = {LABELLED: _labelled_row, CURATOR: curation.added_row}.get(document.origin, entries.row)
    rows = section("patches", lambda record: None if _id_of(record) in sighted else read_row(record))
    document.rows = list(filter(None, rows))
    if "changes" in data:
        document.changes = [
            change for change in section("changes", checked_change) if change["patch"] in sighted
        ]


def _check_format(document: Document, given: object) -> None:
    if str(given) == str(FORMAT) or given == FORMAT:
        return
    if isinstance(given, int) and given > FORMAT:
        raise InputError(
            f"{document.name}: written in format {given}, but this release reads format {FORMAT}. "
            "Upgrade Patch Atlas."
        )
    raise document.error('"format"', str(values.refuse(str(FORMAT), given)))


def _id_of(record: Any) -> str | None:
    return record["id"] if isinstance(record, dict) and isinstance(record.get("id"), str) else None


def _labelled_row(record: Any) -> Row:
    """Only its id tells which patch such a row is, so it needs one."""
    checked(record, {}, required=["id"])
    return entries.row(record)


def _registry(record: Any) -> Json:
    return checked(record, fields.REGISTRY | {"name": values.identifier}, required=["name"])


class _FeatureReader:
    """Refuses an id that the file gives twice, since one of the two features would be lost."""

    def __init__(self) -> None:
        self.ids: set[str] = set()

    def __call__(self, record: Any) -> Json:
        found = entries.feature(record)
        if found["id"] in self.ids:
            raise InputError(f"an earlier feature has the id {found['id']} too")
        self.ids.add(found["id"])
        return found


def _snapshot(record: Any) -> SnapshotRecord:
    found = checked(record, _SNAPSHOT | {"scanned_at": optional(values.moment)}, required=_SNAPSHOT)
    if found["kind"] == SnapshotKind.LIST:
        return SnapshotRecord(**found)
    try:
        scan = Scan.from_json(record["summary"]).to_json()
        imports = values.items(record.get("imports"))
        checked(scan["source"], _SOURCE)
        for each in [*scan["skipped"], *scan["unread"], *imports]:
            checked(each, _IN_A_FILE, required=["path"])
        for each in imports:
            checked(each, {}, required=["name", "line"])
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError('"summary" and "imports" are not as an export writes them') from None
    routines = checked_routines(record.get("routines") or [])
    checked(scan, {"scanner": values.whole_number})
    return SnapshotRecord(
        **found, summary=values.storable(summary_of(scan)), imports=imports, routines=routines
    )


class _SightingReader:
    """Releases repeat a patch's facts many times over, so they are checked only where they differ."""

    def __init__(self, snapshots: list[SnapshotRecord]) -> None:
        self.snapshots = {(each.repository.lower(), each.kind, each.ref) for each in snapshots}
        self.latest: dict[str, tuple[Json, Json]] = {}  # each patch's facts, as given and as checked

    def __call__(self, record: Any) -> SightingRecord:
        found = checked(record, _SIGHTING, required=["patch", "path", "facts", *_SNAPSHOT])
        repository, kind, ref = str(record["repository"]), str(record["kind"]), str(record["ref"])
        if (repository.lower(), kind, ref) not in self.snapshots:
            raise InputError(f'its snapshot, {kind} {ref} of {repository}, is not under "snapshots"')
        if kind != SnapshotKind.LIST and not found.get("line"):
            raise InputError('"line" is missing')
        facts = self._facts(found["patch"], record["facts"])
        return SightingRecord(repository=repository, kind=kind, ref=ref, facts=facts, **found)

    def _facts(self, patch: str, given: Any) -> Json:
        before, facts = self.latest.get(patch, ({}, {}))
        if before and given == before:
            return facts
        facts = checked_facts(given)
        self.latest[patch] = given, facts
        return facts


def checked_facts(given: Any) -> Json:
    """Return what a sighting says of its patch, or refuse it."""
    facts = checked(given, _FACTS, required=["written", "role", "scope", "component"])
    if len(facts) < len(given):  # a later release may know more
        facts = values.storable({field: given[field] for field in given if field not in facts}) | facts
    if LISTED_AT in facts:
        checked(facts, {LISTED_AT: values.moment})
    return facts


def checked_change(record: Any) -> Json:
    return checked(record, _CHANGE, required=[*_SNAPSHOT, "patch", "what"])
