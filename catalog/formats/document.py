"""What a loaded file holds, whatever its format."""

from dataclasses import dataclass, field
from datetime import datetime

from catalog.domain.errors import InputError
from catalog.domain.scan import Json

FORMAT = 1
IMPORTED = "imported"
CURATOR = "curator"  # the origin of the rows that curators add
LABELLED = "model-labelled curation"  # the origin of the rows that the shipped curation adds
LISTED_AT = "listed_at"  # among a row's facts, when a curator added it or took it back


@dataclass(slots=True)
class Row:
    """A patch as a list gives it: a statement, fields of its own, or both."""

    repository: str
    path: str
    given: Json
    id: str | None = None
    listed_at: datetime | None = None
    emptied: tuple[str, ...] = ()  # the fields that a row with an id leaves empty

    @property
    def is_bare(self) -> bool:
        """Whether it gives nothing but a statement."""
        return len(self.given) == 1 and "statement" in self.given


@dataclass(slots=True)
class SnapshotRecord:
    """A snapshot as a fixture or a backup gives it."""

    repository: str
    kind: str
    ref: str
    scanned_at: datetime | None = None
    summary: Json = field(default_factory=dict)
    imports: list[Json] = field(default_factory=list)
    routines: list[Json] = field(default_factory=list)


@dataclass(slots=True)
class SightingRecord:
    """A sighting as a fixture or a backup gives it. `repository`, `kind` and `ref` name its snapshot."""

    patch: str
    repository: str
    kind: str
    ref: str
    path: str
    facts: Json
    line: int | None = None
    retracted: bool = False


@dataclass(slots=True)
class Document:
    """The checked records of one loaded file. `name` is the file's, and `remarks` are for its user."""

    name: str
    origin: str = IMPORTED
    only_adds: bool = False
    repositories: list[Json] = field(default_factory=list)
    registries: list[Json] = field(default_factory=list)
    families: list[Json] = field(default_factory=list)
    architectures: list[Json] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    snapshots: list[SnapshotRecord] = field(default_factory=list)
    sightings: list[SightingRecord] = field(default_factory=list)
    curation: list[Json] = field(default_factory=list)
    edits: list[Json] = field(default_factory=list)
    changes: list[Json] | None = None  # a backup has them; elsewhere they follow from the scans
    remarks: list[str] = field(default_factory=list)
    features: list[Json] = field(default_factory=list)
    withdrawals: list[Json] = field(default_factory=list)
    identities: list[Json] = field(default_factory=list)

    def error(self, place: str, cause: str) -> InputError:
        """Return the error for a fault at one place in the file."""
        return InputError(f"{self.name}, {place}: {cause}.")
