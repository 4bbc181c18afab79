"""Loads documents into the catalog, all of them or none."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from django.db import transaction

from catalog import locations
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin
from catalog.formats.document import CURATOR, LABELLED, Document
from catalog.formats.lists import read_file
from catalog.ingest.architectures import declare_architectures, declare_registries
from catalog.ingest.bulk import loading_many
from catalog.ingest.changes import (
    Event,
    history_events,
    listed_events,
    load_changes,
    record_events,
    revise_history,
)
from catalog.ingest.curation.corrections import differences, restated
from catalog.ingest.curation.decisions import apply_overrides, load_edits, load_overrides, with_local_keys
from catalog.ingest.curation.identities import await_patches, deliver_waiting_decisions, local_ids
from catalog.ingest.curation.withdrawals import load_withdrawals, remove_withdrawn_objects, without_withdrawn
from catalog.ingest.families import declare_families
from catalog.ingest.features import declare_features
from catalog.ingest.ledger.book import Ledger, distinct_rows
from catalog.ingest.ledger.restoring import restore_snapshots
from catalog.ingest.ledgers import open_ledgers
from catalog.ingest.newest_scans import read_newest_scans
from catalog.ingest.report import ADDED, WriteReport
from catalog.ingest.repositories import declare_repositories
from catalog.ingest.transaction import lock_catalog, writing
from catalog.ingest.write import Write
from catalog.models import CatalogState, Patch, Repository
from catalog.queries.pages.desk import waiting_remark
from catalog.queries.shipped import UNKNOWN_RELEASE, WITHOUT_HISTORY, shipped_fingerprint

_SHIPPED_FIRST = ("families.json", "repositories.json", "tags.json")
_SHIPPED_LISTS = ("architectures.json", "patches.json", "curation.json")
_BATCH = 5000  # rows and sightings to a round of queries


def shipped_documents(*, with_history: bool = True) -> Iterator[Document]:
    """Yield the shipped files one by one, so that only one project's scans are in memory at a time."""
    yield from (read_file(locations.FIXTURES / name) for name in _SHIPPED_FIRST)
    yield _shipped_features()  # before the patches, which then join them as they come
    yield from (read_file(locations.FIXTURES / name) for name in _SHIPPED_LISTS)
    paths = sorted(locations.FIXTURES.glob("scans/*.json.xz"))
    if with_history:
        yield from map(read_file, paths)
    else:
        yield read_newest_scans(paths)


def _shipped_features() -> Document:
    """Return all projects' features as one document, since they replace the shipped set as a whole."""
    whole = Document("features")
    owners: dict[str, str] = {}
    for document in map(read_file, sorted(locations.FIXTURES.glob("features/*.json"))):
        for record in document.features:
            if (owner := owners.setdefault(record["id"], document.name)) != document.name:
                raise InputError(f"{document.name}: the id {record['id']} is given in {owner} too.")
        whole.repositories += document.repositories
        whole.features += document.features
    return whole


def load_shipped(*, dry_run: bool = False) -> WriteReport:
    """Merge the shipped files, and note their fingerprint, so that a later release can tell its own."""
    with loading_many():
        return _load(shipped_documents(), dry_run=dry_run, shipped=True, fingerprint=shipped_fingerprint())


def load_shipped_if_newer(*, dry_run: bool = False) -> WriteReport | None:
    """Merge the shipped files, or return None if they are merged, perhaps by a process just before."""
    with transaction.atomic():
        return None if lock_catalog().shipped == shipped_fingerprint() else load_shipped(dry_run=dry_run)


def load_shipped_without_history(*, dry_run: bool = False) -> WriteReport | None:
    """Fill an empty catalog with each project's newest scans. Return None if it is not empty.

    The patches in force, their ids and their features are final. `load_shipped` adds the rest.
    """
    with loading_many(), transaction.atomic():
        lock_catalog()
        if Repository.objects.exists():
            return None
        documents = shipped_documents(with_history=False)
        return _load(documents, dry_run=dry_run, shipped=True, fingerprint=WITHOUT_HISTORY)


def load(documents: Iterable[Document], *, dry_run: bool = False, shipped: bool = False) -> WriteReport:
    """Load documents in one write. A user's files are all read before other writers are made to wait."""
    with loading_many():
        return _load(documents if shipped else list(documents), dry_run=dry_run, shipped=shipped)


def _load(
    documents: Iterable[Document], *, dry_run: bool, shipped: bool, fingerprint: str = ""
) -> WriteReport:
    """Do the write. It is apart from `load`, so that the documents are freed before the collector resumes."""
    with writing(dry_run=dry_run) as write:
        write.stale.every_architecture |= shipped
        enter_documents(write, documents, shipped=shipped, with_changes=fingerprint != WITHOUT_HISTORY)
        if fingerprint:
            CatalogState.objects.update(shipped=fingerprint)
    return write.report


def enter_documents(
    write: Write, documents: Iterable[Document], *, shipped: bool = False, with_changes: bool = True
) -> None:
    """Merge documents within an open write. `with_changes` records how their scans differ, for the feed."""
    loader = _Loader(write, shipped=shipped, with_changes=with_changes)
    for document in documents:
        loader.add(document)
    loader.finish()


class _Loader:
    """Enters documents one by one, and applies their curation once all patches are there."""

    def __init__(self, write: Write, *, shipped: bool, with_changes: bool) -> None:
        self.write = write
        self.with_changes = with_changes
        # The shipped files come with a release, which may derive patches in another way than the last did.
        self.shipped = shipped
        self.rows_are_news = not shipped and Patch.objects.exists()
        self.aliases: dict[str, str] = {}
        self.named: set[str] = set()  # ids in these files, which therefore name different patches
        self.decisions = Document("curation")
        self.restated: dict[str, Json] = {}  # what rows say of patches that were here before

    def add(self, document: Document) -> None:
        """Enter a document's declarations and evidence, and keep its curation for `finish`."""
        write, only_adds = self.write, document.only_adds
        if document.origin == CURATOR and not self.shipped:
            document = without_withdrawn(self._with_local_ids(document))
        write.report.remarks += document.remarks
        declare_registries(write, document.registries, only_adds=only_adds)
        declare_families(write, document.families, only_adds=only_adds, shipped=self.shipped)
        declare_architectures(write, document.architectures, only_adds=only_adds)
        parts = _by_repository(document)
        named = [{"name": part.name} for part in parts.values()]
        names = declare_repositories(write, [*named, *document.repositories], only_adds=only_adds)
        if document.features:
            declare_features(write, document.features, only_adds=only_adds, shipped=self.shipped)
        for batch in _batches({names[key]: part for key, part in parts.items()}):
            try:
                self._add_evidence(batch, is_backup=document.changes is not None)
            except InputError as error:
                raise InputError(f"{document.name}: {error}") from None
        load_changes(write, document.changes or [], self.aliases)
        if not self.shipped and any(each.get("origin") == Origin.SHIPPED for each in document.curation):
            # A backup brings shipped data, and does not say whose release it came with.
            CatalogState.objects.filter(shipped="").update(shipped=UNKNOWN_RELEASE)
        self.decisions.curation += document.curation
        self.decisions.withdrawals += document.withdrawals
        self.decisions.identities += document.identities
        self.decisions.edits += document.edits

    def finish(self) -> None:
        """Apply the curation of all the documents, and complete the report."""
        write, decisions = self.write, self.decisions
        if decisions.identities and not self.shipped:
            self.aliases = local_ids(decisions.identities) | self.aliases
            await_patches(write, [each for each in decisions.identities if each["id"] not in self.aliases])
        deliver_waiting_decisions(write, self.aliases)
        withdrawals = [] if self.shipped else with_local_keys(decisions.withdrawals, self.aliases)
        withdrawn = load_withdrawals(write, withdrawals)
        changed = load_overrides(write, decisions.curation, self.aliases, shipped=self.shipped)
        apply_overrides(write, changed | {place[:2] for place in withdrawn})
        remove_withdrawn_objects(write, withdrawn)
        load_edits(write, decisions.edits)
        write.report.passed_over += differences(self.restated)
        if decisions.curation and not self.shipped and (waiting := waiting_remark()):
            write.report.remarks.append(waiting)

    def _with_local_ids(self, document: Document) -> Document:
        """Return a curation file whose rows name the patches that this catalog has for them."""
        listed = {row.id for row in document.rows}
        if listed.isdisjoint(each["id"] for each in document.identities):
            return document
        self.aliases |= local_ids(document.identities)
        rows = [replace(row, id=self.aliases.get(row.id or "", row.id)) for row in document.rows]
        return replace(document, rows=rows)

    def _add_evidence(self, parts: dict[str, Document], *, is_backup: bool) -> None:
        """Enter some repositories' rows and scans, and record the changes that follow from them."""
        with open_ledgers(self.write, parts, afresh=self.shipped) as ledgers:
            known = {ledger: (set(ledger.snapshots), set(ledger.patches)) for ledger in ledgers}
            for ledger in ledgers:
                withdrawn = [patch for patch in ledger.patches.values() if patch.is_withdrawn]
                self._enter(ledger, parts[ledger.repository])
                for patch in withdrawn:
                    if not patch.is_withdrawn:
                        self.write.report.note("patches", patch.id, ADDED)
                self.aliases |= ledger.aliases
        if is_backup or not self.with_changes:  # a backup brings its own
            return
        events: list[Event] = []
        for ledger, (snapshots, patches) in known.items():
            scans = {(each.kind, each.ref) for each in parts[ledger.repository].snapshots}
            if self.shipped and not scans.isdisjoint(snapshots):
                events += revise_history(self.write, ledger, scans)
            else:
                events += history_events(ledger, ledger.snapshots.keys() - snapshots)
            if self.rows_are_news and parts[ledger.repository].origin != CURATOR:
                events += listed_events(
                    ledger, (ledger.patches.keys() - patches) & self.write.report.appeared
                )
        record_events(events)

    def _enter(self, ledger: Ledger, part: Document) -> None:
        """Enter one repository's scans and then its rows into its ledger."""
        self.named.update(row.id for row in part.rows if row.id)
        self.named.update(sighting.patch for sighting in part.sightings)
        restore_snapshots(ledger, part, self.named & ledger.patches.keys())
        derive = partial(self.write.resolver.facts, ledger.repository)
        if part.origin == LABELLED:
            ledger.replace_rows(part.origin, part.rows, derive)
            return
        known = set(ledger.patches)
        patches = ledger.add_rows(part.origin, part.rows, derive)
        if known and part.origin != CURATOR and not self.shipped:
            for row, patch in zip(distinct_rows(part.rows), patches, strict=True):
                if patch.id in known and (said := restated(row, patch)):
                    self.restated[patch.id] = said


def _batches(parts: dict[str, Document]) -> Iterator[dict[str, Document]]:
    """Yield the parts that hold evidence, small ones together, so that they load as fast as one large one."""
    batch, size = {}, 0
    for name, part in parts.items():
        if part.rows or part.snapshots:
            batch[name] = part
            size += len(part.rows) + len(part.sightings)
        if size >= _BATCH:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def _by_repository(document: Document) -> dict[str, Document]:
    """Return the document's rows and scans, split by repository. Each part bears its repository's name."""
    parts: dict[str, Document] = {}

    def part(name: str) -> Document:
        if name.lower() not in parts:
            parts[name.lower()] = Document(name, document.origin)
        return parts[name.lower()]

    for record in document.repositories:
        part(record["name"])
    for record in document.features:
        if "repository" in record:
            part(record["repository"])
    for row in document.rows:
        part(row.repository).rows.append(row)
    for snapshot in document.snapshots:
        part(snapshot.repository).snapshots.append(snapshot)
    for sighting in document.sightings:
        part(sighting.repository).sightings.append(sighting)
    return parts
