"""Every write to the catalog happens inside `writing()`."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from catalog.ingest.architectures import settle_architectures
from catalog.ingest.changes import note_releases
from catalog.ingest.families import drop_unused_families, settle_families
from catalog.ingest.tallies import recheck_upstream, tally_features, tally_repositories, tally_targets
from catalog.ingest.write import Write
from catalog.models import CatalogState
from catalog.queries.symbols import current_index

_AMENDED_PATCHES = 1000  # beyond it, a process may as well read them all


def lock_catalog() -> CatalogState:
    """Return the catalog's state, and keep other writers waiting until the transaction ends."""
    return CatalogState.objects.select_for_update().defer("packed_index").get_or_create(id=1)[0]


@contextmanager
def writing(*, dry_run: bool = False) -> Iterator[Write]:
    """Open a write: one at a time, whole or not at all. Counts and the revision are updated at the end."""
    with transaction.atomic():
        state = lock_catalog()
        write = Write(current_index())
        if state.applied_index != write.index.fingerprint:
            recheck_upstream(write)
            note_releases(write.index)
            write.changed = write.stale.every_architecture = write.stale.layout = True
            settle_families(write)
        yield write
        if write.changed:
            tally_targets(write)
            tally_repositories(write)
            tally_features(write)
            settle_architectures(write)
            drop_unused_families(write)
            _replace_revision(write)
        if dry_run:
            transaction.set_rollback(True)


def _replace_revision(write: Write) -> None:
    """Give the catalog a new revision, and tell site processes which patches to read again."""
    state = lock_catalog()  # afresh, since one write may hold another
    revision, amended = secrets.token_hex(8), sorted({*state.amended, *write.stale.patches})
    columns: dict[str, object] = {"amended": amended}
    if write.stale.layout or len(amended) > _AMENDED_PATCHES:
        columns = {"layout": revision, "amended": []}
    CatalogState.objects.update(revision=revision, applied_index=write.index.fingerprint, **columns)
