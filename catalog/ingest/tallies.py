"""The counts that lists sort and show, kept on the rows so that no page has to count."""

from collections import Counter, defaultdict

from django.db.models import Count

from catalog.ingest import bulk
from catalog.ingest.report import UNCHANGED
from catalog.ingest.write import Write, by
from catalog.models import Patch, Repository, Target
from catalog.models.patches import IN_FORCE, VISIBLE


def tally_repositories(write: Write) -> None:
    counts = {
        "patch_count": Count("id"),
        "file_count": Count("file", distinct=True),
        "target_count": Count("target", distinct=True),
        "family_count": Count("family", distinct=True),
    }
    records = {name: {"name": name, **dict.fromkeys(counts, 0)} for name in write.stale.repositories}
    patches = Patch.objects.in_force().filter(repository__among=records).order_by()
    for found in patches.values("repository").annotate(**counts):
        records[found["repository"]].update(found)
    bulk.update(Repository, list(records.values()))


def tally_targets(write: Write) -> None:
    """A target that no patch writes to any longer is deleted."""
    visible: Counter[str] = Counter()
    in_force: dict[str, Counter[str]] = defaultdict(Counter)
    patches = Patch.objects.filter(target__among=write.stale.targets).order_by()
    counts = {"visible": Count("id", filter=VISIBLE), "in_force": Count("id", filter=IN_FORCE)}
    for name, repository, shown, counted in patches.values_list("target", "repository").annotate(**counts):
        visible[name] += shown
        if counted:
            in_force[name][repository] = counted
    Target.objects.filter(name__among=write.stale.targets - visible.keys()).delete()
    records = [
        {
            "name": name,
            "repositories": sorted(in_force[name], key=str.lower),
            "project_count": len(in_force[name]),
            "patch_count": in_force[name].total(),
            "row_count": shown,
        }
        for name, shown in visible.items()
    ]
    bulk.update(Target, records)


def recheck_upstream(write: Write) -> None:
    """Copy each target's standing from a new symbol index onto the target and its patches."""
    stored = by("name", Target.objects.values("name", "upstream", "upstream_since"))
    wanted = {name: write.standing(name) for name in stored}
    for name, outcome in write.sync(Target, wanted, stored).items():
        if outcome != UNCHANGED:
            Patch.objects.filter(target=name).update(**wanted[name])
