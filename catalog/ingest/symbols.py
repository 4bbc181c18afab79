from django.db import transaction

from catalog.ingest.transaction import writing
from catalog.models import CatalogState
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import pack


def publish_index(index: SymbolIndex) -> None:
    """Leave a copy of a new index for other machines, and recheck every target against it."""
    if CatalogState.objects.filter(shared_index=index.fingerprint, applied_index=index.fingerprint).exists():
        return
    packed = pack(index)
    with transaction.atomic():
        CatalogState.objects.update_or_create(
            id=1, defaults={"shared_index": index.fingerprint, "packed_index": packed}
        )
        with writing():
            pass  # a write begins by comparing the index with the one last applied
