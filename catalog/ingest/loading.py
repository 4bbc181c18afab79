"""Loads documents into the catalog, all of them or none."""

from collections.abc import Iterable, Iterator
from functools import partial

from catalog import locations
from catalog.domain.errors import InputError
from catalog.formats.document import CURATOR, Document
from catalog.formats.lists import read_file
from catalog.ingest.architectures import declare_architectures, declare_registries
from catalog.ingest.bulk import loading_many
from catalog.ingest.changes import load_changes, record_history, record_listed
from catalog.ingest.curation import apply_overrides, load_edits, load_overrides
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.restoring import restore_snapshots
from catalog.ingest.patches import open_ledger
from catalog.ingest.report import Report
from catalog.ingest.repositories import declare_repository
from catalog.ingest.transaction import writing
from catalog.ingest.write import Write
from catalog.models import Patch, Repository

_SHIPPED_LISTS = ("repositories.json", "architectures.json", "patches.json", "curation.json")


def shipped_documents() -> Iterator[Document]:
    """Read one by one, so that only one project's scans are in memory at a time."""
    paths = [locations.FIXTURES / name for name in _SHIPPED_LISTS]
    return map(read_file, [*paths, *sorted(locations.FIXTURES.glob("scans/*.json.xz"))])


def load_shipped(*, dry_run: bool = False) -> Report:
    return load(shipped_documents(), dry_run=dry_run, shipped=True)


def load(documents: Iterable[Document], *, dry_run: bool = False, shipped: bool = False) -> Report:
    with loading_many(), writing(dry_run=dry_run) as write:
        enter_documents(write, documents, shipped=shipped)
    return write.report


def enter_documents(write: Write, documents: Iterable[Document], *, shipped: bool = False) -> None:
    loader = _Loader(write, rows_are_news=not shipped and Patch.objects.exists())
    for document in documents:
        loader.add(document)
    loader.finish(shipped=shipped)


class _Loader:
    def __init__(self, write: Write, *, rows_are_news: bool) -> None:
        self.write = write
        self.rows_are_news = rows_are_news
        self.aliases: dict[str, str] = {}
        self.named: set[str] = set()  # ids in these files, which therefore name different patches
        self.decisions = Document("curation")

    def add(self, document: Document) -> None:
        write, only_adds = self.write, document.only_adds
        write.report.remarks += document.remarks
        declare_registries(write, document.registries, only_adds=only_adds)
        write.ensure_families(document.families)
        declare_architectures(write, document.architectures, only_adds=only_adds)
        said = {record["name"].lower(): record for record in document.repositories}
        for key, part in _by_repository(document).items():
            repository = declare_repository(write, said.get(key, {"name": part.name}), only_adds=only_adds)
            if part.rows or part.snapshots:
                try:
                    self._add_evidence(repository, part, is_backup=document.changes is not None)
                except InputError as error:
                    raise InputError(f"{document.name}: {error}") from None
        load_changes(write, document.changes or [], self.aliases)
        self.decisions.curation += document.curation
        self.decisions.edits += document.edits

    def finish(self, *, shipped: bool) -> None:
        changed = load_overrides(self.write, self.decisions.curation, self.aliases, shipped=shipped)
        apply_overrides(self.write, changed)
        load_edits(self.write, self.decisions.edits)

    def _add_evidence(self, repository: Repository, part: Document, *, is_backup: bool) -> None:
        with open_ledger(self.write, repository) as ledger:
            known_readings, known_patches = set(ledger.readings), set(ledger.entries)
            self._enter(ledger, part)
        self.aliases |= ledger.aliases
        if not is_backup:
            record_history(ledger, ledger.readings.keys() - known_readings)
            if self.rows_are_news and part.origin != CURATOR:
                record_listed(ledger, (ledger.entries.keys() - known_patches) & self.write.report.appeared)

    def _enter(self, ledger: Ledger, part: Document) -> None:
        self.named.update(row.id for row in part.rows if row.id)
        self.named.update(sighting.patch for sighting in part.sightings)
        restore_snapshots(ledger, part, self.named & ledger.entries.keys())
        ledger.add_rows(part.origin, part.rows, partial(self.write.resolver.facts, ledger.repository))


def _by_repository(document: Document) -> dict[str, Document]:
    """The document's rows and scans, split by repository. Each part bears its repository's name."""
    parts: dict[str, Document] = {}

    def part(name: str) -> Document:
        if name.lower() not in parts:
            parts[name.lower()] = Document(name, document.origin)
        return parts[name.lower()]

    for record in document.repositories:
        part(record["name"])
    for row in document.rows:
        part(row.repository).rows.append(row)
    for snapshot in document.snapshots:
        part(snapshot.repository).snapshots.append(snapshot)
    for sighting in document.sightings:
        part(sighting.repository).sightings.append(sighting)
    return parts
