"""The product's own document: a fixture, an export, a backup or a curation file."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Json, Part, Scan
from catalog.domain.summaries import summary_of
from catalog.domain.vocabulary import ChangeKind, SnapshotKind
from catalog.formats import curation, entries, fields, repeats, values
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
from catalog.formats.fitting import fitted, passes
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
    "repeats": values.whole_number,
}
_FACTS = fields.remembered(
    fields.PATCH | dict.fromkeys(("attribute", "replacement_name"), optional(values.text))
)
_SOURCE: dict[str, values.Check] = {
    **dict.fromkeys(("ref", "distribution", "version", "date"), optional(values.name)),
    "packages": values.texts,
    **dict.fromkeys(("requires", "other_requires"), lambda ranges: values.texts([*ranges, *ranges.values()])),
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
_CHANGE = fields.remembered(
    _SNAPSHOT | {"what": values.word(ChangeKind), "at": optional(values.timestamp)}
) | {
    "patch": values.patch_id,
    "witnessed": values.yes_or_no,
}


def add_sections(document: Document, data: Json) -> None:
    """Check each section of the product's own document, and put its records into `document`."""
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

    # Scans declare repositories and name families too, so a backup may have unfit values among those.
    is_backup = "sightings" in data
    read_repository = _fitting(document, entries.repository) if is_backup else entries.repository
    document.repositories = section("repositories", read_repository)
    document.registries = section("registries", _registry)
    document.families = list(
        filter(None, section("families", _backed_up_family if is_backup else entries.family))
    )
    document.features = section("features", _FeatureReader())
    document.architectures = section("architectures", entries.architecture)
    document.snapshots = section("snapshots", _fitting(document, _SnapshotReader()))
    sightings = section("sightings", _fitting(document, _SightingReader(document.snapshots)))
    document.sightings = list(chain.from_iterable(sightings))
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
        changes = section("changes", _fitting(document, checked_change))
        document.changes = [change for change in changes if change["patch"] in sighted]


def _fitting(document: Document, read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Return a reader that also takes what 1.0.0 stored beyond the limits, and brings it within them."""

    def read_or_fit(record: Any) -> Any:
        try:
            return read(record)
        except InputError as error:
            if (fitting := fitted(record)) == record:
                raise
            remark = f"{document.name}: a derived value is shortened, escaped or left unknown ({error})."
        found = read(fitting)
        if remark not in document.remarks:
            document.remarks.append(remark)
        return found

    return read_or_fit


def _backed_up_family(record: Any) -> Json | None:
    """Read a family of a backup. None for one that only a scan named, by a name that is not allowed."""
    is_derived = isinstance(record, dict) and record.get("declared") == {}
    return (
        None if is_derived and not passes(values.identifier, record.get("name")) else entries.family(record)
    )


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
    """Read a row of the shipped curation. Only its id tells which patch it is, so it needs one."""
    checked(record, {}, required=["id"])
    return entries.row(record)


def _registry(record: Any) -> Json:
    return checked(record, fields.REGISTRY | {"name": values.identifier}, required=["name"])


class _FeatureReader:
    """Reads features, and refuses an id that the file gives twice, since one of the two would be lost."""

    def __init__(self) -> None:
        self.ids: set[str] = set()

    def __call__(self, record: Any) -> Json:
        found = entries.feature(record)
        if found["id"] in self.ids:
            raise InputError(f"an earlier feature has the id {found['id']} too")
        self.ids.add(found["id"])
        return found


class _SnapshotReader:
    """Reads snapshots, whose imports and routines may refer to those of the one before."""

    def __init__(self) -> None:
        self.before = SnapshotRecord("", "", "")
        self.records = 0

    def __call__(self, record: Any) -> SnapshotRecord:
        self.before = _snapshot(record, self.before)
        self.records += len(self.before.imports) + len(self.before.routines)
        _check_count(self.records)
        return self.before


def _check_count(records: int) -> None:
    if records > limits.LOADED_RECORDS:
        raise InputError(f"with what they repeat, these are more than {limits.LOADED_RECORDS:,} records")


def _snapshot(record: Any, before: SnapshotRecord) -> SnapshotRecord:
    """Read one snapshot. `before` is the one whose records it may repeat."""
    found = checked(record, _SNAPSHOT | {"scanned_at": optional(values.timestamp)}, required=_SNAPSHOT)
    if found["kind"] == SnapshotKind.LIST:
        return SnapshotRecord(**found)
    try:
        scan = Scan.from_json(record["summary"]).to_json()
        imports, routines = (values.items(record.get(key) or []) for key in ("imports", "routines"))
        checked(scan["source"], _SOURCE)
        for each in [*scan["skipped"], *scan["unread"], *repeats.new_records(imports)]:
            checked(each, _IN_A_FILE, required=["path"])
        for each in repeats.new_records(imports):
            checked(each, {}, required=["name", "line"])
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError('"summary" and "imports" are not as an export writes them') from None
    checked_routines(repeats.new_records(routines))
    checked(scan, {"scanner": values.whole_number})
    return SnapshotRecord(
        **found,
        summary=values.storable(summary_of(scan)),
        imports=repeats.in_full(imports, before.imports),
        routines=repeats.in_full(routines, before.routines),
    )


class _SightingReader:
    """Reads sightings. Releases repeat a patch's facts many times, so those are checked only once."""

    def __init__(self, snapshots: list[SnapshotRecord]) -> None:
        self.snapshots = snapshots
        self.positions = {
            (each.repository.lower(), each.kind, each.ref): at for at, each in enumerate(snapshots)
        }
        self.records = 0
        self.latest: dict[str, tuple[Json, Json]] = {}  # each patch's facts, as given and as checked

    def __call__(self, record: Any) -> list[SightingRecord]:
        """Return the sighting, and one for each of the following snapshots that it `repeats` in."""
        found = checked(record, _SIGHTING, required=["patch", "path", "facts", *_SNAPSHOT])
        repository, kind, ref = str(record["repository"]), str(record["kind"]), str(record["ref"])
        if (first := self.positions.get((repository.lower(), kind, ref))) is None:
            raise InputError(f'its snapshot, {kind} {ref} of {repository}, is not under "snapshots"')
        count = 1 + found.pop("repeats", 0)
        seen_in = self.snapshots[first : first + count]
        if not 0 < count == sum(each.repository.lower() == repository.lower() for each in seen_in):
            raise InputError(f'"repeats" is not the number of some following snapshots of {repository}')
        self.records += count
        _check_count(self.records)
        if not found.get("line") and any(each.kind != SnapshotKind.LIST for each in seen_in):
            raise InputError('"line" is missing')
        facts = self._facts(found["patch"], record["facts"])
        return [
            SightingRecord(repository=repository, kind=each.kind, ref=each.ref, facts=facts, **found)
            for each in seen_in
        ]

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
        checked(facts, {LISTED_AT: values.timestamp})
    return facts


def checked_change(record: Any) -> Json:
    """Return an entry of the change log, or refuse it."""
    return checked(record, _CHANGE, required=[*_SNAPSHOT, "patch", "what"])
