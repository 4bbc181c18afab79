"""Opens repositories' evidence for a change, and stores all that follows from it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import CURATED_PATCH
from catalog.ingest.curation.overrides import curated_values
from catalog.ingest.evidence import StoredLedger, read_ledgers, write_evidence
from catalog.ingest.ledger.book import Ledger
from catalog.ingest.ledger.deriving import derive_file
from catalog.ingest.patches import store_patches
from catalog.ingest.report import UNCHANGED, WriteReport
from catalog.ingest.write import Write
from catalog.models import Override, Patch


@contextmanager
def open_ledgers(
    write: Write, repositories: Iterable[str], *, afresh: bool = False
) -> Iterator[list[Ledger]]:
    """Yield a ledger for each name, and store them when the block ends. Many take no more queries than one.

    `afresh` derives the patches again even where the evidence stays as it was.
    """
    ledgers = read_ledgers(repositories)
    curated = curated_values(Subject.PATCH, (key for stored in ledgers for key in stored.ledger.patches))
    before = _derived(ledgers, curated)
    yield [stored.ledger for stored in ledgers]
    changed = []
    for stored in ledgers:
        if afresh or not stored.is_as_read():
            changed.append(stored)
        else:
            _note_unchanged(write.report, stored.ledger)
    store_patches(write, changed)
    write_evidence(write, changed)
    for patch_id, after in _derived(changed, curated).items():
        _mark_disputes(write, patch_id, curated[patch_id], before[patch_id], after)


def recompute_patches(write: Write, patch_ids: Collection[str]) -> None:
    """Bring patches up to date with their overrides. Ids that are not in the catalog are passed over."""
    store_patches(write, _ledgers_of(patch_ids))


def derived_values(patch_ids: Collection[str]) -> dict[str, Json]:
    """Return what lists and scans alone say of these patches."""
    return _derived(_ledgers_of(patch_ids), patch_ids)


def _note_unchanged(report: WriteReport, ledger: Ledger) -> None:
    for patch_id in ledger.mentioned:
        report.note("patches", patch_id, UNCHANGED)
    for path in {ledger.patches[patch_id].package_path for patch_id in ledger.mentioned}:
        report.note("files", (ledger.repository, path), UNCHANGED)


def _ledgers_of(patch_ids: Collection[str]) -> list[StoredLedger]:
    """Return ledgers that have only the files which hold these patches."""
    files = dict(Patch.objects.filter(id__among=patch_ids).order_by().values_list("file", "repository"))
    return read_ledgers(set(files.values()), files)


def _derived(ledgers: Iterable[StoredLedger], patch_ids: Collection[str]) -> dict[str, Json]:
    """Return the derived values of those of these patches that the ledgers have."""
    found: dict[str, Json] = {}
    for stored in ledgers if patch_ids else ():
        paths = {patch.package_path for patch in stored.ledger.patches.values() if patch.id in patch_ids}
        for path in paths:
            found |= derive_file(stored.ledger, path, stored.url).patches
    return {patch_id: values for patch_id, values in found.items() if patch_id in patch_ids}


def _mark_disputes(write: Write, patch_id: str, curated: Json, before: Json, after: Json) -> None:
    """Mark an override as disputed if the evidence has changed to a value other than the curator's."""
    for field in curated.keys() & CURATED_PATCH.keys() - {"hidden"}:
        if before[field] != after[field]:
            overrides = Override.objects.filter(subject=Subject.PATCH, key=patch_id, field=field)
            write.changed |= bool(overrides.update(disputed=after[field] != curated[field]))
