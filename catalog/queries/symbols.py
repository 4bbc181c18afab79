"""The symbol index that this process answers from."""

from functools import lru_cache
from pathlib import Path

from django.conf import settings

from catalog import locations
from catalog.models import CatalogState
from catalog.queries.reading import stamp
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import install, open_index


def current_index() -> SymbolIndex:
    """This home's index, first brought up to the copy that another machine left in the database."""
    return _opened(settings.HOME, stamp().shared_index)


@lru_cache(maxsize=1)
def _opened(home: Path, shared: str) -> SymbolIndex:
    index = open_index(home, locations.SHIPPED_INDEX)
    taken = home / "symbols.shared"
    if shared in ("", index.fingerprint) or (taken.exists() and taken.read_text() == shared):
        return index
    install(home, bytes(CatalogState.objects.get().packed_index))
    taken.write_text(shared)
    return open_index(home, locations.SHIPPED_INDEX)
