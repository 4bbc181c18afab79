"""A repository's releases against transformers releases."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from catalog.audit.grid import Cell, columns, row
from catalog.models import Repository
from catalog.queries.audit_shelf import CatalogShelf
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Grid:
    package: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]
    """Newest first."""


# A grid takes seconds to work out, and holds for as long as its state of the catalog does.
_GRIDS: WeakKeyDictionary[CatalogShelf, dict[tuple[str, str], Grid]] = WeakKeyDictionary()


def release_grid(repository: Repository, shelf: CatalogShelf, index: SymbolIndex) -> Grid | None:
    name = shelf.distribution_of(repository.name)
    if not name or not shelf.releases(name):
        return None
    grids, key = _GRIDS.setdefault(shelf, {}), (name, index.fingerprint)
    if key not in grids:
        grids[key] = _grid(name, shelf, index)
    return grids[key]


def _grid(name: str, shelf: CatalogShelf, index: SymbolIndex) -> Grid:
    upstream = columns(index)
    rows = [(each, row(shelf.package(name, each), index, upstream)) for each in shelf.releases(name)[::-1]]
    return Grid(name, upstream, rows)
