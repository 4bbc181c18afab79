"""A set of patches, broken down by project, component and target."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, Min, QuerySet

from catalog.domain.vocabulary import Component
from catalog.models import Patch

SHOWN_TARGETS = 25
SHOWN_PROJECTS = 100


@dataclass(frozen=True)
class Writer:
    """A project that writes to one target, with the first of its patches there."""

    repository: str
    patch_id: str
    count: int


@dataclass(frozen=True)
class TargetUse:
    """A target with the projects that patch it. Unresolved targets are one, whose name is None."""

    name: str | None
    upstream: str
    upstream_since: str
    writers: list[Writer]


@dataclass(frozen=True)
class ComponentUse:
    """A component with its most widely patched targets."""

    name: str
    patch_count: int
    target_count: int
    targets: list[TargetUse]


@dataclass(frozen=True)
class ProjectUse:
    """A project with its number of patches in each component."""

    name: str
    total: int
    counts: list[tuple[str, int]]  # for each component that any project patches


@dataclass(frozen=True)
class Breakdown:
    total: int
    project_count: int
    projects: list[ProjectUse]
    components: list[ComponentUse]


def break_down(patches: QuerySet[Patch]) -> Breakdown:
    """Return some patches' counts by project and component, and their targets by component."""
    columns = ("component", "target", "upstream", "upstream_since", "repository")
    rows = patches.order_by().values_list(*columns).annotate(first=Min("id"), count=Count("*"))
    writers: dict[str, dict[tuple[str | None, str, str], list[Writer]]] = defaultdict(
        lambda: defaultdict(list)
    )
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for component, target, upstream, since, repository, first, count in rows:
        writers[component][target, upstream, since].append(Writer(repository, first, count))
        counts[repository][component] += count
    components = [_component(name.value, writers[name]) for name in Component if name in writers]
    ranked = sorted(counts, key=lambda name: (-counts[name].total(), name.lower()))
    projects = [
        ProjectUse(name, counts[name].total(), [(each.name, counts[name][each.name]) for each in components])
        for name in ranked[:SHOWN_PROJECTS]
    ]
    return Breakdown(sum(each.patch_count for each in components), len(ranked), projects, components)


def _component(name: str, writers: dict[tuple[str | None, str, str], list[Writer]]) -> ComponentUse:
    ranked = sorted(writers, key=lambda key: (key[0] is None, -len(writers[key]), key[0] or ""))
    targets = [
        TargetUse(*key, sorted(writers[key], key=lambda each: each.repository.lower()))
        for key in ranked[:SHOWN_TARGETS]
    ]
    return ComponentUse(
        name, sum(each.count for found in writers.values() for each in found), len(writers), targets
    )


def count_by(patches: QuerySet[Patch], column: str) -> list[tuple[str | None, int]]:
    """Return each value of a column with its number of patches, the commonest first."""
    rows = patches.order_by().values_list(column).annotate(count=Count("*"))
    return sorted(((value or None, count) for value, count in rows), key=lambda row: (-row[1], row[0] or ""))
