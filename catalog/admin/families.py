"""The admin of model families."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from catalog.admin import bulk
from catalog.admin.base import link, list_url
from catalog.admin.curated import CuratedAdmin
from catalog.admin.forms import CuratedForm, line, paragraph
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Location, Subject
from catalog.formats import values
from catalog.ingest.curation.additions import add_family, decide_family
from catalog.ingest.curation.edits import Draft
from catalog.models import Family
from catalog.models.patches import IN_FORCE
from catalog.queries.families import current_families
from catalog.queries.filters.base import NONE
from catalog.queries.pages.desk import is_new_family
from catalog.queries.symbols import current_index
from catalog.resolve.families import family_key

_LOCATIONS = [
    ("", "not known"),
    (Location.TRANSFORMERS.value, "transformers"),
    (Location.HUB.value, "the Hub"),
    (Location.ENGINE.value, "only a serving engine"),
]


class FamilyForm(CuratedForm):
    subject = Subject.FAMILY
    layout = {"Family": ("name", "location", "spellings", "architectures", "note")}
    columns = {"architectures": "named_architectures"}

    location = forms.ChoiceField(
        choices=_LOCATIONS, required=False, help_text="Where its code lives. Saying so takes it off the desk."
    )
    spellings = paragraph(
        "Other names for it, separated by commas. Naming a new family here merges that one into this.", rows=1
    )
    architectures = paragraph("Its names that transformers does not define. Each gets a page.", rows=1)
    note = paragraph("Shown on its public page.")

    def clean(self) -> Json:
        """Refuse a spelling or an architecture that another family has."""
        cleaned = super().clean()
        name = self.instance.name if self.instance else cleaned.get("name")
        for field, owners in (("spellings", _spelling_owners), ("architectures", _architecture_owners)):
            decided = self.decisions.get(field)
            new = set(decided) - set(self.current.get(field, ())) if isinstance(decided, list) else set()
            for taken, owner in sorted(owners(new).items()):
                if owner != name:
                    self.add_error(field, f"{taken} belongs to the family {owner}.")
        return cleaned


def _spelling_owners(spellings: set[str]) -> dict[str, str]:
    """Return the owner of each that is taken. A family's own name is free, unless it is transformers'."""
    known = current_families()
    owners = {spelling: owner for spelling in spellings if (owner := known.of_model_type(spelling))}
    return {
        spelling: owner
        for spelling, owner in owners.items()
        if owner in known.packages or family_key(owner) != family_key(spelling)
    }


def _architecture_owners(names: set[str]) -> dict[str, str]:
    defined = {name: found.family for name, found in current_index().model_classes().items()}
    return {
        name: owner for name, owner in (current_families().architectures | defined).items() if name in names
    }


class NewFamilyForm(FamilyForm):
    name = line("Its model_type in lower case, such as internlm2.", required=True)
    location = forms.ChoiceField(
        choices=_LOCATIONS[1:], initial=Location.HUB.value, help_text="Where its code lives."
    )

    def clean_name(self) -> str:
        try:
            name = str(values.identifier(self.cleaned_data["name"])).lower()
        except InputError:
            raise forms.ValidationError("Use letters, digits, underscores and hyphens.") from None
        if name == NONE:
            raise forms.ValidationError(f"Filters use “{NONE}” for patches without a family.")
        return name


class NewFamilyFilter(admin.SimpleListFilter):
    title = "need for attention"
    parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [("families", "New families")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(is_new_family()) if self.value() else queryset


@admin.register(Family)
class FamilyAdmin(CuratedAdmin[Family]):
    change_form_template = "admin/catalog/family/change_form.html"
    curation_form = FamilyForm
    addition_form = NewFamilyForm
    list_display = ["name", "location", "other_names", "its_architectures", "its_patches"]
    list_filter = [NewFamilyFilter, "location"]
    search_fields = ["name", "spellings"]
    actions = [bulk.set_field(FamilyForm, "location", "Say where the code lives")]

    def add_object(self, draft: Draft, form: CuratedForm) -> str:
        name = str(form.cleaned_data["name"])
        draft.summary = f"Added the family {name}"
        add_family(draft, name, form.decisions)
        return name

    def decide(self, draft: Draft, key: str, decisions: Json) -> None:
        decide_family(draft, key, decisions)

    def facts(self, obj: Family) -> dict[str, Any]:
        patches = obj.aimed_patches.filter(IN_FORCE).order_by("repository_id")
        return {"projects": patches.values_list("repository").annotate(Count("id"))}

    @admin.display(description="Spellings")
    def other_names(self, family: Family) -> str | None:
        return (
            f"merged into {family.spelling_of}" if family.spelling_of else ", ".join(family.spellings) or None
        )

    @admin.display(description="Architectures")
    def its_architectures(self, family: Family) -> SafeString:
        return link(list_url("architecture", family=family.name), "Architectures")

    @admin.display(description="Patches")
    def its_patches(self, family: Family) -> SafeString:
        return link(list_url("patch", family=family.name), "Patches")
