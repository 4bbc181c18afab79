"""The snapshots, sightings and patches that a ledger holds."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from catalog.domain.scan import Json, Scan
from catalog.domain.summaries import scanner_of
from catalog.domain.vocabulary import RELEASE_KINDS, SnapshotKind
from catalog.formats.document import LISTED_AT
from catalog.formats.values import timestamp

SnapshotKey = tuple[str, str]  # kind and ref


def key_of(scan: Scan) -> SnapshotKey:
    """Return the kind and ref of a scan's snapshot."""
    kind = scan.source.kind.value
    return kind, (scan.source.version if kind in RELEASE_KINDS else None) or scan.source.ref or "local"


@dataclass(eq=False)
class LedgerSnapshot:
    """One list, commit or wheel. `position` is its place among the repository's, the newest being 0."""

    kind: str
    ref: str
    scanned_at: datetime | None = None
    summary: Json = field(default_factory=dict)
    imports: list[Json] | None = None  # None: as stored, and not read
    position: int = 0
    routines: list[Json] = field(default_factory=list)  # they count only where `imports` is given

    @cached_property
    def key(self) -> SnapshotKey:
        return self.kind, self.ref

    @cached_property
    def is_list(self) -> bool:
        return self.kind == SnapshotKind.LIST

    @cached_property
    def is_release(self) -> bool:
        return self.kind in RELEASE_KINDS

    @property
    def source(self) -> Json:
        return dict(self.summary.get("source", ()))

    @property
    def scanner(self) -> int:
        return scanner_of(self.summary)

    @property
    def packages(self) -> frozenset[str]:
        return frozenset(self.source.get("packages") or ())

    @property
    def skipped(self) -> frozenset[str]:
        return frozenset(file["path"] for file in self.summary.get("skipped") or ())

    def could_hold(self, package_path: str, path: str) -> bool:
        """Whether this snapshot would show a file's patches, if the project had that file."""
        if self.kind in (SnapshotKind.LIST, SnapshotKind.FILE):
            return False
        for skipped in self.skipped:
            if skipped in (path, package_path) or skipped.endswith("/" + package_path):
                return False
            if path.startswith(skipped.rstrip("/") + "/"):  # a whole folder
                return False
        top = package_path.partition("/")[0].removesuffix(".py")
        return not self.is_release or top in self.packages


@dataclass(slots=True)
class LedgerSighting:
    """A patch as one snapshot saw it."""

    path: str
    line: int | None
    facts: Json
    retracted: bool = False  # a later scan of the same source lacked it, or a curator took the row back

    @property
    def listed_at(self) -> datetime | None:
        """When a curator added this row, or took it back."""
        return timestamp(self.facts[LISTED_AT]) if LISTED_AT in self.facts else None


@dataclass(slots=True, eq=False)
class LedgerPatch:
    """An id and its sightings. The patch's file is that of the newest one."""

    id: str
    package_path: str
    sightings: dict[LedgerSnapshot, LedgerSighting] = field(default_factory=dict)

    @property
    def listing(self) -> tuple[LedgerSnapshot, LedgerSighting] | None:
        """The list that has this patch and its row there, if there is one."""
        for pair in self.sightings.items():
            if pair[0].is_list:
                return pair
        return None

    @property
    def is_withdrawn(self) -> bool:
        """Whether only a row told of it, and that was taken back."""
        return all(snapshot.is_list and sighting.retracted for snapshot, sighting in self.sightings.items())

    @property
    def scans(self) -> list[tuple[LedgerSnapshot, LedgerSighting]]:
        """The scans that saw it and their sightings: newest first, with the retracted ones last."""
        found = [pair for pair in self.sightings.items() if not pair[0].is_list]
        return sorted(found, key=lambda pair: (pair[1].retracted, pair[0].position))
