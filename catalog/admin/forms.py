"""A form of curated fields: each beside its derived value, and saved only if this curator changed it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.db.models import Model, QuerySet

from catalog.admin.base import shown
from catalog.admin.clashes import FieldHistory, ShownValues
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import CURATED
from catalog.ingest.curation.baselines import Baseline, baselines, same
from catalog.ingest.curation.edits import Verdict
from catalog.ingest.write import Write
from catalog.models import Family, Override, Patch
from catalog.queries.symbols import current_index

_TYPED_AND_RESET = (
    "You changed this and also ticked “Reset to derived”, which would discard your text. Nothing was saved. "
    "Untick that to keep the text, or empty the field to reset it."
)


def line(help_text: str = "", required: bool = False, **options: Any) -> forms.CharField:
    """Return a form field for one line of text."""
    return forms.CharField(max_length=limits.NAME_LENGTH, help_text=help_text, required=required, **options)


def paragraph(help_text: str = "", rows: int = 2, required: bool = False, **options: Any) -> forms.CharField:
    """Return a form field for longer text."""
    return forms.CharField(
        widget=forms.Textarea(attrs={"rows": rows}), help_text=help_text, required=required, **options
    )


def family_field(help_text: str) -> forms.ModelChoiceField[Family]:
    widget = AutocompleteSelect(Patch._meta.get_field("family"), admin.site)
    return forms.ModelChoiceField(Family.objects.all(), widget=widget, required=False, help_text=help_text)


def why_field(more: str = "") -> forms.CharField:
    return line(f"Kept with the change, and public where it explains a corrected patch.{more}", label="Why")


def stored_form(subject: Subject, field: str, value: Any) -> Any:
    """Return a cleaned value as an override holds it, checked as a loaded one would be."""
    if isinstance(value, Model):
        value = value.pk
    elif isinstance(value, QuerySet):
        value = sorted(row.pk for row in value)
    try:
        return CURATED[subject][field](value)
    except InputError as error:
        cause = str(error)
        raise forms.ValidationError(f"{cause[:1].upper()}{cause[1:]}.") from None


@dataclass(frozen=True)
class FormRow:
    """A field on the page, with its derived value and the controls of its override."""

    field: forms.BoundField
    derived: str = ""
    override: Override | None = None
    reset: forms.BoundField | None = None
    reason: forms.BoundField | None = None


class CuratedForm(forms.Form):
    """An object's curated fields. Once it is valid, `decisions` and `reasons` hold what changed."""

    subject: ClassVar[Subject]
    # The fields under each heading. `folded` headings start closed.
    layout: ClassVar[dict[str, tuple[str, ...]]]
    folded: ClassVar[tuple[str, ...]] = ()
    always_derived: ClassVar[tuple[str, ...]] = ()
    columns: ClassVar[dict[str, str]] = {}  # the model's name for a field, where it has another

    why = why_field(" Alone, it rewords the reason for your latest change.")
    # The values as this curator first saw them, which tells their changes from other people's.
    seen = forms.CharField(widget=forms.HiddenInput, required=False)
    # Back and Reload restore typed text beside a fresh `seen`. A script then gives the first one here.
    seen_at_first = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(
        self,
        *data: Any,
        instance: Any = None,
        refusal: str = "",
        editable: bool = True,
        author: str = "",
        **options: Any,
    ) -> None:
        super().__init__(*data, **options)
        self.instance, self.refusal, self.author = instance, refusal, author
        self.curated_fields = [name for name in self.fields if name in CURATED[self.subject]]
        self.current = {
            name: _value_of(instance, self.columns.get(name, name))
            for name in self.curated_fields
            if instance
        }
        self.decisions: Json = {}
        self.reasons: dict[str, str] = {}  # the reworded ones
        self.changed_by_others: list[str] = []
        if instance:
            lists = {
                name: ", ".join(value) for name, value in self.current.items() if self._is_typed_list(name)
            }
            self.initial = self.current | lists | {"seen": self._now.text()}
            for name, reason in self._now.reasons.items():
                self.fields[f"reset_{name}"] = forms.BooleanField(required=False, label="Reset to derived")
                self.fields[f"why_{name}"] = forms.CharField(required=False, initial=reason, label="Why")
        else:
            self.fields["why"] = why_field()
        for field in self.fields.values():
            field.disabled = not editable

    @cached_property
    def baseline(self) -> Baseline:
        return baselines(Write(current_index()), self.subject, [self.instance.pk])[self.instance.pk]

    def sections(self) -> Iterator[tuple[str, list[FormRow], bool]]:
        """Yield each heading, its rows, and whether it starts open."""
        for heading, names in self.layout.items():
            rows = [self._row(name) for name in names if name in self.fields]
            stands_out = any(row.override or row.field.errors for row in rows)
            yield heading, rows, heading not in self.folded or stands_out

    def clean(self) -> Json:
        if self.refusal:
            raise forms.ValidationError(self.refusal)
        seen = self._now.read(self.cleaned_data.get("seen"))
        for name in self.curated_fields:
            try:
                self._decide(name, seen.values.get(name))
                self._reword(name, seen)
            except forms.ValidationError as error:
                self.add_error(name, error)
        if self.instance:
            self._refuse_clashes(seen)
        return self.cleaned_data

    @classmethod
    def settled(cls, field: str, value: Any) -> Any:
        """Return a changed value in the spelling that the catalog stores."""
        return value

    def latest_decided(self) -> list[str]:
        """Return the fields of this curator's latest change that still stands, or else of anybody's."""
        ranks = {
            each.field: (each.author == self.author, each.decided_at.timestamp() if each.decided_at else 0)
            for each in self._overrides()
        }
        return [name for name, rank in ranks.items() if rank == max(ranks.values())]

    def _decide(self, name: str, seen: Any) -> None:
        """Add a field to `decisions` if it was reset, or differs from what the form showed."""
        is_reset = self.cleaned_data.get(f"reset_{name}")
        if is_reset and not self[name].data:
            self.errors.pop(name, None)  # emptied on the way to its reset
        elif name in self.cleaned_data and (self.instance or self.cleaned_data[name]):
            value = stored_form(self.subject, name, self.cleaned_data[name])
            if not same(value, seen.strip() if isinstance(seen, str) else seen):
                if is_reset and not same(value, self.baseline.derived(name)):
                    raise forms.ValidationError(_TYPED_AND_RESET)
                self.decisions[name] = self.settled(name, value)
        if is_reset:
            self.decisions[name] = Verdict.RESET

    def _reword(self, name: str, seen: ShownValues) -> None:
        """Add a field to `reasons` if its reason differs from what the form showed."""
        shown_then = seen.reasons.get(name, "")
        typed = _one_line(self.data.get(f"why_{name}", shown_then))
        if typed == shown_then:
            return
        if f"why_{name}" not in self.fields:
            raise forms.ValidationError(
                f"Someone has reset this meanwhile, so there is no value for your reason “{typed}”. "
                "Nothing was saved. Save again to go on without it."
            )
        if typed and self.decisions.get(name) is Verdict.RESET:
            raise forms.ValidationError(_TYPED_AND_RESET)
        self.reasons[name] = typed

    def answered_disputes(self) -> list[str]:
        """Return the disputed fields that the form showed as such. Saving it is the curator's answer."""
        shown_then = self._now.read(self.cleaned_data.get("seen")).disputes
        return [name for name in self._now.disputes if name in shown_then]

    @cached_property
    def _now(self) -> ShownValues:
        overrides = self._overrides()
        reasons = {each.field: _one_line(each.reason) for each in overrides}
        return ShownValues(self.current, reasons, [each.field for each in overrides if each.disputed], {})

    def _overrides(self) -> list[Override]:
        return list(filter(None, map(self.baseline.override, self.curated_fields))) if self.instance else []

    def _refuse_clashes(self, seen: ShownValues) -> None:
        """Add an error to each field where saving would replace something that was not seen."""
        at_first = self._now.read(self.cleaned_data.get("seen_at_first"))
        clashes = []
        for name in self.curated_fields:
            if not same(seen.values[name], self.current[name]):
                self.changed_by_others.append(name)
            place = self.subject.value, self.instance.pk, name
            history = FieldHistory(place, self.baseline, self.author, self._now, seen, at_first)
            if warning := history.clash(self.decisions, self.reasons):
                self.add_error(name, warning)
                clashes.append(name)
        if clashes:  # having been told, the curator may save again
            # A value that was left alone stays as it was seen, or the next save would put it back.
            values = seen.values | {name: self.current[name] for name in clashes if name in self.decisions}
            told = seen.told | {name: self._now.value_and_reason(name) for name in clashes}
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["seen"] = replace(seen, values=values, told=told).text()

    def _is_typed_list(self, name: str) -> bool:
        return type(self.fields[name]) is forms.CharField and isinstance(self.current[name], list)

    def _row(self, name: str) -> FormRow:
        if not self.instance or name not in self.curated_fields:
            return FormRow(self[name])
        override, derived = self.baseline.override(name), self.baseline.derived(name)
        worth_showing = override or derived or name in self.always_derived
        controls = (self[f"reset_{name}"], self[f"why_{name}"]) if override else ()
        return FormRow(self[name], shown(derived) if worth_showing else "", override, *controls)


def _one_line(text: object) -> str:
    return " ".join(str(text).split())


def _value_of(instance: Model, name: str) -> Any:
    field = instance._meta.get_field(name)
    if field.many_to_many:
        return sorted(getattr(instance, name).values_list("pk", flat=True))
    return instance.serializable_value(name)
