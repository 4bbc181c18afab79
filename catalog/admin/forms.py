"""A form of curated fields: each beside its derived value, and saved only if this curator changed it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.db.models import Model, QuerySet

from catalog.admin.base import shown
from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import CURATED
from catalog.ingest.baselines import Baseline, baselines, same
from catalog.ingest.edits import Verdict
from catalog.ingest.write import Write
from catalog.models import Family, Override, Patch
from catalog.queries.symbols import current_index

_DISPUTES = "disputes"


def line(help_text: str = "", required: bool = False, **options: Any) -> forms.CharField:
    return forms.CharField(max_length=limits.NAME_LENGTH, help_text=help_text, required=required, **options)


def paragraph(help_text: str = "", rows: int = 2, required: bool = False, **options: Any) -> forms.CharField:
    return forms.CharField(
        widget=forms.Textarea(attrs={"rows": rows}), help_text=help_text, required=required, **options
    )


def family_field(help_text: str) -> forms.ModelChoiceField[Family]:
    widget = AutocompleteSelect(Patch._meta.get_field("family"), admin.site)
    return forms.ModelChoiceField(Family.objects.all(), widget=widget, required=False, help_text=help_text)


def why_field() -> forms.CharField:
    return line("Kept with the change, and public where it explains a corrected patch.", label="Why")


def stored_form(subject: Subject, field: str, value: Any) -> Any:
    """A form field's cleaned value as an override holds it, checked as a loaded one would be."""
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
    field: forms.BoundField
    derived: str = ""
    override: Override | None = None
    reset: forms.BoundField | None = None


class CuratedForm(forms.Form):
    subject: ClassVar[Subject]
    # The fields under each heading. `folded` headings start closed.
    layout: ClassVar[dict[str, tuple[str, ...]]]
    folded: ClassVar[tuple[str, ...]] = ()
    always_derived: ClassVar[tuple[str, ...]] = ()
    columns: ClassVar[dict[str, str]] = {}  # the model's name for a field, where it has another

    why = why_field()
    # The values as this curator first saw them, which tells their changes from other people's.
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(
        self, *data: Any, instance: Any = None, refusal: str = "", editable: bool = True, **options: Any
    ) -> None:
        super().__init__(*data, **options)
        self.instance, self.refusal = instance, refusal
        self.curated_fields = [name for name in self.fields if name in CURATED[self.subject]]
        self.current = {
            name: _value_of(instance, self.columns.get(name, name))
            for name in self.curated_fields
            if instance
        }
        self.decisions: Json = {}
        self.changed_by_others: list[str] = []
        if instance:
            lists = {
                name: ", ".join(value) for name, value in self.current.items() if self._is_typed_list(name)
            }
            self.initial = (
                self.current | lists | {"seen": json.dumps(self.current | {_DISPUTES: self._disputes()})}
            )
            for name in filter(self.baseline.override, self.curated_fields):
                self.fields[f"reset_{name}"] = forms.BooleanField(required=False, label="Reset to derived")
        for field in self.fields.values():
            field.disabled = not editable

    @cached_property
    def baseline(self) -> Baseline:
        return baselines(Write(current_index()), self.subject, [self.instance.pk])[self.instance.pk]

    def sections(self) -> Iterator[tuple[str, list[FormRow], bool]]:
        """Each heading, its rows, and whether it starts open."""
        for heading, names in self.layout.items():
            rows = [self._row(name) for name in names if name in self.fields]
            stands_out = any(row.override or row.field.errors for row in rows)
            yield heading, rows, heading not in self.folded or stands_out

    def clean(self) -> Json:
        if self.refusal:
            raise forms.ValidationError(self.refusal)
        seen = self._seen()
        clashes = []
        for name in self.curated_fields:
            try:
                self._decide(name, seen.get(name))
            except forms.ValidationError as error:
                self.add_error(name, error)
            if self.instance and not same(seen[name], self.current[name]):
                self.changed_by_others.append(name)
                if name in self.decisions and not same(self.decisions[name], self.current[name]):
                    clashes.append(name)
        for name in clashes:
            self.add_error(name, self._clash(name))
        if clashes:  # having been told, the curator may save again
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["seen"] = json.dumps(seen | {name: self.current[name] for name in clashes})
        return self.cleaned_data

    @classmethod
    def settled(cls, field: str, value: Any) -> Any:
        """A changed value in the spelling that the catalog stores."""
        return value

    def _decide(self, name: str, seen: Any) -> None:
        if self.cleaned_data.get(f"reset_{name}"):
            self.errors.pop(name, None)
            self.decisions[name] = Verdict.RESET
        elif name in self.cleaned_data and (self.instance or self.cleaned_data[name]):
            value = stored_form(self.subject, name, self.cleaned_data[name])
            if not same(value, seen.strip() if isinstance(seen, str) else seen):
                self.decisions[name] = self.settled(name, value)

    def answered_disputes(self) -> list[str]:
        """The form showed them, so saving it is the curator's answer."""
        shown_then = self._seen().get(_DISPUTES)
        return [name for name in self._disputes() if isinstance(shown_then, list) and name in shown_then]

    def _disputes(self) -> list[str]:
        found = map(self.baseline.override, self.curated_fields) if self.instance else ()
        return [override.field for override in found if override and override.disputed]

    def _seen(self) -> Json:
        try:
            return self.current | dict(json.loads(self.cleaned_data.get("seen") or "{}"))
        except (ValueError, TypeError, RecursionError):
            raise forms.ValidationError("This form is damaged. Open the page again.") from None

    def _clash(self, name: str) -> str:
        override = self.baseline.override(name)
        who = override.author if override and override.author else "A curator or a scan"
        return (
            f"{who} changed this to “{shown(self.current[name])}” while you had the page open. "
            "Nothing was saved. Save again to replace that with your value."
        )

    def _is_typed_list(self, name: str) -> bool:
        return type(self.fields[name]) is forms.CharField and isinstance(self.current[name], list)

    def _row(self, name: str) -> FormRow:
        if not self.instance or name not in self.curated_fields:
            return FormRow(self[name])
        override, derived = self.baseline.override(name), self.baseline.derived(name)
        worth_showing = override or derived or name in self.always_derived
        reset = self[f"reset_{name}"] if override else None
        return FormRow(self[name], shown(derived) if worth_showing else "", override, reset)


def _value_of(instance: Model, name: str) -> Any:
    field = instance._meta.get_field(name)
    if field.many_to_many:
        return sorted(getattr(instance, name).values_list("pk", flat=True))
    return instance.serializable_value(name)
