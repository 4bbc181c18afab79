"""Which of a repository's snapshots is the newer."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from packaging.version import InvalidVersion, Version

from catalog.domain.errors import InputError
from catalog.formats.values import timestamp
from catalog.ingest.ledger.records import LedgerSnapshot

_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_FIRST_REAL_YEAR = 2021  # reproducible builds stamp every file with 1980 or 2020


def newest_first(snapshots: Iterable[LedgerSnapshot]) -> list[LedgerSnapshot]:
    """Return releases by version and commits by date, interleaved; then the lists, which have no age."""
    everything = sorted(snapshots, key=lambda snapshot: snapshot.key)
    releases = [snapshot for snapshot in everything if snapshot.is_release]
    releases.sort(key=lambda release: (_version(release) or Version("0"), release.kind))
    trees = [snapshot for snapshot in everything if not snapshot.is_release and not snapshot.is_list]
    trees.sort(key=lambda tree: (built(tree) or _scanned_at(tree), _scanned_at(tree)))
    ordered = []
    while releases and trees:
        ordered.append((releases if _is_newer(releases[-1], trees[-1]) else trees).pop())
    return [
        *ordered,
        *reversed(releases or trees),
        *(snapshot for snapshot in everything if snapshot.is_list),
    ]


def _is_newer(release: LedgerSnapshot, tree: LedgerSnapshot) -> bool:
    """Whether a release is newer than a commit or folder: by date, else version, else time of the scan."""
    if released_at := built(release):
        return released_at > (built(tree) or _scanned_at(tree))
    released, declared = _version(release), _version(tree)
    if released and declared:
        return released > declared
    return _scanned_at(release) > _scanned_at(tree)


def _version(snapshot: LedgerSnapshot) -> Version | None:
    with suppress(InvalidVersion):
        return Version(snapshot.source.get("version") or "")
    return None


def built(snapshot: LedgerSnapshot) -> datetime | None:
    """Return the date of a snapshot's commit or wheel, or None if it has no believable one."""
    with suppress(InputError):
        date = timestamp(snapshot.source.get("date"))
        return date if date.year >= _FIRST_REAL_YEAR or not snapshot.is_release else None
    return None


def _scanned_at(snapshot: LedgerSnapshot) -> datetime:
    return snapshot.scanned_at or _LONG_AGO
