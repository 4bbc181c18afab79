"""The form of a bulk action that sets one field. It loses no value unasked."""

from copy import deepcopy
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest

from catalog.admin.forms import CuratedForm, stored_form, why_field
from catalog.domain.scan import Json
from catalog.ingest.curation.baselines import same
from catalog.ingest.curation.overrides import curated_values

# Only people write these, in a form or in a list, so any value is somebody's work.
_PROSE = ("note", "reason")
_WRITTEN = (*_PROSE, "upstream_url", "unneeded_since")
# Setting one of these two also sets the other.
_ALSO_REPLACED = {"family": "families", "families": "family"}
KEEP, APPEND, REPLACE = "keep", "append", "replace"


def is_confirmed(request: HttpRequest) -> bool:
    """Whether a request comes from an action's question, and not from the list."""
    return "confirmed" in request.POST


class ValueForm(forms.Form):
    """Asks for one field's value, and for what becomes of the values that people gave before."""

    def __init__(
        self, request: HttpRequest, source: type[CuratedForm], field: str, rows: QuerySet[Any] | None = None
    ) -> None:
        """`rows` are the objects whose value is to be replaced. Without them, the value only adds."""
        super().__init__(request.POST if is_confirmed(request) else None)
        self.source, self.name = source, field
        self.keys: list[str] = [] if rows is None else list(rows.order_by().values_list("pk", flat=True))
        self.existing = {} if rows is None else self._existing(rows)
        self.fields = {field: deepcopy(source.base_fields[field])}
        if rows is None:
            self.fields[field].required = True
        elif not self.fields[field].required:
            self.fields["clear"] = forms.BooleanField(
                required=False, label="Set to none", help_text="Instead of a value, leave them without one."
            )
        if self.existing:
            self.fields["existing"] = self._choice_for_existing()
        self.fields["why"] = why_field()
        # What was typed before a login expired comes back unconfirmed.
        self.initial = {
            name: control.widget.value_from_datadict(request.POST, request.FILES, name)
            for name, control in self.fields.items()
            if name in request.POST
        }

    def clean(self) -> Json:
        cleaned = self.cleaned_data
        if self.name not in cleaned:
            return cleaned
        try:
            value = stored_form(self.source.subject, self.name, cleaned[self.name])
            value = cleaned[self.name] = self.source.settled(self.name, value)
        except forms.ValidationError as error:
            self.add_error(self.name, error)
            return cleaned
        if "clear" in self.fields and bool(value) == cleaned["clear"]:
            both = "You gave a value and ticked “Set to none”. Choose one."
            self.add_error(self.name, both if value else "Give a value, or tick “Set to none”.")
        elif not cleaned.get("existing") and not all(same(value, each) for each in self.existing.values()):
            self.add_error("existing", "Say what is to become of these.")
        return cleaned

    def decisions(self) -> dict[str, Json]:
        """Return the value for each object that is to get one."""
        value, choice = self.cleaned_data[self.name], self.cleaned_data.get("existing")
        decided = dict.fromkeys(self.keys, value)
        for key, old in self.existing.items():
            if choice == APPEND and value and value not in old.split("\n\n"):
                decided[key] = f"{old}\n\n{value}"
            elif choice in (KEEP, APPEND):
                del decided[key]
        return {key: {self.name: each} for key, each in decided.items()}

    def _existing(self, rows: QuerySet[Any]) -> Json:
        """Return the values that people have given these objects."""
        if self.name in _WRITTEN:
            return {key: value for key, value in rows.order_by().values_list("pk", self.name) if value}
        return {
            key: curated[name]
            for key, curated in curated_values(self.source.subject, self.keys).items()
            for name in (_ALSO_REPLACED.get(self.name), self.name)
            if name in curated
        }

    def _choice_for_existing(self) -> forms.ChoiceField:
        count = len(self.existing)
        choices = [
            (KEEP, "Leave those as they are"),
            *([(APPEND, "Add the new text below")] if self.name in _PROSE else []),
            (REPLACE, "Replace what they have"),
        ]
        what = "one" if self.name in _WRITTEN else "a curated one"
        label = f"{count:,} already {'has' if count == 1 else 'have'} {what}"
        return forms.ChoiceField(choices=choices, widget=forms.RadioSelect, required=False, label=label)
