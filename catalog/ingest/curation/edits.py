"""A curator's edit: local overrides, each written together with what it replaced."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import Any

from django.utils import timezone

from catalog.domain import limits
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Origin, Subject
from catalog.formats import fields, values
from catalog.formats.fields import DECLARED as DECLARED  # 1.0.0 defined it here
from catalog.formats.fields import LISTED
from catalog.ingest import bulk
from catalog.ingest.curation.baselines import Baseline, baselines, same
from catalog.ingest.curation.decisions import apply_overrides
from catalog.ingest.curation.listings import listings, put_listings
from catalog.ingest.curation.withdrawals import Place, store_withdrawals
from catalog.ingest.transaction import writing
from catalog.ingest.write import Write
from catalog.models import Edit, EditStep, Override


class Verdict(Enum):
    """What a curator can decide besides a value."""

    RESET = "go back to the derived value"
    KEEP = "keep the curated value, though a scan disputes it"


class Draft:
    """An edit in the making. `edit` is set once it is stored, unless it changed nothing."""

    def __init__(self, write: Write, author: str, summary: str, reason: str) -> None:
        self.write, self.author, self.summary, self.reason = write, author, summary, reason
        self.made_at = timezone.now()
        self.steps: list[Json] = []
        self.edit: Edit | None = None

    def decide(self, subject: Subject, decisions: Mapping[str, Json]) -> int:
        """Give objects these values or verdicts. Return the number of objects that this changed."""
        wanted: dict[Place, Json | None] = {}
        for key, baseline in baselines(self.write, subject, decisions).items():
            # The target comes first and then the families, since other fields are derived from them.
            for field in sorted(decisions[key], key=lambda field: (field != "target", field != "families")):
                value = decisions[key][field]
                if field == "families" and not isinstance(value, Verdict):
                    wanted[subject.value, key, "family"] = None  # they name the first one too
                wanted |= self._decided((subject.value, key, field), value, baseline)
        return len({key for _, key, _ in self.put(wanted)})

    def reword(self, subject: Subject, key: str, reasons: Mapping[str, str]) -> None:
        """Give new reasons to the values that some fields of an object have been given."""
        baseline = baselines(self.write, subject, [key])[key]
        self.put(
            {
                (subject.value, key, field): self.revised(_in_step_form(override))
                | {"reason": values.text(reason), "author": self.author}
                for field, reason in reasons.items()
                if (override := baseline.override(field)) and override.reason != reason
            }
        )

    def put(self, wanted: Mapping[Place, Json | None], *, loaded: bool = False) -> list[Place]:
        """Replace local overrides; None takes one away. Return the places that changed.

        `loaded` says that this only takes back a loaded file, of which other catalogs are not to hear.
        """
        if not wanted:
            return []
        stored = local_overrides(wanted)
        changed = [place for place, after in wanted.items() if after != stored.get(place)]
        Override.objects.filter(id__among=[override.id for override in _overrides_at(set(changed))]).delete()
        bulk.insert(Override, [_row(place, after) for place in changed if (after := wanted[place])])
        for place in changed:
            self.note(place, stored.get(place), wanted[place], loaded=loaded)
        if not loaded:
            self._withdraw([place for place in changed if not wanted[place]])
        apply_overrides(self.write, {place[:2] for place in changed})
        return changed

    def put_rows(self, wanted: Mapping[str, Json | None], *, loaded: bool = False) -> None:
        """Replace the rows that list these patches; None takes one back. `loaded` is as for `put`."""
        before = listings(patch_ids=wanted)
        put_listings(self.write, wanted, None if loaded else self.made_at)
        self.note_rows(before, listings(patch_ids=wanted), loaded=loaded)
        if not loaded:
            self._withdraw([(Subject.PATCH.value, key, LISTED) for key, row in wanted.items() if not row])

    def note(self, place: Place, before: Json | None, after: Json | None, *, loaded: bool = False) -> None:
        """Add a step: what one field was before this edit, and is after it."""
        subject, key, field = place
        sides = {"before": before, "after": after, "loaded": loaded}
        self.steps.append({"subject": subject, "key": key, "field": field} | sides)

    def note_rows(
        self, before: Mapping[str, Json], after: Mapping[str, Json], *, loaded: bool = False
    ) -> None:
        """Note how two results of `listings` differ."""
        for key in sorted(before.keys() | after.keys()):
            if before.get(key) != after.get(key):
                was, now = ({"value": rows[key]} if key in rows else None for rows in (before, after))
                self.note((Subject.PATCH.value, key, LISTED), was, now, loaded=loaded)

    def store(self) -> Edit:
        """Save the edit with its steps, and return it."""
        # A reset leaves no override to bear its reason.
        is_kept = any(step["after"] and step["after"].get("reason") == self.reason for step in self.steps)
        why = f" ({self.reason})" if self.reason and not is_kept else ""
        summary = f"{self.summary}{why}"[: limits.TEXT_LENGTH]
        self.edit = Edit.objects.create(author=self.author, made_at=self.made_at, summary=summary)
        bulk.insert(EditStep, [step | {"edit_id": self.edit.id} for step in self.steps])
        self.write.changed = True
        return self.edit

    def signed(self, value: Any, reason: str = "") -> Json:
        """Return an override that this edit decides, in the form that steps hold."""
        return {
            "value": value,
            "reason": self.reason or reason,
            "author": self.author,
            "decided_at": self.made_at.isoformat(),
            "disputed": False,
        }

    def revised(self, override: Json) -> Json:
        """Return an earlier override as this edit affirms it, so that it beats other catalogs' since."""
        return override | {"revised_at": self.made_at.isoformat()}

    def _withdraw(self, places: Collection[Place]) -> None:
        signature = {"reason": self.reason, "author": self.author, "decided_at": self.made_at}
        if places:
            store_withdrawals(self.write, [_columns(place) | signature for place in places])

    def _decided(self, place: Place, value: Any, baseline: Baseline) -> dict[Place, Json | None]:
        """Return the override that a value or verdict calls for: None to delete it, nothing to leave it."""
        subject, _, field = place
        override = baseline.override(field)
        if isinstance(value, Verdict):
            if override is None or (value is Verdict.KEEP and not override.disputed):
                return {}
            if value is Verdict.KEEP:
                return {place: self.signed(override.value, override.reason)}
            value = baseline.derived(field)
            if value is None and subject == Subject.FEATURE and field in fields.NAMING_A_FEATURE:
                return {}  # a curator added it, so there is nothing to go back to
        value = baseline.curated[field] = fields.checked({field: value}, fields.CURATED[subject])[field]
        if override and same(value, override.value) and not same(value, baseline.derived(field)):
            is_news = override.disputed or self.reason not in ("", override.reason)
            return {place: self.signed(value, override.reason)} if is_news else {}
        # An override that says nothing new would only stop later scans from being heard.
        return {place: None if same(value, baseline.unedited(field)) else self.signed(value)}


@contextmanager
def editing(author: str, summary: str, reason: str = "") -> Iterator[Draft]:
    """Open a write with a draft, which is stored as an edit if it has any steps."""
    with writing() as write:
        draft = Draft(write, author, summary, values.text(reason))
        yield draft
        if draft.steps and draft.edit is None:
            draft.store()


def local_overrides(places: Collection[Place] | None = None) -> dict[Place, Json]:
    """Return the local overrides at these places, or all of them, in the form that steps hold."""
    overrides = Override.objects.filter(origin=Origin.LOCAL) if places is None else _overrides_at(places)
    return {(each.subject, each.key, each.field): _in_step_form(each) for each in overrides}


def _in_step_form(override: Override) -> Json:
    return {
        "value": override.value,
        "reason": override.reason,
        "author": override.author,
        "decided_at": override.decided_at and override.decided_at.isoformat(),
        "disputed": override.disputed,
    } | ({"revised_at": override.revised_at.isoformat()} if override.revised_at else {})


def _overrides_at(places: Collection[Place]) -> list[Override]:
    subjects, keys = {place[0] for place in places}, {place[1] for place in places}
    near = Override.objects.filter(subject__in=subjects, key__among=keys, origin=Origin.LOCAL)
    return [each for each in near if (each.subject, each.key, each.field) in places]


def _columns(place: Place) -> Json:
    return dict(zip(("subject", "key", "field"), place, strict=True))


def _row(place: Place, override: Json) -> Json:
    times = {
        name: values.optional(values.timestamp)(override.get(name)) for name in ("decided_at", "revised_at")
    }
    return _columns(place) | {"origin": Origin.LOCAL.value} | override | times
