"""The state of the catalog as a whole."""

from django.db import models

from catalog.models.fields import NameField


class CatalogState(models.Model):
    """The one row that every write locks, and whose revision every write replaces."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    revision = NameField(default="empty")
    # Replaced when patches come, go or move. In between, a process rereads only the amended ones.
    layout = NameField(default="empty")
    amended = models.JSONField(default=list)  # ids of the patches that have changed under this layout
    applied_index = NameField(blank=True)  # fingerprint of the index that targets were last checked against
    shipped = NameField(blank=True)  # fingerprint of the shipped files last merged; empty if none ever were
    shared_index = NameField(blank=True)  # fingerprint of `packed_index`
    packed_index = models.BinaryField(default=b"")  # for machines that share this database

    class Meta:
        # Every request reads these. In the row, SQLite would have to walk past `packed_index` for the last.
        indexes = [models.Index(fields=["revision", "layout", "shared_index", "shipped"], name="state_stamp")]
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="state_has_one_row")]

    def __str__(self) -> str:
        return self.revision
