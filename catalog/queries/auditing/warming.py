"""Do ahead of time what a process's first audit would otherwise wait for."""

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from catalog.queries.auditing.scan_store import current_scan_store
from catalog.queries.symbols import current_index
from catalog.upstream.families import TRANSFORMERS

# Each one more takes memory in every process, and the smaller ones are read quickly enough on demand.
_PACKAGES = 5


def warm_up() -> None:
    """Read the largest scans and look up their names, most of which other packages and releases share."""
    store, index = current_scan_store(), current_index()
    index.families()
    newest = Releases(index, {TRANSFORMERS: index.releases(TRANSFORMERS)[-1]})
    for name in store.largest(_PACKAGES):
        check_package(store.package(name, store.releases(name)[-1]), newest)
