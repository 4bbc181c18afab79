"""The forms that correct and add a patch. Their fields follow from `formats.patch_fields`."""

from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect, AutocompleteSelectMultiple
from django.urls import reverse_lazy

from catalog.admin.forms import CuratedForm, family_field, line, paragraph
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats import values
from catalog.formats.patch_fields import FIELDS, Curated, FormSection, PatchField
from catalog.formats.statements import parse_statement
from catalog.ingest.curation.additions import canonical_target
from catalog.ingest.curation.edits import Verdict
from catalog.models import Architecture, Family, Feature, Patch, Repository
from catalog.queries.families import current_families
from catalog.queries.symbols import current_index

_CURATED = [(field, field.curated) for field in FIELDS if field.curated]
_WIDGETS = {
    "target": forms.TextInput({"data-suggest": reverse_lazy("admin:autocomplete"), "spellcheck": "false"}),
    "upstream_url": forms.URLInput(),
}


def _control(field: PatchField, curated: Curated) -> forms.Field:
    """Return the form field in which a curator edits a patch's field."""
    kind = field.kind
    options: dict[str, Any] = {"help_text": curated.hint, "label": curated.label, "required": False}
    if field.name == "family":
        return family_field(curated.hint)
    if field.name == "feature":
        return forms.ModelChoiceField(Feature.objects.filter(hidden=False), empty_label="none", **options)
    if field.name == "architectures":
        widget = AutocompleteSelectMultiple(Patch._meta.get_field("architectures"), admin.site)
        return forms.ModelMultipleChoiceField(Architecture.objects.all(), widget=widget, **options)
    if kind.json_type is bool:
        return forms.BooleanField(**options)
    if kind.json_type is int:
        return forms.IntegerField(min_value=1, max_value=limits.LINE_NUMBER, **options)
    if kind.json_type is list:
        return forms.CharField(widget=forms.Textarea({"rows": 1, "spellcheck": "false"}), **options)
    options["required"] = not kind.nullable
    if kind.words:
        choices = [*([("", "none")] if kind.nullable else []), *zip(kind.words, kind.words, strict=True)]
        return forms.ChoiceField(choices=choices, **options)
    if kind.is_long:
        return forms.CharField(widget=forms.Textarea({"rows": 2}), **options)
    return line(widget=_WIDGETS.get(field.name), **options)


def offer_features(control: Any, repository: str) -> None:
    """Let the control for a patch's feature offer only those of its project, by their titles."""
    control.queryset = control.queryset.filter(repository=repository).order_by("name_key", "id")
    control.label_from_instance = lambda feature: feature.title


def _fields_under(section: FormSection) -> tuple[str, ...]:
    """Return the names of a section's fields, in the order in which they are shown."""
    follows = {field.name: curated.after for field, curated in _CURATED if curated.section is section}
    declared = list(follows)
    return tuple(sorted(follows, key=lambda name: declared.index(follows[name] or name)))


def _known_families(spellings: list[str]) -> list[str]:
    """Return the families that a curator typed. A slip must not become a new family."""
    families = current_families().distinct(spellings)
    known = set(Family.objects.filter(name__among=families).values_list("name", flat=True))
    if unknown := [name for name in families if name not in known]:
        raise forms.ValidationError(f"No family is named {', '.join(unknown)}. Add it under Families first.")
    return families


# A form with a control for each curated field. mypy cannot follow a base class that is built at run time.
if TYPE_CHECKING:
    _Controls = CuratedForm
else:
    _Controls = type(
        "Controls",
        (CuratedForm,),
        {field.name: _control(field, curated) for field, curated in _CURATED},
    )


class PatchForm(_Controls):
    subject = Subject.PATCH
    layout = {section.value: _fields_under(section) for section in FormSection}
    folded = (FormSection.SELDOM.value,)
    always_derived = ("target", "family", "families", "feature")

    def __init__(self, *data: Any, **options: Any) -> None:
        super().__init__(*data, **options)
        if self.instance:
            offer_features(self.fields["feature"], self.instance.repository_id)

    def clean(self) -> Json:
        cleaned = super().clean()
        family, families = self.decisions.get("family", Verdict.KEEP), self.decisions.get("families")
        are_both_set = isinstance(families, list) and not isinstance(family, Verdict)
        if are_both_set and family not in (families or [None]):
            self.add_error("family", "This is not among the families below. Change only one of the two.")
        return cleaned

    @classmethod
    def settled(cls, field: str, value: Any) -> Any:
        if field == "families":
            return _known_families(value)
        if field != "target" or not value:
            return value
        if "." not in value.partition("[")[0]:
            raise forms.ValidationError("Start with the library, as in transformers.Trainer.compute_loss.")
        return canonical_target(current_index(), value)


class NewPatchForm(PatchForm):
    layout = {
        "Where it is": ("repository", "path", "line", "statement"),
        FormSection.WHAT.value: (*_fields_under(FormSection.WHAT), "scope"),
        FormSection.REVIEW.value: _fields_under(FormSection.REVIEW),
        FormSection.READERS.value: _fields_under(FormSection.READERS),
    }

    repository = forms.ModelChoiceField(
        Repository.objects.all(), widget=AutocompleteSelect(Patch._meta.get_field("repository"), admin.site)
    )
    path = line("The file's path in the repository.", required=True)
    statement = paragraph(
        "Such as modeling_llama.LlamaMLP = FastMLP. What you leave empty below is derived from it."
    )
    state = library = written = replacement = hidden = feature = None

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
        """Return what a list would say of the patch. The rest is the curator's decision."""
        given = self.cleaned_data
        code = (
            {"statement": given["statement"]} if given["statement"] else {"target": self.decisions["target"]}
        )
        place = {"repository": given["repository"].name, "path": given["path"]}
        return place | code | ({"line": given["line"]} if given["line"] else {})
