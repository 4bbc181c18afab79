"""The admin of what follows from lists and scans. It is changed only by changing patches."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from catalog.admin import bulk
from catalog.admin.base import CatalogAdmin, Row, has_perms, link, list_url, object_url
from catalog.admin.patches import FamilyFilter, LibraryFilter, RepositoryListFilter
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.models import CatalogState, Change, IndexedRelease, Patch, Sighting, Snapshot, SourceFile, Target
from catalog.models.evidence import PACKED
from catalog.templatetags.links import code_name
from catalog.templatetags.widgets import upstream_badge


def _mark_patches(name: str, description: str, summary: str, decision: Json) -> bulk.Action:
    """Return an action that gives the same values to all patches of the selected files or targets."""

    @bulk.action(name, description)
    def run(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> None:
        patches = Patch.objects.filter(**{f"{model_admin.patch_field}__in": bulk.keys(rows)})
        bulk.decide_all(request, Subject.PATCH, dict.fromkeys(bulk.keys(patches), decision), summary)

    return run


class PatchGroupAdmin(CatalogAdmin[Row]):
    """Files and targets, whose actions work on the patches that they hold."""

    patch_field: str
    search_fields = ["search_text"]
    actions = [
        _mark_patches("verify", "Mark their patches verified", "Verified {}", {"verified": True}),
        _mark_patches("hide", "Hide their patches", "Hid {}", {"hidden": True}),
        _mark_patches("show", "Show their patches again", "Showed {} again", {"hidden": False}),
    ]

    def has_curate_permission(self, request: HttpRequest) -> bool:
        return has_perms(request, "change_patch")

    @admin.display(description="Patches", ordering="patch_count")
    def its_patches(self, group: Any) -> SafeString:
        return link(
            list_url("patch", **{f"{self.patch_field}__exact": group.pk}), f"{group.patch_count:,} in force"
        )


@admin.register(SourceFile)
class SourceFileAdmin(PatchGroupAdmin[SourceFile]):
    patch_field = "file"
    list_display = ["path", "repository", "its_patches"]
    list_filter = [RepositoryListFilter]
    fields = ["repository", "path", "package_path", "source_url", "its_patches"]


@admin.register(Target)
class TargetAdmin(PatchGroupAdmin[Target]):
    patch_field = "target"
    list_display = ["dotted_name", "component", "status", "project_count", "its_patches"]
    list_filter = ["upstream", "component", LibraryFilter, FamilyFilter]
    ordering = ["-project_count", "-patch_count", "name"]
    fields = [
        "name",
        "library",
        "family",
        "component",
        "upstream",
        "upstream_since",
        "project_count",
        "its_patches",
    ]

    @admin.display(description="Name", ordering="name")
    def dotted_name(self, target: Target) -> SafeString:
        return code_name(target.name)

    @admin.display(description="Upstream", ordering="upstream")
    def status(self, target: Target) -> SafeString:
        return upstream_badge(target.upstream, target.upstream_since)


@admin.register(Snapshot)
class SnapshotAdmin(CatalogAdmin[Snapshot]):
    list_display = ["__str__", "kind", "scanned_at", "its_sightings"]
    list_filter = ["kind", RepositoryListFilter]
    search_fields = ["repository__name", "ref"]
    fields = ["repository", "kind", "ref", "scanned_at", "its_sightings", "skipped_files"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Snapshot]:
        return super().get_queryset(request).defer(*PACKED)

    @admin.display(description="Patches", ordering="patch_count")
    def its_sightings(self, snapshot: Snapshot) -> SafeString:
        return link(list_url("sighting", snapshot__exact=snapshot.id), f"{snapshot.patch_count:,}")

    @admin.display(description="Skipped files")
    def skipped_files(self, snapshot: Snapshot) -> SafeString:
        skipped = snapshot.summary.get("skipped") or ()
        return format_html_join("", "<div>{}: {}</div>", ((each["path"], each["reason"]) for each in skipped))


class EvidenceAdmin(CatalogAdmin[Row]):
    """Rows that tie a patch to a snapshot."""

    ordering = ["-id"]
    search_fields = ["=patch__id", "patch__written", "patch__path"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        rows = super().get_queryset(request).select_related("patch", "snapshot")
        return rows.defer(*(f"snapshot__{each}" for each in PACKED), "snapshot__summary")

    @admin.display(description="Patch")
    def its_patch(self, row: Any) -> SafeString:
        return link(object_url("patch", row.patch_id), Truncator(row.patch.written).chars(120))


@admin.register(Sighting)
class SightingAdmin(EvidenceAdmin[Sighting]):
    list_display = ["__str__", "its_patch", "snapshot"]
    list_filter = ["snapshot__kind", "retracted"]


@admin.register(Change)
class ChangeAdmin(EvidenceAdmin[Change]):
    list_display = ["what", "its_patch", "snapshot", "at"]
    list_filter = ["what", "witnessed"]


@admin.register(IndexedRelease)
class IndexedReleaseAdmin(CatalogAdmin[IndexedRelease]):
    list_display = ["__str__", "arrived_at"]
    list_filter = ["library"]
    search_fields = ["library", "version"]


@admin.register(CatalogState)
class CatalogStateAdmin(CatalogAdmin[CatalogState]):
    list_display = fields = ("revision", "applied_index", "shared_index")
