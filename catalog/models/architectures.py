from django.db import models
from django.urls import reverse

from catalog.models.fields import NameField


class Family(models.Model):
    """A transformers model package, such as `llama`."""

    name = NameField(primary_key=True)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "families"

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
