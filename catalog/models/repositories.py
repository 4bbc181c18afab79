"""The projects that patch, and their source files."""

from django.db import models
from django.urls import reverse

from catalog.domain.links import LinkKind, link_kind
from catalog.models.fields import JSONTextField, NameField


class Repository(models.Model):
    """A project that patches, named `owner/name`."""

    name = NameField(primary_key=True)
    key = NameField(unique=True, editable=False)  # the name in lower case, as GitHub compares it
    url = NameField("URL", blank=True)
    distribution = NameField(blank=True, help_text="The name that pip installs it by, if it has wheels.")
    import_packages = models.JSONField(default=list, blank=True)
    license = NameField(blank=True)
    note = models.TextField(blank=True)
    description = models.TextField(blank=True)
    description_verified = models.BooleanField(default=False)
    tags = JSONTextField(default=dict, editable=False)  # of its releases, for links to the source
    declared = models.JSONField(default=dict, editable=False)  # what lists said, before overrides

    search_text = models.TextField(default="", editable=False)
    scanned = models.BooleanField(default=False, editable=False)
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)
    file_count = models.PositiveIntegerField("files", default=0, editable=False)
    target_count = models.PositiveIntegerField("targets", default=0, editable=False)
    family_count = models.PositiveIntegerField("families", default=0, editable=False)

    class Meta:
        ordering = ["key"]
        verbose_name_plural = "repositories"
        constraints = [
            models.CheckConstraint(condition=models.Q(name__contains="/"), name="repository_has_owner"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("repository", args=[self.name])

    @property
    def model_written(self) -> bool:
        """Whether it has a description that still waits for a curator's check."""
        return bool(self.description) and not self.description_verified


class SourceFile(models.Model):
    """A file of a repository that holds patches."""

    repository = models.ForeignKey(Repository, models.PROTECT, related_name="files", db_index=False)
    path = NameField()
    package_path = NameField(help_text="The path without `src/`, which a commit and a wheel share.")
    source_url = models.TextField("source URL", blank=True)

    search_text = models.TextField(default="", editable=False)
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)
    row_count = models.PositiveIntegerField("visible rows", default=0, editable=False)

    class Meta:
        ordering = ["repository_id", "path"]
        constraints = [models.UniqueConstraint(fields=["repository", "package_path"], name="file_is_unique")]

    def __str__(self) -> str:
        return f"{self.repository_id}:{self.path}"

    def get_absolute_url(self) -> str:
        return reverse("file", args=[self.repository_id, self.path])

    @property
    def source_kind(self) -> LinkKind:
        """What `source_url` opens."""
        return link_kind(self.source_url)
