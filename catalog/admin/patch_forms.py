from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect, AutocompleteSelectMultiple
from django.urls import reverse_lazy

from catalog.admin.forms import CuratedForm, family_field, line, paragraph
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Component, Role, Scope, State, Subject
from catalog.formats import values
from catalog.formats.statements import parse_statement
from catalog.models import Architecture, Patch, Repository
from catalog.queries.symbols import current_index
from catalog.resolve.targets import resolve_target


def _choice(words: Iterable[str], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(str(word), str(word)) for word in words], help_text=help_text)


class PatchForm(CuratedForm):
    subject = Subject.PATCH
    layout = {
        "What it is": ("role", "target", "family", "component", "architectures"),
        "Review": ("verified", "hidden"),
        "For readers": ("reason", "note", "upstream_url", "unneeded_since"),
        "Seldom changed": ("scope", "state", "library", "line", "written", "replacement"),
    }
    folded = ("Seldom changed",)
    always_derived = ("target", "family")

    role = _choice(Role, "Only a patch is counted. Own writes to the project's own class; inert never runs.")
    target = line(
        "A dotted name under any import path; empty if unknown. Family and component follow it.",
        widget=forms.TextInput({"data-suggest": reverse_lazy("admin:autocomplete"), "spellcheck": "false"}),
    )
    family = family_field("Empty for shared code.")
    component = _choice(Component)
    architectures = forms.ModelMultipleChoiceField(
        Architecture.objects.all(),
        widget=AutocompleteSelectMultiple(Patch._meta.get_field("architectures"), admin.site),
        required=False,
        label="Linked architectures",
        help_text="The patch counts for these too, whatever its family.",
    )
    verified = forms.BooleanField(
        required=False, help_text="You have checked it. That takes it off the desk."
    )
    hidden = forms.BooleanField(required=False, help_text="In no public page, count or export.")
    reason = paragraph("Why the project patches this.")
    note = paragraph()
    upstream_url = line(label="Upstream issue or pull request", widget=forms.URLInput)
    unneeded_since = line("For instance: transformers 4.52.0", label="No longer needed since")
    scope = _choice(Scope)
    state = _choice(State)
    library = line()
    written = paragraph("The target as the code spells it.", rows=1, required=True)
    replacement = paragraph()
    line = forms.IntegerField(required=False, min_value=1, max_value=limits.LINE_NUMBER)

    @classmethod
    def settled(cls, field: str, value: Any) -> Any:
        if field != "target" or not value:
            return value
        path, bracket, key = value.partition("[")
        owner, _, attribute = path.rpartition(".")
        if not owner:
            raise forms.ValidationError("Start with the library, as in transformers.Trainer.compute_loss.")
        return resolve_target(current_index(), owner, attribute + bracket + key).name


class NewPatchForm(PatchForm):
    layout = {
        "Where it is": ("repository", "path", "line", "statement"),
        "What it is": ("role", "target", "family", "component", "scope", "architectures"),
        "Review": ("verified",),
        "For readers": PatchForm.layout["For readers"],
    }

    repository = forms.ModelChoiceField(
        Repository.objects.all(), widget=AutocompleteSelect(Patch._meta.get_field("repository"), admin.site)
    )
    path = line("The file's path in the repository.", required=True)
    statement = paragraph(
        "Such as modeling_llama.LlamaMLP = FastMLP. What you leave empty below is derived from it."
    )
    state = library = written = replacement = hidden = None  # type: ignore[assignment]

    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        for field in self.fields.values():
            if type(field) is forms.ChoiceField:
                field.required, field.choices = False, [("", "(derive it)"), *field.choices]  # type: ignore[misc]

    def clean_path(self) -> str:
        try:
            return values.source_path(self.cleaned_data["path"])
        except InputError:
            raise forms.ValidationError(
                "Give a path inside the repository, such as src/app/patch.py."
            ) from None

    def clean_statement(self) -> str:
        statement = str(self.cleaned_data["statement"])
        try:
            if statement:
                parse_statement(values.text(statement))
        except InputError as error:
            raise forms.ValidationError(f"This cannot be read: {error}.") from None
        if not statement and not self.data.get("target", "").strip():
            raise forms.ValidationError("Give the line of code, or else the target.")
        return statement

    def row(self) -> Json:
        """What a list would say of the patch. The rest is the curator's decision."""
        given = self.cleaned_data
        code = (
            {"statement": given["statement"]} if given["statement"] else {"target": self.decisions["target"]}
        )
        place = {"repository": given["repository"].name, "path": given["path"]}
        return place | code | ({"line": given["line"]} if given["line"] else {})
