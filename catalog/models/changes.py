"""What happened, for those who follow along."""

from django.db import models

from catalog.domain.vocabulary import ChangeKind
from catalog.models.evidence import Snapshot
from catalog.models.fields import NameField, one_of, word_field
from catalog.models.patches import Patch


class Change(models.Model):
    """A patch came into force or left it, as one snapshot showed."""

    patch = models.ForeignKey(Patch, models.CASCADE, related_name="changes")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="changes")
    what = word_field(ChangeKind)
    at = models.DateTimeField("when", null=True, blank=True, db_index=True)
    witnessed = models.BooleanField(
        default=False, help_text="This catalog saw it happen, and did not read it from a loaded history."
    )

    class Meta:
        constraints = [one_of("change", "what", ChangeKind)]

    def __str__(self) -> str:
        return f"{self.patch_id} {self.what}"


class IndexedRelease(models.Model):
    """A release in the symbol index, with the time at which it arrived as its library's newest."""

    library = NameField()
    version = NameField()
    arrived_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["library", "version"], name="release_is_unique")]

    def __str__(self) -> str:
        return f"{self.library} {self.version}"
