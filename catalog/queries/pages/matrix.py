"""The table of families by repositories."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from catalog.queries.filters.base import NONE
from catalog.queries.search.selection import Selection

SHOWN_REPOSITORIES = 100


@dataclass(frozen=True)
class Matrix:
    """Counts of patches, with a row for each family or model and a column for each repository."""

    repositories: list[str]
    rows: list[tuple[str, list[int]]]  # a family, and its patches in each repository
    left_out: int  # repositories beyond the width of the table
    by: str = "family"  # the filter whose values the rows are: `model` or `architecture`, where one is set
    patch_count: int = 0  # a patch counts once here, though it is in the row of each of its families


def matrix(selection: Selection) -> Matrix:
    """Return the matrix of some patches, the busiest rows and columns first.

    The rows are families, unless the selection asks for models.
    """
    chosen, columns = selection.patches(), selection.columns
    by = next(iter(selection.models), "family")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    if selection.models:
        for name, patches in selection.models[by].items():
            if patches & chosen:
                counts[name] = columns.count_by("repository", patches & chosen)
    else:
        chosen &= ~columns.having["family"].get(NONE, 0)
        for (family, repository), count in columns.count_by_family_and_repository(chosen).items():
            # The patches of one family have others too, which were not asked for.
            if not selection.families or family in selection.families:
                counts[family][repository] = count
    reach = Counter(repository for found in counts.values() for repository in found)
    repositories = sorted(reach, key=lambda name: (-reach[name], name.lower()))[:SHOWN_REPOSITORIES]
    names = sorted(counts, key=lambda name: (-len(counts[name]), -counts[name].total(), name))
    rows = [(name, [counts[name].get(repository, 0) for repository in repositories]) for name in names]
    return Matrix(repositories, rows, len(reach) - len(repositories), by, chosen.bit_count())
