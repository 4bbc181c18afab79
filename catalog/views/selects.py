"""The drop-down filters of the smaller lists."""

from collections.abc import Iterable

from catalog.domain.vocabulary import Component, Upstream
from catalog.models import Registry, Repository, Target
from catalog.queries.reading import per_revision
from catalog.views.listing import Select


def _plain(name: str, label: str, values: Iterable[str]) -> Select:
    return Select(name, label, [(str(value), str(value)) for value in values])


COMPONENT = _plain("component", "Component", Component)
UPSTREAM = Select(
    "upstream",
    "Upstream",
    [(each.value, "target exists" if each == Upstream.PRESENT else each.value) for each in Upstream],
)
GROUP = Select("group", "Rows", [("families", "grouped across families")], unset="one for each target")
PATCHED = Select("patched", "Patched", [("true", "patched"), ("false", "not patched")])


def repository() -> Select:
    return _plain("repository", "Repository", Repository.objects.values_list("name", flat=True))


def listed_by() -> Select:
    return Select(
        "listed_by", "Listed by", [*Registry.objects.values_list("name", "title"), ("none", "no registry")]
    )


@per_revision
def library() -> Select:
    targets = Target.objects.filter(row_count__gt=0).order_by("library")
    return _plain("library", "Library", targets.values_list("library", flat=True).distinct())
