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

    The field `declared` stands for what lists said of the object, and null there for its absence.
    """

    edit = models.ForeignKey(Edit, models.CASCADE, related_name="steps")
    subject = word_field(Subject)
    key = NameField()
    field = NameField()
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["subject", "key"], name="step_by_object")]

    def __str__(self) -> str:
        return f"{self.field} of {self.subject} {self.key}"
