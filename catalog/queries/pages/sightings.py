"""Which of its repository's snapshots have a patch."""

from dataclasses import dataclass
from itertools import groupby

from catalog.domain.summaries import FIRST_SCANNER
from catalog.domain.vocabulary import SnapshotKind
from catalog.formats.document import LABELLED
from catalog.models import Patch, Snapshot
from catalog.models.evidence import PACKED


@dataclass(frozen=True)
class Presence:
    """Where a patch has been sighted."""

    release_runs: list[list[str]]
    """The unbroken runs of scanned releases that have it, the newest run first."""
    unknown_releases: int
    """The releases that were read by an edition of the scanner which has seen it nowhere."""
    other_snapshots: list[Snapshot]
    is_labelled: bool
    """The shipped curation added it."""
    is_only_seen_by_older_scanner: bool
    """A later edition lacks it, and the edition that saw it never saw the project drop it."""


def presence_of(patch: Patch) -> Presence:
    """Return the releases and other snapshots that have a patch.

    Editions of the scanner see different things, so a snapshot that lacks the patch tells nothing unless its
    edition has sighted that patch somewhere.
    """
    retracted = dict(patch.sightings.values_list("snapshot", "retracted"))
    seen = {key for key in retracted if not retracted[key]}
    rows = Snapshot.objects.filter(repository=patch.repository_id)
    snapshots = list(rows.defer(*PACKED, "summary"))
    scans = rows.exclude(kind=SnapshotKind.LIST).values_list("id", "summary__scanner")
    editions = {key: scanner or FIRST_SCANNER for key, scanner in scans}  # the newest scan first

    sighting_editions = {edition for key, edition in editions.items() if key in seen}
    last_sighting_edition = max(sighting_editions, default=FIRST_SCANNER)
    by_later_editions = {key for key, edition in editions.items() if edition > last_sighting_edition}
    newest_comparable = next((key for key, edition in editions.items() if edition in sighting_editions), None)
    is_doubted = bool(by_later_editions) and (
        newest_comparable in seen or not by_later_editions.isdisjoint(retracted)
    )

    releases = [each for each in snapshots if each.is_release]
    unknown = {
        each.id for each in releases if sighting_editions and editions[each.id] not in sighting_editions
    }
    runs = groupby(releases, key=lambda each: each.id in seen)
    others = [each for each in snapshots if each.id in seen and not each.is_release]
    return Presence(
        [[each.ref for each in run][::-1] for has_it, run in runs if has_it],
        len(unknown if is_doubted else unknown - by_later_editions),
        others,
        any(each.kind == SnapshotKind.LIST and each.ref == LABELLED for each in others),
        is_doubted,
    )
