"""How a target stands in the newest indexed release of its library."""

from catalog.domain.names import without_key
from catalog.domain.vocabulary import Upstream
from catalog.upstream.index import SymbolIndex


def upstream_status(index: SymbolIndex, target: str) -> tuple[Upstream, str]:
    """Return a target's upstream status and, if it is removed, the first release of its present absence."""
    name = without_key(target)
    newest = index.lookup(name).exists
    if newest is not False:
        return (Upstream.PRESENT if newest else Upstream.UNKNOWN), ""
    spans = index.history(name)
    if index.ever_existed(name):
        return Upstream.REMOVED, spans[-1].first
    return (Upstream.NEVER if len(spans) == 1 else Upstream.UNKNOWN), ""
