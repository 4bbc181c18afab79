"""The admin of features."""

import json
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from catalog.admin import bulk
from catalog.admin.base import link, list_url, with_detail
from catalog.admin.curated import CuratedAdmin
from catalog.admin.forms import CuratedForm, line, paragraph
from catalog.admin.patches import RepositoryListFilter
from catalog.domain.errors import InputError
from catalog.domain.features import RULE_FIELDS
from catalog.domain.vocabulary import Hardware, Purpose, Subject, Trigger
from catalog.formats import values
from catalog.ingest.curation.additions import add_feature
from catalog.ingest.curation.edits import Draft
from catalog.models import Feature, Repository
from catalog.models.patches import IN_FORCE_VALUES
from catalog.queries.known_features import idle_rules, rivals_of


class ObjectsField(forms.JSONField):
    """A list of objects as JSON, shown with one on each line."""

    def __init__(self, help_text: str, label: str | None = None) -> None:
        widget = forms.Textarea({"rows": 4, "spellcheck": "false"})
        super().__init__(required=False, help_text=help_text, label=label, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return "[" + ",\n ".join(json.dumps(each, ensure_ascii=False) for each in value) + "]"
        return "" if value is None else super().prepare_value(value)


def _choice_field(words: Any, none: str, help_text: str = "") -> forms.ChoiceField:
    choices = [("", none), *((word.value, word.value) for word in words)]
    return forms.ChoiceField(choices=choices, required=False, help_text=help_text)


def _project_field(help_text: str, *, required: bool = False) -> forms.ModelChoiceField[Repository]:
    widget = AutocompleteSelect(Feature._meta.get_field("repository"), admin.site)
    return forms.ModelChoiceField(
        Repository.objects.all(), widget=widget, required=required, help_text=help_text
    )


class FeatureForm(CuratedForm):
    subject = Subject.FEATURE
    layout = {
        "What it is": ("repository", "id", "title", "summary", "purpose", "hardware"),
        "Review": ("verified", "hidden"),
        "How it is switched": ("trigger", "on_by_default", "switches", "usage"),
        "Its patches": ("rules", "except", "through"),
        "Where it was read": ("source", "read_in", "upstream_url"),
    }
    folded = ("Where it was read",)
    columns = {"except": "exceptions"}

    title = line("What a user would call it, without the project's name.", required=True)
    summary = paragraph("What it does and why, in your own words.", rows=3)
    purpose = _choice_field(Purpose, "not known")
    hardware = _choice_field(Hardware, "any", "The only hardware on which it applies.")
    verified = forms.BooleanField(
        required=False, help_text="You have checked it. Until then pages say that a model wrote it."
    )
    hidden = forms.BooleanField(required=False, help_text="In no public page. Its patches have no feature.")
    trigger = _choice_field(Trigger, "not known", "What makes it run.")
    on_by_default = forms.BooleanField(required=False, help_text="Counts only where an option decides.")
    switches = ObjectsField('Such as [{"name": "use_fast", "value": "true", "source": "pkg/config.py:12"}].')
    usage = paragraph("A line to copy. It turns the feature on, or off if it is on by default.", rows=1)
    rules = ObjectsField(
        'A patch joins if one rule fits, such as [{"path": "pkg/fast/*", "function": "apply_*"}]. '
        f"A rule's fields are {', '.join(RULE_FIELDS)}, and * is any text."
    )
    through = _project_field("The project whose patches it turns on, if any.")
    source = line("The path:line that shows when it runs.")
    read_in = line("The release's version, or the commit's full hash, that its lines are of.")
    upstream_url = line(label="Upstream issue or pull request", widget=forms.URLInput())


# Python takes no attribute of this name. A form's subclasses inherit the declared fields.
FeatureForm.declared_fields["except"] = ObjectsField("A patch stays out if one of these rules fits.")


class NewFeatureForm(FeatureForm):
    repository = _project_field("", required=True)
    id = line("Its address for good: the project's name and a few words, such as acme-fused-loss.", True)

    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        self.initial["verified"] = True  # its author is no model

    def clean_id(self) -> str:
        try:
            return str(values.feature_id(self.cleaned_data["id"]))
        except InputError as error:
            raise forms.ValidationError(f"This cannot be its id: {error}.") from None


def _patches_url(feature: Feature) -> str:
    """Return the address of the list of the patches that a feature counts."""
    in_force = {f"{name}__exact": value for name, value in (IN_FORCE_VALUES | {"hidden": "0"}).items()}
    return list_url("patch", feature=feature.id, **in_force)


def _mark(name: str, description: str, summary: str, **decision: bool) -> bulk.Action:
    return bulk.mark(name, description, summary, decision, Subject.FEATURE)


@admin.register(Feature)
class FeatureAdmin(CuratedAdmin[Feature]):
    change_form_template = "admin/catalog/feature/change_form.html"
    curation_form = FeatureForm
    addition_form = NewFeatureForm
    list_display = ["name", "purpose", "hardware", "trigger", "its_patches", "marks"]
    list_filter = ["verified", RepositoryListFilter, "purpose", "hardware", "trigger", "hidden", "retired"]
    search_fields = ["search_text"]
    search_help_text = "Parts of titles, summaries, switches and projects' names."
    actions = [
        _mark("verify", "Mark verified", "Verified {}", verified=True),
        _mark("unverify", "Mark not verified", "Marked {} not verified", verified=False),
        _mark("hide", "Hide", "Hid {}", hidden=True),
        _mark("show", "Show again", "Showed {} again", hidden=False),
        bulk.set_field(FeatureForm, "purpose", "Set the purpose"),
        bulk.set_field(FeatureForm, "hardware", "Set the hardware"),
    ]

    def add_object(self, draft: Draft, form: CuratedForm) -> str:
        key = str(form.cleaned_data["id"])
        add_feature(draft, key, form.decisions)
        draft.summary = f"Added the feature {Feature.objects.get(id=key)}"
        return key

    def facts(self, obj: Feature) -> dict[str, Any]:
        return {
            "patches_url": _patches_url(obj),
            "idle_rules": list(map(json.dumps, idle_rules(obj))),
            "rivals": rivals_of(obj),
        }

    def view_on_site(self, obj: Feature) -> str | None:
        return None if obj.hidden else obj.get_absolute_url()

    @admin.display(description="Feature", ordering="name_key")
    def name(self, feature: Feature) -> SafeString:
        return with_detail(feature.title, feature.repository_id)

    @admin.display(description="Patches", ordering="patch_count")
    def its_patches(self, feature: Feature) -> SafeString:
        return link(_patches_url(feature), f"{feature.patch_count:,}")

    @admin.display(description="Marks")
    def marks(self, feature: Feature) -> SafeString:
        marks = (mark for mark in ("verified", "hidden", "retired") if getattr(feature, mark))
        return format_html_join(" ", '<span class="mark is-{0}">{0}</span>', zip(marks))
