"""The symbol index that this process answers from."""

import logging
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from catalog import locations
from catalog.domain.errors import InputError
from catalog.models import CatalogState
from catalog.queries.revisions import forget_answers, stamp
from catalog.upstream.database import UnusableIndexError
from catalog.upstream.files import WriteError
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import has_installed, install, open_index

logger = logging.getLogger(__name__)


def current_index() -> SymbolIndex:
    """Return this home's index, brought up to the copy in the database, and rebuilt if it is damaged."""
    key = settings.HOME, stamp().shared_index
    if (index := _opened(*key)).database.is_sound():
        return index
    _opened.cache_clear()
    forget_answers()
    return _opened(*key)


@lru_cache(maxsize=1)
def _opened(home: Path, shared: str) -> SymbolIndex:
    """Open the home's index, or a temporary one where the home cannot be written."""
    try:
        return _opened_in(home, shared)
    except WriteError as error:
        try:
            # An open index is still read after its file has gone.
            with TemporaryDirectory(prefix="patchatlas-") as folder:
                index = _opened_in(Path(folder), shared)
        except (WriteError, OSError):
            raise UnusableIndexError(str(error)) from error
        logger.warning("%s Going on with a temporary one.", error)
        return index
    except InputError as error:
        raise UnusableIndexError(str(error)) from error


def _opened_in(home: Path, shared: str) -> SymbolIndex:
    """Open a folder's index. `shared` is the fingerprint of the copy in the database, if there is one."""
    index = open_index(home, locations.SHIPPED_INDEX)
    if not shared or has_installed(index, shared):
        return index
    try:
        install(home, bytes(CatalogState.objects.get().packed_index))
    except WriteError:
        raise
    except InputError as error:
        logger.warning("%s Releases that were added with `patchatlas index` may be missing.", error)
        return index
    return open_index(home, locations.SHIPPED_INDEX)
