"""A few checkpoints of an architecture, by which a reader may know it."""

from functools import lru_cache

from catalog.domain.grouping import grouped
from catalog.domain.search import fold
from catalog.resolve.name_table import Checkpoint, shipped_name_table

_SHOWN = 3


def example_models(architecture: str) -> list[str]:
    """Return a few plain Hub ids of the owner that has most checkpoints named after the family."""
    known = _checkpoints().get(architecture, [])
    namesakes = [
        each for each in known if fold(each.family.partition("_")[0]) in fold(each.hub_id.partition("/")[2])
    ]
    by_owner = grouped((each.hub_id for each in namesakes or known), lambda name: name.partition("/")[0])
    own: list[str] = max(by_owner.values(), key=len, default=[])
    plain = (name for name in own if not any(name.startswith(f"{other}-") for other in own))
    return sorted(plain, key=lambda name: (len(name), name))[:_SHOWN]


@lru_cache(maxsize=1)
def _checkpoints() -> dict[str, list[Checkpoint]]:
    originals = (each for same in shipped_name_table().by_name.values() for each in same)
    return grouped(originals, lambda each: each.architecture)
