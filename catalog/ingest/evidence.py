"""Reads a repository's ledger from the database, and writes its snapshots and sightings back."""

import json
import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from catalog.domain.scan import Json
from catalog.ingest import bulk
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import Reading, ReadingKey, Seen
from catalog.ingest.write import Write
from catalog.models import Repository, Sighting, Snapshot

_SNAPSHOT_COLUMNS = ("id", "kind", "ref", "scanned_at", "summary", "position", "patch_count")


@dataclass
class StoredLedger:
    """A ledger, with what the database held when it was read."""

    repository: Repository
    ledger: Ledger
    whole: bool
    snapshots: dict[ReadingKey, Json] = field(default_factory=dict)
    sightings: dict[tuple[str, ReadingKey], tuple[int, Seen]] = field(default_factory=dict)


def read_ledger(repository: Repository, file_ids: Collection[int] | None = None) -> StoredLedger:
    """All of a repository's evidence, or just that of some files."""
    ledger = Ledger(repository.name, repository.import_packages)
    stored = StoredLedger(repository, ledger, whole=file_ids is None)
    readings = {}
    for row in Snapshot.objects.filter(repository=repository).values(*_SNAPSHOT_COLUMNS):
        reading = Reading(row["kind"], row["ref"], row["scanned_at"], row["summary"], None, row["position"])
        readings[row["id"]] = ledger.readings[reading.key] = reading
        ledger.packages |= reading.packages
        stored.snapshots[reading.key] = dict(row)
    sightings = Sighting.objects.filter(patch__repository=repository)
    if file_ids is not None:
        sightings = sightings.filter(patch__file__in=file_ids)
    columns = (
        "patch_id",
        "patch__file__package_path",
        "snapshot_id",
        "id",
        "path",
        "line",
        "facts",
        "retracted",
    )
    for patch_id, path, snapshot_id, row_id, *facts in sightings.order_by("id").values_list(*columns):
        entry = ledger.entries.get(patch_id) or ledger.add_entry(patch_id, path)
        seen = entry.sightings[readings[snapshot_id]] = Seen(*facts)
        stored.sightings[patch_id, readings[snapshot_id].key] = row_id, seen
    return stored


def write_evidence(write: Write, stored: StoredLedger) -> None:
    new, different = [], []
    ids = _write_snapshots(write, stored)
    for entry in stored.ledger.entries.values():
        for reading, seen in entry.sightings.items():
            row_id, old = stored.sightings.get((entry.id, reading.key), (None, None))
            if old != seen:
                columns = {
                    "path": seen.path,
                    "line": seen.line,
                    "facts": seen.facts,
                    "retracted": seen.retracted,
                }
                if old is None:
                    new.append(columns | {"patch_id": entry.id, "snapshot_id": ids[reading.key]})
                else:
                    different.append(columns | {"id": row_id})
    bulk.insert(Sighting, new)
    bulk.update(Sighting, different)
    write.changed |= bool(new or different)


def _write_snapshots(write: Write, stored: StoredLedger) -> dict[ReadingKey, int]:
    patches = Counter(
        reading
        for entry in stored.ledger.entries.values()
        for reading, seen in entry.sightings.items()
        if seen.facts["role"] == "patch" and not seen.retracted
    )
    ids = {}
    for key, reading in stored.ledger.readings.items():
        old = stored.snapshots.get(key)
        columns: Json = {"scanned_at": reading.scanned_at, "summary": reading.summary}
        columns |= {"position": reading.position, "patch_count": patches[reading]}
        if reading.imports is not None:
            text = json.dumps(reading.imports, separators=(",", ":"), sort_keys=True)
            columns["packed_imports"] = zlib.compress(text.encode(), 1)
        if old is None:
            identity = {"repository": stored.repository, "kind": reading.kind, "ref": reading.ref}
            ids[key] = Snapshot.objects.create(**identity, **columns).pk
            write.changed = True
        else:
            ids[key] = old["id"]
            if _differs(old, columns):
                write.changed |= bool(Snapshot.objects.filter(id=old["id"]).update(**columns))
    return ids


def _differs(old: Json, columns: Json) -> bool:
    if "packed_imports" in columns:
        packed = Snapshot.objects.values_list("packed_imports", flat=True).get(id=old["id"])
        old = old | {"packed_imports": bytes(packed)}
    return any(old[column] != value for column, value in columns.items())
