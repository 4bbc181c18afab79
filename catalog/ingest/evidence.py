"""Reads a repository's ledger from the database, and writes its snapshots and sightings back."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Role
from catalog.ingest import bulk
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import LedgerSighting, LedgerSnapshot, SnapshotKey
from catalog.ingest.write import Write
from catalog.models import Patch, Repository, Sighting, Snapshot, SourceFile
from catalog.models.evidence import PACKED

_SNAPSHOT_COLUMNS = ("id", "repository", "kind", "ref", "scanned_at", "summary", "position", "patch_count")
_SIGHTING_KEYS = ("id", "snapshot", "patch")
_SIGHTING_VALUES = ("path", "line", "facts", "retracted")


@dataclass
class StoredLedger:
    """A ledger, with what the database held when it was read."""

    url: str
    ledger: Ledger
    snapshots: dict[LedgerSnapshot, Json] = field(default_factory=dict)
    sightings: dict[tuple[str, LedgerSnapshot], tuple[int, LedgerSighting]] = field(default_factory=dict)

    def is_as_read(self) -> bool:
        """Whether the ledger's snapshots and sightings are still those that the database holds."""
        return all(
            self.sightings.get((patch_id, snapshot), (None, None))[1] == sighting
            for patch_id, snapshot, sighting in _sightings(self.ledger)
        ) and not any(
            snapshot not in self.snapshots or _differs(self.snapshots[snapshot], _snapshot_columns(snapshot))
            for snapshot in self.ledger.snapshots.values()
        )


def read_ledgers(repositories: Iterable[str], file_ids: Collection[int] | None = None) -> list[StoredLedger]:
    """Return these repositories' ledgers in the order of the names. `file_ids` keeps only some files."""
    names = list(repositories)
    rows = Repository.objects.filter(name__among=names).values_list("name", "url", "import_packages", "tags")
    ledgers = {name: StoredLedger(url, Ledger(name, packages, tags)) for name, url, packages, tags in rows}
    snapshots: dict[int, tuple[StoredLedger, LedgerSnapshot]] = {}
    for row in Snapshot.objects.filter(repository__among=names).values(*_SNAPSHOT_COLUMNS):
        stored = ledgers[row["repository"]]
        snapshot = LedgerSnapshot(
            row["kind"], row["ref"], row["scanned_at"], row["summary"], None, row["position"]
        )
        stored.ledger.snapshots[snapshot.key] = snapshot
        stored.ledger.packages |= snapshot.packages
        stored.snapshots[snapshot] = dict(row)
        snapshots[row["id"]] = stored, snapshot
    paths = _package_paths(names, file_ids)
    if file_ids is None:
        sightings = Sighting.objects.filter(snapshot__among=snapshots)
    else:
        sightings = Sighting.objects.filter(patch__among=paths)
    # Sorted here: the database would sort whole rows, on disk.
    found = sorted(sightings.values_list(*_SIGHTING_KEYS, *_SIGHTING_VALUES))
    for row_id, snapshot_id, patch_id, *facts in found:
        stored, snapshot = snapshots[snapshot_id]
        patch = stored.ledger.patches.get(patch_id) or stored.ledger.add_patch(patch_id, paths[patch_id])
        sighting = patch.sightings[snapshot] = LedgerSighting(*facts)
        stored.sightings[patch_id, snapshot] = row_id, sighting
    return [ledgers[name] for name in names]


def _package_paths(repositories: list[str], file_ids: Collection[int] | None) -> dict[str, str]:
    """Return the file of each patch, by its id.

    No join: while a load fills tables that PostgreSQL last saw empty, its plan for one can take minutes.
    """
    files = SourceFile.objects.filter(repository__among=repositories).order_by()
    if file_ids is not None:
        files = files.filter(id__among=file_ids)
    paths = dict(files.values_list("id", "package_path"))
    patches = Patch.objects.filter(file__among=paths).order_by().values_list("id", "file")
    return {patch_id: paths[file_id] for patch_id, file_id in patches}


def snapshot_ids(repositories: Iterable[str]) -> dict[tuple[str, SnapshotKey], int]:
    """Return the row id of each snapshot of these repositories."""
    rows = Snapshot.objects.filter(repository__among=repositories).order_by()
    found = rows.values_list("repository", "kind", "ref", "id")
    return {(repository, (kind, ref)): row_id for repository, kind, ref, row_id in found}


def write_evidence(write: Write, ledgers: Collection[StoredLedger]) -> None:
    """Store the snapshots and sightings that are new or different since the ledgers were read."""
    _write_snapshots(write, ledgers)
    ids = snapshot_ids(stored.ledger.repository for stored in ledgers)
    new, different = [], []
    for stored in ledgers:
        for patch_id, snapshot, sighting in _sightings(stored.ledger):
            row_id, old = stored.sightings.get((patch_id, snapshot), (None, None))
            if old is sighting or old == sighting:
                continue
            row = {
                "path": sighting.path,
                "line": sighting.line,
                "facts": sighting.facts,
                "retracted": sighting.retracted,
            }
            if old is None:
                snapshot_id = ids[stored.ledger.repository, snapshot.key]
                new.append(row | {"patch_id": patch_id, "snapshot_id": snapshot_id})
            else:
                different.append(row | {"id": row_id})
    bulk.insert(Sighting, new)
    bulk.update(Sighting, different)
    write.changed |= bool(new or different)


def _sightings(ledger: Ledger) -> Iterator[tuple[str, LedgerSnapshot, LedgerSighting]]:
    for patch in ledger.patches.values():
        for snapshot, sighting in patch.sightings.items():
            yield patch.id, snapshot, sighting


def _write_snapshots(write: Write, ledgers: Collection[StoredLedger]) -> None:
    new = []
    for stored in ledgers:
        patches = Counter(
            snapshot
            for _, snapshot, sighting in _sightings(stored.ledger)
            if sighting.facts["role"] == Role.PATCH and not sighting.retracted
        )
        for snapshot in stored.ledger.snapshots.values():
            columns = _snapshot_columns(snapshot) | {"patch_count": patches[snapshot]}
            old = stored.snapshots.get(snapshot)
            if old is None:
                place = {
                    "repository_id": stored.ledger.repository,
                    "kind": snapshot.kind,
                    "ref": snapshot.ref,
                }
                new.append(place | dict.fromkeys(PACKED, b"") | columns)
            elif _differs(old, columns):
                write.changed |= bool(Snapshot.objects.filter(id=old["id"]).update(**columns))
    bulk.insert(Snapshot, new)
    write.changed |= bool(new)
    write.stale.repositories.update(str(row["repository_id"]) for row in new)


def _snapshot_columns(snapshot: LedgerSnapshot) -> Json:
    columns: Json = {
        "scanned_at": snapshot.scanned_at,
        "summary": snapshot.summary,
        "position": snapshot.position,
    }
    if snapshot.imports is not None:
        columns["packed_imports"] = _packed(snapshot.imports)
        columns["packed_routines"] = _packed(snapshot.routines) if snapshot.routines else b""
    return columns


def _packed(records: list[Json]) -> bytes:
    return zlib.compress(msgspec.json.encode(records, order="sorted"), 1)


def _differs(old: Json, columns: Json) -> bool:
    """Whether a stored snapshot differs from these columns. Its large packed ones are read only if needed."""
    if "packed_imports" in columns:
        stored = Snapshot.objects.values(*PACKED).get(id=old["id"])
        old = old | {column: bytes(packed) for column, packed in stored.items()}
    return not columns.items() <= old.items()
