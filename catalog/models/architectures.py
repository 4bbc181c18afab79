"""Families, their architectures, and the registries that list those."""

from django.db import models
from django.urls import reverse

from catalog.domain.vocabulary import Location
from catalog.models.fields import NameField, one_of, word_field


class Family(models.Model):
    """One model implementation, named by its transformers package or else by its `model_type`."""

    name = NameField(primary_key=True)
    location = word_field(Location, blank=True, help_text="Empty where only a scan or a list has named it.")
    spellings = models.JSONField(default=list, blank=True)
    # Those that transformers does not define. `architectures` has all of them.
    named_architectures = models.JSONField(default=list, blank=True)
    note = models.TextField(blank=True)
    declared = models.JSONField(default=dict, editable=False)  # what lists said, before overrides
    spelling_of = NameField(blank=True, editable=False)  # the family that it was merged into

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "families"
        constraints = [one_of("family", "location", ["", *Location])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("family", args=[self.name])


class Registry(models.Model):
    """A published list of architecture names."""

    name = NameField(primary_key=True)
    title = NameField()
    origin = models.TextField(blank=True, help_text="Where the list came from, and what being on it means.")
    url = NameField("URL", blank=True)
    position = models.PositiveSmallIntegerField(editable=False)

    class Meta:
        ordering = ["position", "name"]
        verbose_name_plural = "registries"

    def __str__(self) -> str:
        return self.title


class Architecture(models.Model):
    """A name as `config.json` gives it. Names that differ only by case are different architectures."""

    name = NameField(primary_key=True)
    key = NameField(db_index=True, editable=False)  # shared by spellings that differ by case or underscores
    family = models.ForeignKey(Family, models.PROTECT, null=True, blank=True, related_name="architectures")
    listed_by = models.ManyToManyField(Registry, blank=True, related_name="architectures")
    note = models.TextField(blank=True)
    no_family = models.TextField("why it has no family", blank=True)
    declared = models.JSONField(default=dict, editable=False)  # what lists said, before overrides

    class_path = NameField(blank=True, help_text="Empty where transformers defines no such class.")
    first_release = NameField(blank=True)
    last_release = NameField(blank=True)

    search_text = models.TextField(default="", editable=False)
    repositories = models.JSONField(default=list, editable=False)
    project_count = models.PositiveIntegerField("projects", default=0, editable=False)
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)
    prominence = models.IntegerField(default=0, editable=False)  # patched and listed names come first

    class Meta:
        ordering = ["key", "name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("architecture", args=[self.name])
