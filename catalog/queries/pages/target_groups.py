"""The same part of many models as one row: `*Attention.forward`, where `*` is a family's name."""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from catalog.domain.grouping import grouped
from catalog.domain.search import fold
from catalog.models import Family, Patch, PatchQuerySet, Target
from catalog.queries.revisions import per_revision
from catalog.upstream.families import TRANSFORMERS

_MODULE_DEPTH = 4  # transformers.models.llama.modeling_llama


@dataclass(frozen=True)
class TargetGroup:
    """The targets that are the same part of different families."""

    pattern: str
    targets: frozenset[str]
    repositories: list[str]
    family_count: int
    patch_count: int

    @property
    def patches(self) -> PatchQuerySet:
        return Patch.objects.in_force().filter(target__among=self.targets)


def pattern_of(target: str, family: str, folded_families: Container[str] = ()) -> str:
    """Return a target without its module and its family's name.

    A class may be named after another of `folded_families`, as `Qwen2MLP` is in `qwen2_5_vl`.
    """
    path, bracket, key = target.partition("[")
    parts = path.split(".")
    depth = _MODULE_DEPTH + ("deprecated" in parts)
    name = ".".join(parts[depth:] or parts[-1:]) + bracket + key
    owner = name.partition(".")[0].partition("[")[0]
    # Where a word of a class's name starts. A constant has none.
    starts = [at for at in range(1, len(owner)) if owner[at].isupper() and not owner.isupper()]
    own = [at for at in starts if fold(owner[:at]) == fold(family)]
    borrowed = [at for at in starts if fold(owner[:at]) in folded_families]
    return f"*{name[max(own or borrowed) :]}" if own or borrowed else f"*.{name}"


@per_revision
def target_groups() -> dict[str, TargetGroup]:
    """Return the groups of transformers' patched model code, those that most projects patch first."""
    families = set(map(fold, Family.objects.values_list("name", flat=True)))
    targets = Target.objects.filter(library=TRANSFORMERS, family__isnull=False, patch_count__gt=0)
    by_pattern = grouped(targets, lambda each: pattern_of(each.name, each.family_id or "", families))
    groups = [
        TargetGroup(
            pattern,
            frozenset(each.name for each in members),
            sorted({name for each in members for name in each.repositories}),
            len({each.family_id for each in members}),
            sum(each.patch_count for each in members),
        )
        for pattern, members in by_pattern.items()
    ]
    groups.sort(key=lambda each: (-len(each.repositories), -each.patch_count, each.pattern))
    return {each.pattern: each for each in groups}


def groups_holding(targets: Iterable[str], order: str = "") -> list[TargetGroup]:
    """Return the whole groups that hold any of these targets, in an order of the list of targets."""
    wanted = set(targets)
    groups = [each for each in target_groups().values() if not each.targets.isdisjoint(wanted)]
    if order.endswith("name"):
        groups.sort(key=lambda each: each.pattern)
    elif order.endswith("patches"):
        groups.sort(key=lambda each: -each.patch_count)
    return groups[::-1] if order.startswith("-") else groups
