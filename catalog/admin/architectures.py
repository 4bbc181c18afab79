"""The admin of architectures and of the registries that list them."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from catalog.admin import bulk, families
from catalog.admin.base import CatalogAdmin, NamesFilter, link, list_url
from catalog.admin.curated import CuratedAdmin
from catalog.admin.forms import CuratedForm, family_field, line, paragraph
from catalog.domain.errors import InputError
from catalog.domain.vocabulary import Subject
from catalog.formats import values
from catalog.ingest.curation.additions import add_architecture
from catalog.ingest.curation.edits import Draft, Verdict
from catalog.models import Architecture, Family, Registry

# Its home in 1.0.0.
FamilyAdmin = families.FamilyAdmin


class ArchitectureForm(CuratedForm):
    subject = Subject.ARCHITECTURE
    layout = {"Architecture": ("name", "family", "no_family", "listed_by", "note")}
    always_derived = ("family",)

    family = family_field("The patches of this family count for the architecture.")
    no_family = paragraph("Shown on its public page while it has no family.", label="Why it has none")
    listed_by = forms.ModelMultipleChoiceField(
        Registry.objects.all(), widget=forms.CheckboxSelectMultiple, required=False
    )
    note = paragraph("Shown on its public page.")


class NewArchitectureForm(ArchitectureForm):
    name = line("As config.json gives it, such as LlamaForCausalLM.", required=True)

    def clean_name(self) -> str:
        try:
            return str(values.architecture_name(self.cleaned_data["name"]))
        except InputError:
            raise forms.ValidationError("Use letters, digits, underscores, dots and hyphens.") from None


class StatusFilter(admin.SimpleListFilter):
    title = "status"
    parameter_name = "standing"
    conditions: dict[str, tuple[str, dict[str, object]]] = {
        "patched": ("Patched", {"project_count__gt": 0}),
        "unpatched": ("Not patched", {"project_count": 0}),
        "unplaced": ("In no family", {"family": None}),
        "foreign": ("Not defined by transformers", {"class_path": ""}),
    }

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in self.conditions.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**self.conditions.get(self.value() or "", ("", {}))[1])


class AnyFamilyFilter(NamesFilter):
    title = parameter_name = "family"

    def names(self) -> Iterable[str]:
        return Family.objects.values_list("name", flat=True)


@admin.register(Architecture)
class ArchitectureAdmin(CuratedAdmin[Architecture]):
    change_form_template = "admin/catalog/architecture/change_form.html"
    curation_form = ArchitectureForm
    addition_form = NewArchitectureForm
    list_display = ["name", "family", "registries", "project_count", "patch_count"]
    list_filter = [StatusFilter, "listed_by", AnyFamilyFilter]
    list_select_related = ["family"]
    ordering = ["-prominence", "name"]
    search_fields = ["search_text"]
    actions = [
        bulk.set_field(ArchitectureForm, "family", "Move to a family"),
        bulk.set_field(ArchitectureForm, "note", "Write the note"),
        bulk.mark(
            "reset",
            "Reset the family to derived",
            "Reset the family of {}",
            {"family": Verdict.RESET},
            Subject.ARCHITECTURE,
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Architecture]:
        return super().get_queryset(request).prefetch_related("listed_by")

    def add_object(self, draft: Draft, form: CuratedForm) -> str:
        name = str(form.cleaned_data["name"])
        draft.summary = f"Added the architecture {name}"
        add_architecture(draft, name, form.decisions)
        return name

    @admin.display(description="Listed by")
    def registries(self, architecture: Architecture) -> str:
        return ", ".join(map(str, architecture.listed_by.all()))


@admin.register(Registry)
class RegistryAdmin(CatalogAdmin[Registry]):
    list_display = fields = ("name", "title", "origin", "url", "its_architectures")
    search_fields = ["name", "title"]

    @admin.display(description="Architectures")
    def its_architectures(self, registry: Registry) -> SafeString:
        return link(list_url("architecture", listed_by__name__exact=registry.name), "Architectures")
