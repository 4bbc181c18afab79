"""A repository's releases against transformers releases."""

from dataclasses import dataclass

from catalog.audit.grid import Cell, columns, row
from catalog.models import Repository
from catalog.queries.auditing.shelf import CatalogShelf
from catalog.queries.reading import per_revision
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Grid:
    package: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]
    """Newest first."""


def release_grid(repository: Repository, shelf: CatalogShelf, index: SymbolIndex) -> Grid | None:
    name = shelf.distribution_of(repository.name)
    return _grid(name, shelf, index) if name and shelf.releases(name) else None


@per_revision
def _grid(name: str, shelf: CatalogShelf, index: SymbolIndex) -> Grid:
    upstream = columns(index, [shelf.source(name, each) for each in shelf.releases(name)])
    rows = [(each, row(shelf.package(name, each), index, upstream)) for each in shelf.releases(name)[::-1]]
    return Grid(name, upstream, rows)
