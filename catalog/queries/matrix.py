from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from catalog.models import Patch

SHOWN_REPOSITORIES = 40


@dataclass(frozen=True)
class Matrix:
    repositories: list[str]
    rows: list[tuple[str, list[int]]]  # a family, and its patches in each repository
    left_out: int  # repositories beyond the width of the table


def matrix(patches: QuerySet[Patch]) -> Matrix:
    """Families by repositories, the busiest of each first."""
    cells = (
        patches.exclude(family=None).order_by().values_list("family", "repository").annotate(count=Count("*"))
    )
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    reach: Counter[str] = Counter()
    for family, repository, count in cells:
        counts[family][repository] = count
        reach[repository] += 1
    repositories = sorted(reach, key=lambda name: (-reach[name], name.lower()))[:SHOWN_REPOSITORIES]
    families = sorted(counts, key=lambda name: (-len(counts[name]), -counts[name].total(), name))
    rows = [(family, [counts[family][name] for name in repositories]) for family in families]
    return Matrix(repositories, rows, len(reach) - len(repositories))
