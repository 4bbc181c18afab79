"""Shares this home's symbol index with other machines, through the database."""

from django.conf import settings
from django.db import transaction

from catalog import locations
from catalog.ingest.transaction import writing
from catalog.models import CatalogState
from catalog.queries.symbols import current_index
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import open_index, pack


def publish_index() -> SymbolIndex:
    """Copy the home's index into the database, recheck every target against it, and return it.

    It publishes whatever the file holds, also from a killed run, and repeats if another run adds more
    meanwhile.
    """
    published = None
    while True:
        current_index()  # Takes over what other machines added meanwhile.
        index = open_index(settings.HOME, locations.SHIPPED_INDEX)
        if index.fingerprint == published:
            return index
        _publish(index)
        published = index.fingerprint


def _publish(index: SymbolIndex) -> None:
    if CatalogState.objects.filter(shared_index=index.fingerprint, applied_index=index.fingerprint).exists():
        return
    packed = pack(index)
    with transaction.atomic():
        CatalogState.objects.update_or_create(
            id=1, defaults={"shared_index": index.fingerprint, "packed_index": packed}
        )
        with writing():
            pass  # a write begins by comparing the index with the one last applied
