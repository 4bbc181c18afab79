"""What projects do by patching, in their users' terms."""

from django.db import models
from django.urls import reverse

from catalog.domain import limits
from catalog.domain.links import LinkKind, link_kind
from catalog.domain.vocabulary import Hardware, Purpose, Trigger
from catalog.models.fields import JSONTextField, NameField, one_of, word_field
from catalog.models.repositories import Repository


class FeatureQuerySet(models.QuerySet["Feature"]):
    def visible(self) -> "FeatureQuerySet":
        """Keep what readers see. A retired feature stays for as long as a curator keeps patches in it."""
        return self.filter(models.Q(retired=False) | models.Q(patch_count__gt=0), hidden=False)


class Feature(models.Model):
    """One thing that a project does by patching. Every column is an effective value."""

    id = NameField(primary_key=True, max_length=limits.FEATURE_ID_LENGTH)
    repository = models.ForeignKey(Repository, models.PROTECT, related_name="features")
    title = NameField()
    summary = models.TextField(blank=True)
    purpose = word_field(Purpose, blank=True)
    hardware = word_field(Hardware, blank=True)
    trigger = word_field(Trigger, blank=True)
    on_by_default = models.BooleanField(null=True)  # null unless an option decides
    switches = JSONTextField(default=list)  # each has a name, and may have `value`, `off` and `source`
    usage = models.TextField(blank=True)
    source = NameField(blank=True)  # path:line
    read_in = NameField(blank=True)  # a release's version or a commit's hash
    source_url = models.TextField("source URL", blank=True)
    upstream_url = NameField("upstream issue or pull request", blank=True)
    through = models.ForeignKey(Repository, models.SET_NULL, null=True, related_name="features_through")
    rules = JSONTextField(default=list)
    exceptions = JSONTextField(default=list)  # `except` in files and in the API
    verified = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)
    retired = models.BooleanField(default=False, editable=False)  # the shipped set no longer has it
    declared = models.JSONField(default=dict, editable=False)  # what files said, before overrides

    search_text = models.TextField(default="", editable=False)
    name_key = NameField(default="", editable=False)
    families = JSONTextField(default=list, editable=False)  # of its patches in force
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)
    family_count = models.PositiveIntegerField("families", default=0, editable=False)

    objects = FeatureQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            one_of("feature", "purpose", ["", *Purpose]),
            one_of("feature", "hardware", ["", *Hardware]),
            one_of("feature", "trigger", ["", *Trigger]),
        ]

    def __str__(self) -> str:
        return f"{self.title} in {self.repository_id}"

    def get_absolute_url(self) -> str:
        return reverse("feature", args=[self.id])

    @property
    def model_written(self) -> bool:
        """Whether its text still waits for a curator's check."""
        return not self.verified

    @property
    def source_kind(self) -> LinkKind:
        """What `source_url` opens."""
        return link_kind(self.source_url)
