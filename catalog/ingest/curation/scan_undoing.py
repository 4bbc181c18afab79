"""Records how some scans of a project were before an edit, and puts them back that way."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Q, QuerySet

from catalog.domain.errors import InputError
from catalog.domain.scan import Json, Scan
from catalog.domain.vocabulary import Subject
from catalog.formats import values
from catalog.formats.document import Document
from catalog.formats.sections import add_sections, checked_change
from catalog.ingest.changes import load_changes
from catalog.ingest.curation.identities import await_patches, deliver_waiting_decisions
from catalog.ingest.curation.removals import remove_patches
from catalog.ingest.ledger.records import SnapshotKey
from catalog.ingest.ledger.restoring import restore_snapshots
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.write import Write
from catalog.models import Change, Override, Patch, Sighting, Snapshot
from catalog.queries.exports.curation import identity_objects
from catalog.queries.exports.objects import in_key_order


def scan_times(repository: str, keys: Collection[SnapshotKey]) -> Json:
    """Return when each of these scans was made, or None if it is not here."""
    rows = _snapshots(repository, keys).values_list("kind", "ref", "scanned_at")
    times = {(kind, ref): _iso_time(scanned_at) for kind, ref, scanned_at in rows}
    return {"scans": [[kind, ref, times.get((kind, ref))] for kind, ref in sorted(keys)]}


def keys_in(state: Json) -> list[SnapshotKey]:
    """Return the kind and ref of each scan in a recorded state."""
    try:
        return [(values.name(kind), values.name(ref)) for kind, ref, _ in state["scans"]]
    except (KeyError, TypeError, ValueError):
        raise InputError("The record of these scans is damaged.") from None


def scan_state(repository: str, keys: Collection[SnapshotKey]) -> Json:
    """Return all that `put_scans` needs to bring these scans back as they are now."""
    document: Json = {"snapshots": [], "sightings": [], "changes": []}
    for snapshot in _snapshots(repository, keys):
        named = {"repository": repository, "kind": snapshot.kind, "ref": snapshot.ref}
        read = {"summary": snapshot.summary, "imports": snapshot.imports, "routines": snapshot.routines}
        document["snapshots"].append(named | read | {"scanned_at": _iso_time(snapshot.scanned_at)})
        sightings = snapshot.sightings.order_by("path", "line", "patch_id")
        for sighting in sightings.values("patch", "path", "line", "facts", "retracted"):
            document["sightings"].append(named | dict(sighting))
        for change in snapshot.changes.order_by("id").values("patch", "what", "at", "witnessed"):
            document["changes"].append(named | dict(change) | {"at": _iso_time(change["at"])})
    disputed = [
        list(pair) for pair in _overrides(repository).filter(disputed=True).values_list("key", "field")
    ]
    return scan_times(repository, keys) | {"document": in_key_order(document), "disputed": disputed}


def scans_in(state: Json) -> list[Scan]:
    """Return the scans of a state, as the scanner gave them."""
    document = state["document"]
    scans = []
    for snapshot in document["snapshots"]:
        patches = [
            sighting["facts"] | {"path": sighting["path"], "line": sighting["line"]}
            for sighting in document["sightings"]
            if (sighting["kind"], sighting["ref"]) == (snapshot["kind"], snapshot["ref"])
            and not sighting["retracted"]
        ]
        scans.append(Scan.from_json(snapshot["summary"] | snapshot | {"patches": patches}))
    return scans


def put_scans(write: Write, repository: str, state: Json) -> None:
    """Replace some scans with what `scan_state` returned. Patches that nothing else has seen go."""
    keys, document = keys_in(state), Document("The recorded scans")
    # A loaded backup may hold anything here, so it is checked as a file is.
    values.checked(state, {"document": _object}, required=["document"])
    add_sections(document, state["document"])
    changes = values.objects(state["document"].get("changes"), checked_change)  # also of what they lacked
    identities = identity_objects(Patch.objects.filter(repository=repository))
    with open_ledgers(write, [repository], afresh=True) as [ledger]:
        snapshots = _snapshots(repository, keys)
        Change.objects.filter(snapshot__in=snapshots).delete()
        Sighting.objects.filter(snapshot__in=snapshots).delete()
        snapshots.delete()
        unseen = ledger.drop_snapshots(keys)
        restore_snapshots(ledger, document, set(ledger.patches))
        remove_patches(write, Patch.objects.filter(id__among=unseen - ledger.patches.keys()))
    load_changes(write, [each for each in changes if each["patch"] in ledger.patches], {})
    write.stale.repositories.add(repository)
    were_disputed = values.items(state.get("disputed"))
    disputed = _overrides(repository).filter(disputed=True)
    settled = [each.id for each in disputed if [each.key, each.field] not in were_disputed]
    Override.objects.filter(id__among=settled).update(disputed=False)
    await_patches(write, identities)
    deliver_waiting_decisions(write, {})


def _object(value: object) -> object:
    if not isinstance(value, dict):
        raise values.refuse("an object", value)
    return value


def _snapshots(repository: str, keys: Collection[SnapshotKey]) -> QuerySet[Snapshot]:
    named = Q(pk__in=[])
    for kind in {kind for kind, _ in keys}:
        named |= Q(kind=kind, ref__among=[ref for other, ref in keys if other == kind])
    return Snapshot.objects.filter(named, repository=repository)


def _overrides(repository: str) -> QuerySet[Override]:
    patches = Patch.objects.filter(repository=repository).values("id")
    return Override.objects.filter(subject=Subject.PATCH, key__in=patches)


def _iso_time(time: datetime | None) -> str | None:
    return time.isoformat() if time else None
