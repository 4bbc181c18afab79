"""What curators decided."""

from django.db import models

from catalog.domain.vocabulary import Origin, Subject
from catalog.models.fields import NameField, one_of, word_field

# The field that says of each subject that a curator has checked its text.
CHECK_MARKS = {Subject.FEATURE: "verified", Subject.REPOSITORY: "description_verified"}
# Such a mark counts for nothing once the text has changed, until a curator confirms it.
LAPSED = models.Q(subject__in=[*CHECK_MARKS], field__in=[*CHECK_MARKS.values()], disputed=True)


class Override(models.Model):
    """A curator's value for one field of one object. It waits if that object isn't loaded yet."""

    subject = word_field(Subject)
    key = NameField(help_text="The patch's id, or the object's name.")
    field = NameField()
    value = models.JSONField(null=True, blank=True)
    reason = models.TextField(blank=True)
    origin = word_field(Origin)
    author = NameField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    revised_at = models.DateTimeField(
        null=True, blank=True, help_text="When an undo put it back, or its reason was reworded."
    )
    disputed = models.BooleanField(default=False, help_text="A scan has since derived yet another value.")

    class Meta:
        ordering = ["subject", "key", "field", "origin"]
        constraints = [
            one_of("override", "subject", Subject),
            one_of("override", "origin", Origin),
            models.UniqueConstraint(fields=["subject", "key", "field", "origin"], name="override_is_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.field} of {self.subject} {self.key}"


class Withdrawal(models.Model):
    """The last time that a local override or an added row was taken back. It beats any older decision."""

    subject = word_field(Subject)
    key = NameField(help_text="The patch's id, or the object's name.")
    field = NameField()
    reason = models.TextField(blank=True)
    author = NameField(blank=True)
    decided_at = models.DateTimeField()

    class Meta:
        ordering = ["subject", "key", "field"]
        constraints = [
            one_of("withdrawal", "subject", Subject),
            models.UniqueConstraint(fields=["key", "subject", "field"], name="withdrawal_is_unique"),
        ]

    def __str__(self) -> str:
        return f"{self.field} of {self.subject} {self.key}"


class AwaitedPatch(models.Model):
    """A patch that loaded decisions are about, and that no list or scan has brought yet."""

    id = NameField(primary_key=True, max_length=40)
    repository = NameField()
    code = models.JSONField(default=dict, help_text="Its paths and its write, by which a scan is to tell it.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "awaited patches"

    def __str__(self) -> str:
        return f"{self.code.get('written') or self.id} in {self.repository}"


class Edit(models.Model):
    """One save or bulk action in the admin, with what is needed to undo it."""

    author = NameField()
    made_at = models.DateTimeField()
    summary = models.TextField()
    undone_by = models.OneToOneField("self", models.PROTECT, null=True, blank=True, related_name="undoes")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary


class EditStep(models.Model):
    """One field of one object in an edit. `before` and `after` are the local override, or null.

    Three fields stand for something else: `declared` for what lists said of the object, or null for its
    absence; `listed` for a patch's row in a list; and `scans` for some of a project's scans.
    """

    edit = models.ForeignKey(Edit, models.CASCADE, related_name="steps")
    subject = word_field(Subject)
    key = NameField()
    field = NameField()
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)
    loaded = models.BooleanField(
        default=False, help_text="Another catalog decided it, and so is not told if it is undone here."
    )

    class Meta:
        indexes = [models.Index(fields=["subject", "key"], name="step_by_object")]

    def __str__(self) -> str:
        return f"{self.field} of {self.subject} {self.key}"
