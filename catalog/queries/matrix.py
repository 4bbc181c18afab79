from collections import Counter
from dataclasses import dataclass

from catalog.queries.filters.base import NONE
from catalog.queries.selection import Selection

SHOWN_REPOSITORIES = 40


@dataclass(frozen=True)
class Matrix:
    repositories: list[str]
    rows: list[tuple[str, list[int]]]  # a family, and its patches in each repository
    left_out: int  # repositories beyond the width of the table


def matrix(selection: Selection) -> Matrix:
    """Families by repositories, the busiest of each first."""
    cells = selection.columns.count_by_family_and_repository(selection.patches())
    counts: dict[str, Counter[str]] = {family: Counter() for family, _ in cells if family != NONE}
    reach: Counter[str] = Counter()
    for (family, repository), count in cells.items():
        if family != NONE:
            counts[family][repository] = count
            reach[repository] += 1
    repositories = sorted(reach, key=lambda name: (-reach[name], name.lower()))[:SHOWN_REPOSITORIES]
    families = sorted(counts, key=lambda name: (-len(counts[name]), -counts[name].total(), name))
    rows = [(family, [counts[family].get(name, 0) for name in repositories]) for family in families]
    return Matrix(repositories, rows, len(reach) - len(repositories))
