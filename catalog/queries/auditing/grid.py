"""A repository's releases against transformers releases."""

from dataclasses import dataclass

from catalog.audit.reports.grid import Cell, columns, row
from catalog.models import Repository
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.queries.revisions import per_revision
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Grid:
    package: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]
    """Newest first."""


def release_grid(repository: Repository, store: CatalogScanStore, index: SymbolIndex) -> Grid | None:
    """Return a repository's grid, or None if no release of it is scanned."""
    name = store.distribution_of(repository.name)
    return _grid(name, store, index) if name and store.releases(name) else None


@per_revision
def _grid(name: str, store: CatalogScanStore, index: SymbolIndex) -> Grid:
    upstream = columns(index, [store.source(name, each) for each in store.releases(name)])
    rows = [(release, row(package, index, upstream)) for release, package in store.each_release(name)]
    return Grid(name, upstream, rows)
