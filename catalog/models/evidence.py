"""What lists and scans saw."""

import json
import zlib
from typing import Any

from django.db import models

from catalog.domain.summaries import scanner_of
from catalog.domain.vocabulary import RELEASE_KINDS, SnapshotKind
from catalog.models.fields import JSONTextField, NameField, one_of, word_field
from catalog.models.patches import Patch
from catalog.models.repositories import Repository

# The large columns, which lists of snapshots leave unread.
PACKED = ("packed_imports", "packed_routines")


class Snapshot(models.Model):
    """One reading of a repository: an imported list, a commit or a wheel."""

    repository = models.ForeignKey(Repository, models.PROTECT, related_name="snapshots", db_index=False)
    kind = word_field(SnapshotKind)
    ref = NameField(help_text="The commit, the release, or the list's origin.")
    scanned_at = models.DateTimeField(null=True, blank=True)
    summary = models.JSONField(default=dict)  # the scan's `source`, `skipped`, `unread` and `scanner`
    packed_imports = models.BinaryField(default=b"")  # compressed JSON: only the audit reads it
    packed_routines = models.BinaryField(default=b"")  # the same
    position = models.PositiveIntegerField(default=0, editable=False)  # 0 is the repository's newest
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)

    class Meta:
        ordering = ["repository_id", "position"]
        constraints = [
            one_of("snapshot", "kind", SnapshotKind),
            models.UniqueConstraint(fields=["repository", "kind", "ref"], name="snapshot_is_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.repository_id} {self.label}"

    @property
    def label(self) -> str:
        return self.ref[:10] if self.kind == SnapshotKind.COMMIT else self.ref

    @property
    def is_release(self) -> bool:
        return self.kind in RELEASE_KINDS

    @property
    def scanner(self) -> int:
        return scanner_of(self.summary)

    @property
    def imports(self) -> list[dict[str, Any]]:
        return _unpacked(self.packed_imports)

    @property
    def routines(self) -> list[dict[str, Any]]:
        return _unpacked(self.packed_routines)


def _unpacked(packed: bytes | memoryview) -> list[dict[str, Any]]:
    return list(json.loads(zlib.decompress(packed))) if packed else []


class Sighting(models.Model):
    """A patch as one snapshot saw it."""

    patch = models.ForeignKey(Patch, models.PROTECT, related_name="sightings", db_index=False)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="sightings")
    path = NameField()
    line = models.PositiveIntegerField(null=True, blank=True)
    facts = JSONTextField()
    retracted = models.BooleanField(default=False, help_text="A later reading of this snapshot lacked it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patch", "snapshot"], name="sighting_is_unique")]

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path
