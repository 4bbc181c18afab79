"""Patches and their targets, and what it means for a patch to be in force."""

from collections.abc import Iterable, Mapping

from django.db import models
from django.urls import reverse

from catalog.domain import limits
from catalog.domain.links import LinkKind, link_kind
from catalog.domain.vocabulary import (
    Component,
    Evidence,
    Hardware,
    Purpose,
    Role,
    Scope,
    State,
    Trigger,
    Upstream,
)
from catalog.formats.patch_fields import Storage, stored_in
from catalog.models.architectures import Architecture, Family
from catalog.models.features import Feature
from catalog.models.fields import JSONTextField, NameField, one_of, word_field
from catalog.models.repositories import Repository, SourceFile

# What a scan knows of a patch beyond its columns, each with the value that goes without saying.
DETAILS: dict[str, object] = {field.name: field.kind.default for field in stored_in(Storage.DETAIL)}
VISIBLE = models.Q(hidden=False)
# A patch is in force if it is visible and has these values. Every count of patches counts those.
IN_FORCE_VALUES = {"role": Role.PATCH.value, "state": State.CURRENT.value}
IN_FORCE = VISIBLE & models.Q(**IN_FORCE_VALUES)


def is_in_force(values: Mapping[str, object]) -> bool:
    """Whether a patch with these column values is in force, for one that is not stored yet."""
    return not values["hidden"] and IN_FORCE_VALUES.items() <= values.items()


class Target(models.Model):
    """An upstream name that something writes to."""

    name = NameField(primary_key=True)
    library = NameField()
    family = models.ForeignKey(Family, models.PROTECT, null=True, blank=True, related_name="targets")
    component = word_field(Component)
    upstream = word_field(Upstream, default=Upstream.UNKNOWN.value)
    upstream_since = NameField(blank=True, help_text="The release that removed it.")

    search_text = models.TextField(default="", editable=False)
    repositories = models.JSONField(default=list, editable=False)
    project_count = models.PositiveIntegerField("projects", default=0, editable=False)
    patch_count = models.PositiveIntegerField("patches", default=0, editable=False)
    row_count = models.PositiveIntegerField("visible rows", default=0, editable=False)

    class Meta:
        ordering = ["name"]
        indexes = [models.Index(fields=["-project_count", "-patch_count", "name"], name="target_by_use")]
        constraints = [one_of("target", "upstream", Upstream), one_of("target", "component", Component)]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("target", args=[self.name])


class PatchQuerySet(models.QuerySet["Patch"]):
    def visible(self) -> "PatchQuerySet":
        return self.filter(VISIBLE)

    def in_force(self) -> "PatchQuerySet":
        return self.filter(IN_FORCE)


class Patch(models.Model):
    """One write in one source file. Every column is an effective value, set by `ingest.effective`."""

    id = NameField(primary_key=True, max_length=40)
    # Copied from the file, whose own constraint holds it.
    repository = models.ForeignKey(Repository, models.PROTECT, related_name="patches", db_constraint=False)
    file = models.ForeignKey(SourceFile, models.PROTECT, related_name="patches")
    path = NameField()
    line = models.PositiveIntegerField(null=True, blank=True)
    commit = NameField(blank=True)
    release = NameField(blank=True)
    source_url = models.TextField("source URL", blank=True)

    statement = models.TextField(blank=True)
    written = models.TextField()
    replacement = models.TextField(blank=True)
    replacement_cut = models.BooleanField(default=False)
    details = JSONTextField(default=dict, editable=False)

    target = models.ForeignKey(Target, models.PROTECT, null=True, blank=True, related_name="patches")
    library = NameField(blank=True)
    family = models.ForeignKey(Family, models.PROTECT, null=True, blank=True, related_name="patches")
    families = JSONTextField(default=list)  # in order, for showing
    family_links = models.ManyToManyField(Family, editable=False, related_name="aimed_patches")  # for joining
    architectures = models.ManyToManyField(Architecture, blank=True, related_name="linked_patches")
    component = word_field(Component)
    role = word_field(Role)
    scope = word_field(Scope)
    evidence = word_field(Evidence)
    state = word_field(State)
    upstream = word_field(Upstream)
    upstream_since = NameField(blank=True)

    feature = models.ForeignKey(Feature, models.PROTECT, null=True, blank=True, related_name="patches")
    purpose = word_field(Purpose, blank=True)
    hardware = word_field(Hardware, blank=True)
    trigger = word_field(Trigger, blank=True)
    switches = JSONTextField(default=list)

    note = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    upstream_url = NameField("upstream issue or pull request", blank=True)
    unneeded_since = NameField("no longer needed since", blank=True)
    verified = models.BooleanField(default=False)
    hidden = models.BooleanField(default=False)

    search_text = models.TextField(editable=False)
    name_key = NameField(editable=False)
    place_key = NameField(editable=False, max_length=limits.NAME_LENGTH + 100)

    objects = PatchQuerySet.as_manager()

    class Meta:
        ordering = ["place_key", "id"]
        verbose_name_plural = "patches"
        indexes = [
            models.Index(fields=["place_key", "id"], name="patch_by_place"),
            models.Index(fields=["name_key", "id"], name="patch_by_name"),
        ]
        constraints = [
            one_of("patch", "role", Role),
            one_of("patch", "scope", Scope),
            one_of("patch", "component", Component),
            one_of("patch", "evidence", Evidence),
            one_of("patch", "state", State),
            one_of("patch", "upstream", Upstream),
            models.CheckConstraint(condition=~models.Q(written=""), name="patch_is_written"),
            models.CheckConstraint(condition=models.Q(line__gte=1), name="patch_line_is_positive"),
            models.CheckConstraint(
                condition=models.Q(target=None) | ~models.Q(library=""), name="patch_target_has_library"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.written} in {self.repository_id}"

    def get_absolute_url(self) -> str:
        return reverse("patch", args=[self.id])

    @property
    def source_kind(self) -> LinkKind:
        """What `source_url` opens."""
        return link_kind(self.source_url)


FamilyLink = Patch.family_links.through


def in_families(names: Iterable[object]) -> models.Q:
    """Match the patches that have any of these families, given as names or as a subquery."""
    return models.Q(id__in=FamilyLink.objects.filter(family__in=names).values("patch"))
