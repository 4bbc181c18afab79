"""The families as the catalog has them now."""

from catalog.models import Family
from catalog.queries.revisions import per_revision
from catalog.queries.symbols import current_index
from catalog.resolve.known_families import KnownFamilies
from catalog.upstream.index import SymbolIndex


def read_families(index: SymbolIndex) -> KnownFamilies:
    """Read the families afresh, as a write must."""
    rows = Family.objects.order_by().values_list("name", "location", "spellings", "named_architectures")
    fields = ("name", "location", "spellings", "architectures")
    return KnownFamilies(index, (dict(zip(fields, row, strict=True)) for row in rows))


@per_revision
def current_families() -> KnownFamilies:
    return read_families(current_index())
