"""Reads only what the current catalog needs from the shipped scans: each newest commit and release.

Only types are checked here. The merge that brings the history reads the same file with every check.
"""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import msgspec

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.formats.document import Document, SightingRecord, SnapshotRecord
from catalog.formats.text import read_unpacked


class _ShippedSnapshot(msgspec.Struct):
    """A snapshot without its imports and routines, which are most of the file."""

    repository: str
    kind: str
    ref: str
    scanned_at: datetime | None
    summary: Json


class _ShippedSighting(msgspec.Struct):
    """A sighting in one snapshot, and in the `repeats` snapshots that follow it in the file."""

    patch: str
    kind: str
    ref: str
    path: str
    line: int
    facts: msgspec.Raw  # decoded only if the sighting is kept
    retracted: bool = False
    repeats: int = 0


class _ShippedScans(msgspec.Struct):
    """One repository's file. Its snapshots are listed newest first."""

    snapshots: list[_ShippedSnapshot] = []
    sightings: list[_ShippedSighting] = []


def read_newest_scans(paths: Iterable[Path]) -> Document:
    """Return each file's newest snapshot of each kind, with its sightings but no imports or routines.

    They are small enough for one document, which loads in fewer queries than many.
    """
    document = Document("scans")
    for path in paths:
        _add_newest(document, path)
    return document


def _add_newest(document: Document, path: Path) -> None:
    try:
        scans = msgspec.json.decode(read_unpacked(path), type=_ShippedScans)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: not a file of scans ({error}).") from error
    positions = {(each.kind, each.ref): position for position, each in enumerate(scans.snapshots)}
    newest: dict[str, SnapshotRecord] = {}
    for each in scans.snapshots:
        if each.kind not in newest:
            newest[each.kind] = SnapshotRecord(**msgspec.structs.asdict(each))
    document.snapshots += newest.values()

    for sighting in scans.sightings:
        if (first := positions.get((sighting.kind, sighting.ref))) is None:
            raise InputError(f"{path}: the snapshot of a sighting of {sighting.patch} is missing.")
        for snapshot in newest.values():
            if first <= positions[snapshot.kind, snapshot.ref] <= first + sighting.repeats:
                place = snapshot.repository, snapshot.kind, snapshot.ref, sighting.path
                facts = msgspec.json.decode(sighting.facts)
                document.sightings.append(
                    SightingRecord(sighting.patch, *place, facts, sighting.line, sighting.retracted)
                )
