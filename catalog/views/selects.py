"""The drop-down filters of the smaller lists."""

from collections.abc import Iterable
from dataclasses import replace

from catalog.domain.labels import label_of
from catalog.domain.vocabulary import Component, Hardware, Purpose, Trigger, Upstream
from catalog.models import Registry, Repository, Target
from catalog.queries.filters.base import NONE
from catalog.queries.revisions import per_revision
from catalog.views.listing import Select


def _of_values(name: str, label: str, values: Iterable[str]) -> Select:
    return Select(name, label, [(str(value), label_of(name, value)) for value in values])


COMPONENT = _of_values("component", "Component", Component)
UPSTREAM = _of_values("upstream", "Upstream", Upstream)
PURPOSE = _of_values("purpose", "Purpose", [*Purpose, NONE])
HARDWARE = replace(_of_values("hardware", "Hardware", [NONE, *Hardware]), unset="all")
TRIGGER = _of_values("trigger", "Trigger", [*Trigger, NONE])
GROUP = Select("group", "Rows", [("families", "grouped across families")], unset="one for each target")
PATCHED = Select("patched", "Patched", [("true", "patched"), ("false", "not patched")])


def repository() -> Select:
    return _of_values("repository", "Repository", Repository.objects.values_list("name", flat=True))


def listed_by() -> Select:
    return Select(
        "listed_by", "Listed by", [*Registry.objects.values_list("name", "title"), ("none", "no registry")]
    )


@per_revision
def library() -> Select:
    targets = Target.objects.filter(row_count__gt=0).order_by("library")
    return _of_values("library", "Library", targets.values_list("library", flat=True).distinct())
