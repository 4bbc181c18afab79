"""The counts that lists sort and show, kept on the rows so that no page has to count."""

from collections import Counter, defaultdict

from django.db.models import Count

from catalog.domain.vocabulary import Role, State
from catalog.ingest import bulk
from catalog.ingest.report import UNCHANGED
from catalog.ingest.write import Write, by
from catalog.models import Patch, Repository, Target


def tally_repositories(write: Write) -> None:
    for name in write.stale_repositories:
        counts = (
            Patch.objects.in_force()
            .filter(repository=name)
            .aggregate(
                patch_count=Count("id"),
                file_count=Count("file", distinct=True),
                target_count=Count("target", distinct=True),
                family_count=Count("family", distinct=True),
            )
        )
        Repository.objects.filter(name=name).update(**counts)


def tally_targets(write: Write) -> None:
    for names in bulk.batches(write.stale_targets):
        used = set()
        visible: Counter[str] = Counter()
        in_force: dict[str, Counter[str]] = defaultdict(Counter)
        rows = Patch.objects.filter(target__in=names).order_by()
        for name, repository, *standing in rows.values_list(
            "target", "repository", "hidden", "role", "state"
        ):
            used.add(name)
            visible[name] += not standing[0]
            if standing == [False, Role.PATCH, State.CURRENT]:
                in_force[name][repository] += 1
        Target.objects.filter(name__in=set(names) - used).delete()
        records = [
            {
                "name": name,
                "repositories": sorted(in_force[name], key=str.lower),
                "project_count": len(in_force[name]),
                "patch_count": in_force[name].total(),
                "row_count": visible[name],
            }
            for name in used
        ]
        bulk.update(Target, records)


def recheck_upstream(write: Write) -> None:
    """Copy each target's standing from a new symbol index onto the target and its patches."""
    stored = by("name", Target.objects.values("name", "upstream", "upstream_since"))
    wanted = {name: write.standing(name) for name in stored}
    for name, outcome in write.sync(Target, wanted, stored).items():
        if outcome != UNCHANGED:
            Patch.objects.filter(target=name).update(**wanted[name])
