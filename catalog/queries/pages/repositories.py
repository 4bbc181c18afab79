"""What a repository's snapshots say: when it was read, and what each release added and dropped."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from catalog.domain.vocabulary import RELEASE_KINDS, Role, SnapshotKind
from catalog.models import Repository, Sighting, Snapshot
from catalog.models.evidence import PACKED
from catalog.queries.revisions import per_revision
from catalog.upstream.families import TRANSFORMERS


@dataclass(frozen=True)
class ScannedRelease:
    """A project's release, with the ids of the patches that it added and dropped."""

    snapshot: Snapshot
    previous: str | None
    patch_count: int
    added: frozenset[str]
    dropped: frozenset[str]
    is_comparable: bool = True
    """False where another edition of the scanner read the release before it."""

    @property
    def declared_range(self) -> str | None:
        return declared_range(self.snapshot)


def scans_of(repository: str) -> list[Snapshot]:
    """Return a repository's snapshots that are not lists, the newest first."""
    return list(Snapshot.objects.filter(repository=repository).exclude(kind=SnapshotKind.LIST).defer(*PACKED))


def declared_range(snapshot: Snapshot) -> str | None:
    """Return the releases of transformers that a snapshot asks for: "" for any, None if it does not ask."""
    found: str | None = snapshot.summary["source"].get("requires", {}).get(TRANSFORMERS)
    return found


@per_revision
def release_history(repository: str) -> list[ScannedRelease]:
    """Return a repository's scanned releases, the newest first, each compared with the one before it."""
    sightings = Sighting.objects.filter(
        snapshot__repository=repository,
        snapshot__kind__in=RELEASE_KINDS,
        retracted=False,
        patch__hidden=False,
        patch__role=Role.PATCH,
    )
    seen: dict[int, set[str]] = defaultdict(set)
    for snapshot_id, patch_id in sightings.values_list("snapshot", "patch"):
        seen[snapshot_id].add(patch_id)
    releases = [snapshot for snapshot in scans_of(repository) if snapshot.kind in RELEASE_KINDS]
    history = []
    for release, previous in zip(releases, [*releases[1:], None], strict=False):
        is_comparable = previous is None or previous.scanner == release.scanner
        now = frozenset(seen[release.id])
        before = frozenset(seen[previous.id]) if previous and is_comparable else now
        earlier = previous.ref if previous else None
        history.append(ScannedRelease(release, earlier, len(now), now - before, before - now, is_comparable))
    return history


@per_revision
def shared_project_names() -> set[str]:
    """Return the names, in lower case, that repositories of different owners have."""
    names = Counter(key.partition("/")[2] for key in Repository.objects.values_list("key", flat=True))
    return {name for name, count in names.items() if count > 1}
