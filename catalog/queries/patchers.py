"""The projects that patch a model, each with a line of source that shows it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, F, QuerySet, Value, When, Window
from django.db.models.functions import Length, RowNumber

from catalog.domain.grouping import grouped
from catalog.domain.vocabulary import SERVING_ENGINES
from catalog.models import Patch
from catalog.queries.implementations import implementation_of


@dataclass(frozen=True)
class Patcher:
    repository: str
    patch_count: int
    examples: list[tuple[Patch, str | None]]
    """One patch with its implementation, and one more for each serving engine that it patches."""


def patchers(patches: QuerySet[Patch]) -> list[Patcher]:
    """Return the projects that have these patches, the busiest first."""
    engine = Case(When(library__in=SERVING_ENGINES, then=F("library")), default=Value(""))
    # The best example has a line that a link can open, and is written for the fewest models.
    best_first: list[Any] = [
        _last(line=None),
        _last(commit=""),
        Length("families"),
        _last(target=None),
        "place_key",
        "id",
    ]
    ranked = patches.order_by().annotate(
        rank=Window(RowNumber(), partition_by=[F("repository"), engine], order_by=best_first),
        total=Window(Count("id"), partition_by=[F("repository")]),
    )
    totals = dict(ranked.filter(rank=1).values_list("id", "total"))
    examples = Patch.objects.filter(id__among=totals).defer("details", "search_text")
    found = [
        Patcher(name, totals[own[0].id], [(each, implementation_of(each)) for each in own])
        for name, own in grouped(examples, lambda each: each.repository_id).items()
    ]
    return sorted(found, key=lambda each: (-each.patch_count, each.repository.lower()))


def _last(**condition: object) -> Case:
    """Return a key that sorts the rows which meet a condition after the others."""
    return Case(When(**condition, then=1), default=0)
