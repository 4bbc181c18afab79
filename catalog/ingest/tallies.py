"""The counts that lists sort and show, kept on the rows so that no page has to count."""

from collections import Counter, defaultdict

from django.db.models import Count

from catalog.domain.scan import Json
from catalog.domain.vocabulary import SnapshotKind
from catalog.ingest import bulk
from catalog.ingest.report import UNCHANGED
from catalog.ingest.write import Write, index_by
from catalog.models import Feature, Patch, Repository, Snapshot, Target
from catalog.models.patches import IN_FORCE, VISIBLE


def tally_repositories(write: Write) -> None:
    """Store each stale repository's counts, and whether it has been scanned."""
    counts = {
        "patch_count": Count("id"),
        "file_count": Count("file", distinct=True),
        "target_count": Count("target", distinct=True),
    }
    zeros = {**dict.fromkeys(counts, 0), "family_count": 0, "scanned": False}
    records: dict[str, Json] = {name: {"name": name, **zeros} for name in write.stale.repositories}
    patches = Patch.objects.in_force().filter(repository__among=records).order_by()
    # Apart from the other counts, since the join repeats a patch for each of its families.
    families = patches.values("repository").annotate(family_count=Count("family_links", distinct=True))
    for found in [*patches.values("repository").annotate(**counts), *families]:
        records[found["repository"]].update(found)
    scans = Snapshot.objects.filter(repository__among=records).exclude(kind=SnapshotKind.LIST).order_by()
    for name in scans.values_list("repository", flat=True).distinct():
        records[name]["scanned"] = True
    bulk.update(Repository, list(records.values()))


def tally_targets(write: Write) -> None:
    """Store each stale target's counts. One that no patch writes to any longer is deleted."""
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


def tally_features(write: Write) -> None:
    """Store each stale feature's number of patches in force, and their families."""
    patches = Patch.objects.in_force().filter(feature__among=write.stale.features).order_by()
    counts = dict(patches.values_list("feature").annotate(Count("id")))
    families = defaultdict(list)
    for key, family in patches.exclude(family=None).values_list("feature", "family_links").distinct():
        families[key].append(family)
    records = [
        {
            "id": key,
            "patch_count": counts.get(key, 0),
            "families": sorted(families[key]),
            "family_count": len(families[key]),
        }
        for key in write.stale.features
    ]
    bulk.update(Feature, records)


def recheck_upstream(write: Write) -> None:
    """Copy each target's status from a new symbol index onto the target and its patches."""
    stored = index_by("name", Target.objects.values("name", "upstream", "upstream_since"))
    wanted = {name: write.upstream_status(name) for name in stored}
    for name, outcome in write.sync(Target, wanted, stored).items():
        if outcome != UNCHANGED:
            Patch.objects.filter(target=name).update(**wanted[name])
