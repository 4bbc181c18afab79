"""What a repository's snapshots say: when it was read, and what each release added and dropped."""

from collections import defaultdict
from dataclasses import dataclass

from catalog.domain.vocabulary import RELEASE_KINDS, Role, SnapshotKind
from catalog.models import Sighting, Snapshot
from catalog.queries.reading import per_revision
from catalog.upstream.families import TRANSFORMERS


@dataclass(frozen=True)
class Release:
    snapshot: Snapshot
    previous: str | None
    patch_count: int
    added: frozenset[str]
    dropped: frozenset[str]

    @property
    def declared_range(self) -> str | None:
        return declared_range(self.snapshot)


def scans_of(repository: str) -> list[Snapshot]:
    """Newest first."""
    return list(
        Snapshot.objects.filter(repository=repository).exclude(kind=SnapshotKind.LIST).defer("packed_imports")
    )


def declared_range(snapshot: Snapshot) -> str | None:
    """The releases of transformers that it asks for: "" for any, None if it does not ask."""
    found: str | None = snapshot.summary["source"].get("requires", {}).get(TRANSFORMERS)
    return found


@per_revision
def release_history(repository: str) -> list[Release]:
    """Newest first. The oldest scanned release has nothing to be compared with."""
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
        now, before = frozenset(seen[release.id]), frozenset(seen[(previous or release).id])
        history.append(
            Release(release, previous.ref if previous else None, len(now), now - before, before - now)
        )
    return history
