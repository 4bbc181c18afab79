"""Builds the generated fixtures. The same inputs give the same bytes, and no database takes part."""

import lzma
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path

from catalog.domain.scan import Json, Scan
from catalog.formats.document import Document, Row
from catalog.formats.lists import read_file
from catalog.formats.repeats import shortened
from catalog.formats.writing import document_text
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.records import LedgerSnapshot
from catalog.ingest.ledger.restoring import restore_snapshots
from catalog.resolve.rows import RowResolver
from catalog.upstream.index import SymbolIndex


class FixtureBuilder:
    """Reads and rewrites the generated files in one folder of fixtures."""

    def __init__(self, folder: Path, index: SymbolIndex) -> None:
        self.folder = folder
        self.resolver = RowResolver(index)
        self.repositories = {
            each["name"].lower(): each for each in self._read("repositories.json").repositories
        }

    def add_lists(self, documents: list[Document]) -> None:
        """Add rows and architecture names to the shipped lists. Known rows keep their ids."""
        listed, named = self._read("patches.json"), self._read("architectures.json")
        rows: dict[tuple[str, str, str], Row] = {}
        for row in (row for document in (listed, *documents) for row in document.rows):
            rows.setdefault((row.repository.lower(), row.path, row.given["statement"]), row)
        by_repository = defaultdict(list)
        for row in rows.values():
            by_repository[row.repository.lower()].append(row)
        for some in by_repository.values():
            ledger = self._ledger(some[0].repository)
            for row, patch in zip(
                some, ledger.add_rows(listed.origin, some, self._derive(ledger)), strict=True
            ):
                row.id = patch.id
        patches = [
            {"id": row.id, "repository": row.repository, "path": row.path} | row.given
            for row in rows.values()
        ]
        self._write("patches.json", {"origin": listed.origin, "patches": patches})

        listed_by: dict[str, set[str]] = defaultdict(set)
        for record in (record for document in (named, *documents) for record in document.architectures):
            listed_by[record["name"]].update(record.get("listed_by", ()))
        architectures = [{"name": name, "listed_by": sorted(listed_by[name])} for name in sorted(listed_by)]
        self._write("architectures.json", {"registries": named.registries, "architectures": architectures})

    def write_scans(self, repository: str, scans: Iterable[Scan], scanned_at: datetime) -> Ledger:
        """Merge scans into the repository's file. What it held stays, so that no id is ever lost."""
        name, ledger = _scans_file(repository), self._stored_ledger(repository)
        for scan in scans:
            ledger.add_scan(scan, scanned_at)
        self._write(name, {"snapshots": _snapshots(ledger), "sightings": _sightings(ledger)})
        return ledger

    def features(self, repository: str) -> list[Json]:
        """Return the features that are written for a repository."""
        return self._read(f"features/{repository.replace('/', '+')}.json").features

    def released_paths(self, repository: str) -> dict[str, set[str]]:
        """Return, for each release that is the newest to have some patch, the files that those link to."""
        found: dict[str, set[str]] = defaultdict(set)
        for patch in self._stored_ledger(repository).patches.values():
            for snapshot, sighting in patch.scans[:1]:
                if snapshot.is_release:
                    found[snapshot.ref].update(
                        filter(None, [sighting.path, sighting.facts.get("replacement_path")])
                    )
        return found

    def write_tags(self, repository: str, tags: Json) -> None:
        """Replace what is known of the tags of a repository's releases."""
        known = {record["name"]: record.get("tags") for record in self._read("tags.json").repositories}
        known[repository] = tags
        records = [{"name": name, "tags": known[name]} for name in sorted(known) if known[name]]
        self._write("tags.json", {"repositories": records})

    def _stored_ledger(self, repository: str) -> Ledger:
        """Return the ledger that the folder's list and scans give for a repository."""
        ledger, listed = self._ledger(repository), self._read("patches.json")
        rows = [row for row in listed.rows if row.repository.lower() == repository.lower()]
        ledger.add_rows(listed.origin, rows, self._derive(ledger))
        restore_snapshots(ledger, self._read(_scans_file(repository)), set(ledger.patches))
        return ledger

    def _ledger(self, repository: str) -> Ledger:
        return Ledger(repository, self.repositories.get(repository.lower(), {}).get("import_packages", ()))

    def _derive(self, ledger: Ledger) -> "partial[Json]":
        return partial(self.resolver.facts, ledger.repository)

    def _read(self, name: str) -> Document:
        return read_file(self.folder / name) if (self.folder / name).exists() else Document(name)

    def _write(self, name: str, sections: dict[str, Iterable[object] | str]) -> None:
        data = "".join(document_text(sections)).encode()
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(lzma.compress(data) if path.suffix == ".xz" else data)


def _scans_file(repository: str) -> str:
    return f"scans/{repository.replace('/', '+')}.json.xz"


def _scans_newest_first(ledger: Ledger) -> list[LedgerSnapshot]:
    """Return the snapshots in the order of the file, newest first."""
    return sorted(
        (each for each in ledger.snapshots.values() if not each.is_list), key=lambda each: each.position
    )


def _snapshots(ledger: Ledger) -> Iterator[Json]:
    """Yield each scan's record, with its imports and routines as their difference from the one before."""
    before = LedgerSnapshot("", "")
    for snapshot in _scans_newest_first(ledger):
        identity = {"repository": ledger.repository, "kind": snapshot.kind, "ref": snapshot.ref}
        imports = shortened(snapshot.imports or [], before.imports or [])
        content = {"scanned_at": snapshot.scanned_at, "summary": snapshot.summary, "imports": imports}
        routines = shortened(snapshot.routines, before.routines)
        yield identity | content | ({"routines": routines} if routines else {})
        before = snapshot


def _sightings(ledger: Ledger) -> Iterator[Json]:
    """Yield one record for each run of snapshots that saw a patch alike."""
    snapshots = _scans_newest_first(ledger)
    for patch in sorted(ledger.patches.values(), key=lambda patch: (patch.package_path, patch.id)):
        for sighting, run in groupby(snapshots, patch.sightings.get):
            if sighting is None:
                continue
            first, *others = run
            place = {"patch": patch.id, "repository": ledger.repository, "kind": first.kind, "ref": first.ref}
            record = place | {"path": sighting.path, "line": sighting.line, "facts": sighting.facts}
            more = {"retracted": sighting.retracted, "repeats": len(others)}
            yield record | {key: value for key, value in more.items() if value}
