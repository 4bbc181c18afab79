"""Tells when saving a form would replace something that its curator has not seen."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from django import forms

from catalog.admin.base import shown
from catalog.domain.scan import Json
from catalog.ingest.curation.baselines import Baseline, same
from catalog.ingest.curation.edits import Verdict
from catalog.ingest.curation.withdrawals import Place
from catalog.models import EditStep

_ADVICE = "Nothing was saved. Save again to replace that with your value."


@dataclass(frozen=True)
class ShownValues:
    """What a form showed of its object. It travels with the form, in a hidden field."""

    values: Json
    reasons: dict[str, str]  # of the curated fields
    disputes: list[str]
    told: Json  # each field's value and reason when a clash was explained

    def text(self) -> str:
        return json.dumps(
            self.values | {"disputes": self.disputes, "reasons": self.reasons, "told": self.told}
        )

    def read(self, text: str | None) -> Self:
        """Return what a hidden field holds. The values and reasons that it lacks are taken to be these."""
        try:
            found = dict(json.loads(text or "{}"))
            return type(self)(
                {name: found.get(name, value) for name, value in self.values.items()},
                dict(found.get("reasons", self.reasons)),
                list(found.get("disputes", ())),
                dict(found.get("told", ())),
            )
        except (ValueError, TypeError, RecursionError):
            raise forms.ValidationError("This form is damaged. Open the page again.") from None

    def value_and_reason(self, name: str) -> list[Any]:
        return [self.values[name], self.reasons.get(name)]


@dataclass
class FieldHistory:
    """One field: as it is now, as the form showed it, and as it did before Back or Reload."""

    place: Place
    baseline: Baseline
    curator: str
    now: ShownValues
    seen: ShownValues
    at_first: ShownValues

    def clash(self, decisions: Json, reasons: dict[str, str]) -> str | None:
        """Return a warning, if the form's decisions or reasons need one for this field."""
        name = self.place[2]
        value, reason = self.now.value_and_reason(name)
        is_replaced = name in decisions and not same(decisions[name], value)
        is_reworded = reasons.get(name, reason) != reason
        if not (is_replaced or is_reworded) or self.seen.told.get(name) == [value, reason]:
            return None
        override = self.baseline.override(name)
        who = (override.author if override else self._steps and self._steps[0][0]) or "A curator or a scan"
        if not same(self.seen.values[name], value):
            return f"{who} changed this to “{shown(value)}” while you had the page open. {_ADVICE}"
        if is_replaced and self._may_be_left_over(decisions[name]):
            return f"{who} changed this to “{shown(value)}” after you had entered your value. {_ADVICE}"
        shown_reasons = {each.reasons.get(name, reason) for each in (self.seen, self.at_first)}
        if is_reworded and shown_reasons != {reason} and who != self.curator:
            return f"{who} changed the reason to “{reason}” while you had the page open. {_ADVICE}"
        return None

    @cached_property
    def _steps(self) -> list[tuple[str, Any]]:
        """Who gave the field which value, newest first."""
        subject, key, name = self.place
        steps = EditStep.objects.filter(subject=subject, key=key, field=name).order_by("-id")
        return [
            (author, after.get("value") if isinstance(after, dict) else self.baseline.unedited(name))
            for author, after in steps.values_list("edit__author", "after")
        ]

    def _may_be_left_over(self, decision: Any) -> bool:
        """Whether the browser may have restored a value from an earlier visit to the page."""
        name, steps = self.place[2], self._steps
        present = self.now.values[name]
        value = self.baseline.derived(name) if decision is Verdict.RESET else decision
        was_saved_before = any(author == self.curator and same(each, value) for author, each in steps)
        is_anothers = not steps or steps[0][0] != self.curator or not same(steps[0][1], present)
        if not same(self.at_first.values[name], present):
            return is_anothers or was_saved_before
        return is_anothers and was_saved_before  # all that can be told without the page's script
