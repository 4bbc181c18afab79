"""Undoes edits. Undoing is an edit like any other, so it is recorded and can itself be undone."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats import fields, values
from catalog.formats.fields import DECLARED, LISTED, SCANS
from catalog.formats.sections import checked_facts
from catalog.ingest.architectures import declare_architectures
from catalog.ingest.curation.baselines import DECLARING
from catalog.ingest.curation.edits import Draft, editing, local_overrides
from catalog.ingest.curation.holds import hold_again, settle_held
from catalog.ingest.curation.identities import await_patches
from catalog.ingest.curation.listings import listings
from catalog.ingest.curation.removals import remove_repository
from catalog.ingest.curation.scan_undoing import keys_in, put_scans, scan_state, scan_times, scans_in
from catalog.ingest.curation.withdrawals import Place
from catalog.ingest.families import declare_families
from catalog.ingest.features import settle_features
from catalog.ingest.repositories import declare_repository
from catalog.models import Architecture, Edit, EditStep, Patch, Repository, Snapshot
from catalog.queries.exports.curation import identity_objects

_TIME = values.optional(lambda value: values.timestamp(value).isoformat())
_SIGNATURE = {
    "reason": values.text,
    "author": values.text,
    "decided_at": _TIME,
    "revised_at": _TIME,
    "disputed": values.yes_or_no,
}
_ROW = {
    "repository": values.repository_name,
    "origin": values.name,
    "path": values.name,
    "line": values.optional(values.line_number),
    "facts": checked_facts,
}
_OTHER_STEPS = {
    (Subject.PATCH, LISTED),
    (Subject.REPOSITORY, SCANS),
    *((each, DECLARED) for each in DECLARING),
}


@dataclass(frozen=True)
class _EditedPlace:
    """One place as an edit first found it, and as it left it."""

    before: Json | None
    after: Json | None
    loaded: bool


def undo(edit_id: int, author: str) -> Edit:
    """Put back all that an edit changed. It is refused as a whole if any of that has been changed since."""
    with editing(author, "") as draft:
        edit = Edit.objects.get(id=edit_id)
        if edit.undone_by_id:
            raise InputError(f"“{edit}” is undone already.")
        draft.summary = f"Undid: {edit.summary}"
        _Undoing(draft, edit).run()
        if not draft.steps:
            raise InputError(f"Nothing is left of “{edit}” to undo.")
        edit.undone_by = draft.store()
        edit.save(update_fields=["undone_by"])
    return edit.undone_by


def projects_removed_by_undoing(edits: QuerySet[Edit]) -> QuerySet[Repository]:
    """Return the projects that these edits added. They leave with all their scans and rows."""
    steps = EditStep.objects.filter(edit__in=edits, edit__undone_by=None, before__isnull=True)
    return Repository.objects.filter(
        name__in=steps.filter(subject=Subject.REPOSITORY, field=DECLARED).values("key")
    )


class _Undoing:
    """The undoing of one edit, written into a draft."""

    def __init__(self, draft: Draft, edit: Edit) -> None:
        self.draft, self.edit = draft, edit
        self.steps = _net_steps(edit)
        self.later = _later_edits(edit, self.steps)

    def run(self) -> None:
        """Undo every step. Objects come back before what refers to them, and leave after it."""
        declared = sorted(self._steps_of(DECLARED).items(), key=lambda item: item[0][0] != Subject.REPOSITORY)
        for place, step in declared:
            if step.before is not None:
                self._declare(place, step)
        self._restore_rows()
        for place, step in self._steps_of(SCANS).items():
            self._restore_scans(place, step)
        self._restore_overrides()
        for place, step in reversed(declared):
            if step.before is None:
                self._declare(place, step)

    def _steps_of(self, field: str) -> dict[Place, _EditedPlace]:
        return {place: step for place, step in self.steps.items() if place[2] == field}

    def _is_left_to_undo(self, place: Place, before: object, after: object, present: object) -> bool:
        """Whether a place still is as the edit left it. Refuse if it has a third value by now."""
        if present == before != after:
            return False
        if place in self.later or present != after:
            raise self._refusal(place, self.later.get(place))
        return True

    def _refusal(self, place: Place, later: Edit | None, otherwise: str = "a load") -> InputError:
        _, key, field = place
        cause = (
            f"{later.author} has changed it since. Undo “{later}” first"
            if later
            else f"{otherwise} has changed it since"
        )
        words = {DECLARED: "listed values", LISTED: "listed row", SCANS: "newest scan"}
        what = words.get(field, field.replace("_", " "))
        return InputError(f"“{self.edit}” cannot be undone: it set the {what} of {key}, and {cause}.")

    def _restore_overrides(self) -> None:
        steps = {
            place: step for place, step in self.steps.items() if (place[0], place[2]) not in _OTHER_STEPS
        }
        stored = local_overrides(steps)
        decided: dict[Place, Json | None] = {}
        loaded: dict[Place, Json | None] = {}
        for place, step in steps.items():
            if not self._is_left_to_undo(place, *map(_value, (step.before, step.after, stored.get(place)))):
                continue
            before = step.before and self.draft.signed(None) | fields.checked(
                step.before, _SIGNATURE | {"value": fields.CURATED[place[0]][place[2]]}
            )
            if step.loaded:
                loaded[place] = before
            else:
                decided[place] = before and self.draft.revised(before)
        self.draft.put(decided)
        self.draft.put(loaded, loaded=True)

    def _restore_rows(self) -> None:
        steps = self._steps_of(LISTED)
        present = listings(patch_ids=[key for _, key, _ in steps])
        names = set(Repository.objects.values_list("name", flat=True))
        wanted: dict[bool, dict[str, Json | None]] = defaultdict(dict)
        for place, step in steps.items():
            if self._is_left_to_undo(place, bool(step.before), bool(step.after), place[1] in present):
                required = _ROW.keys() - {"line"}
                row = step.before and {"line": None} | fields.checked(step.before["value"], _ROW, required)
                if row and row["repository"] not in names:
                    raise InputError(
                        f"“{self.edit}” cannot be undone: {row['repository']} has left the catalog."
                    )
                wanted[step.loaded][place[1]] = row
        for loaded, rows in wanted.items():
            self.draft.put_rows(rows, loaded=loaded)

    def _restore_scans(self, place: Place, step: _EditedPlace) -> None:
        name = place[1]
        if not (step.before and step.after and Repository.objects.filter(name=name).exists()):
            return
        wanted, keys = step.before["value"], keys_in(step.before["value"])
        is_overtaken = (
            place in self.later
            or scan_times(name, keys) != step.after["value"]
            or Snapshot.objects.filter(repository=name, scanned_at__gt=self.edit.made_at).exists()
        )
        if is_overtaken and step.loaded:
            return  # later scans build on them, which is no reason to keep the rest of the file
        if is_overtaken:
            raise self._refusal(place, self.later.get(place), "a later scan")
        present = scan_state(name, keys)
        put_scans(self.draft.write, name, wanted)
        self.draft.note(place, {"value": present}, {"value": scan_times(name, keys)}, loaded=step.loaded)
        if step.loaded:
            return
        [[_, ref, present_at]], [[_, _, wanted_at]] = present["scans"], scan_times(name, keys)["scans"]
        if (present_at or "") > (wanted_at or ""):
            hold_again(name, scans_in(present)[0], values.timestamp(present_at), self.draft.author)
        else:
            settle_held(name, ref, f"Accepted again by {self.draft.author}.")

    def _declare(self, place: Place, step: _EditedPlace) -> None:
        """Put back what lists said of an object, or its absence."""
        subject, key, _ = place
        rows, write = DECLARING[subject].filter(pk=key), self.draft.write
        # A family or a feature of which nothing is said stays only while something else holds it.
        is_held = subject in (Subject.FAMILY, Subject.FEATURE)
        found = (said for said in rows.values_list("declared", flat=True) if said or not is_held)
        present = next(({"value": said} for said in found), None)
        if present == step.before:
            return
        if step.before is not None and present != step.after:
            raise self._refusal(place, self.later.get(place))
        self.draft.note(place, present, step.before, loaded=step.loaded)
        write.changed = True
        said = step.before["value"] if step.before else {}
        if subject == Subject.FEATURE:
            settle_features(write, {values.feature_id(key): fields.checked(said, fields.LISTED_FEATURE)})
            return
        rows.update(declared={})
        if subject == Subject.FAMILY:
            declare_families(write, [fields.checked(said, fields.FAMILY) | {"name": values.identifier(key)}])
            write.stale.families.add(key)
        elif step.before is None and subject == Subject.REPOSITORY:
            self._remove_repository(key, loaded=step.loaded)
        elif step.before is None:
            self._remove_architecture(key)
        elif subject == Subject.REPOSITORY:
            said = fields.checked(said, fields.LISTED_REPOSITORY)
            declare_repository(write, said | {"name": values.repository_name(key)})
        else:
            said = fields.checked(said, fields.LISTED_ARCHITECTURE)
            declare_architectures(write, [said | {"name": values.architecture_name(key)}])

    def _remove_repository(self, name: str, *, loaded: bool) -> None:
        """Remove a project. Its rows are steps of the undoing too, so that they come back with it."""
        self.draft.put_rows(dict.fromkeys(listings(repositories=[name])), loaded=loaded)
        identities = identity_objects(Patch.objects.filter(repository=name))
        remove_repository(self.draft.write, name)
        await_patches(self.draft.write, identities)

    def _remove_architecture(self, name: str) -> None:
        """Remove an architecture. Its links would keep its page, so they go as steps too."""
        write = self.draft.write
        write.stale.architectures.add(name)
        if name in write.index.model_classes() or name in write.families.architectures:
            return  # it would have a page without this edit too
        linked = Patch.objects.filter(architectures=name).prefetch_related("architectures")
        others = {
            patch.id: {
                "architectures": [each.name for each in patch.architectures.all() if each.name != name]
            }
            for patch in linked
        }
        if others:
            self.draft.decide(Subject.PATCH, others)
        families = (
            Architecture.objects.filter(name=name).exclude(family=None).values_list("family", flat=True)
        )
        write.stale.families.update(families)
        Architecture.objects.filter(name=name).delete()


def _net_steps(edit: Edit) -> dict[Place, _EditedPlace]:
    """Return each place that an edit changed, with its first `before` and its last `after`."""
    net: dict[Place, _EditedPlace] = {}
    for step in edit.steps.order_by("id"):
        place = step.subject, step.key, step.field
        # A loaded backup may hold anything here.
        known = step.field in fields.CURATED.get(step.subject, ()) or (place[0], place[2]) in _OTHER_STEPS
        if not known or not all(_is_side(side) for side in (step.before, step.after)):
            raise InputError(f"The record of “{edit}” is damaged, so it cannot be undone.")
        net[place] = _EditedPlace(net[place].before if place in net else step.before, step.after, step.loaded)
    # Version 1.0.0 noted a new row as a patch that had been hidden by nobody.
    added = [
        key for (_, key, field), step in net.items() if field == "hidden" and step.before == {"value": True}
    ]
    for key, row in listings(patch_ids=added).items() if added else ():
        del net[Subject.PATCH, key, "hidden"]
        net[Subject.PATCH.value, key, LISTED] = _EditedPlace(None, {"value": row}, loaded=False)
    return net


def _later_edits(edit: Edit, places: Collection[Place]) -> dict[Place, Edit]:
    """Return, for each place that later edits have changed, the one to undo next.

    An edit and its undoing cancel out.
    """
    steps = EditStep.objects.filter(edit__gt=edit.id, key__among={key for _, key, _ in places})
    rows = steps.order_by("edit_id").values_list("subject", "key", "field", "edit", "edit__undone_by")
    in_effect: dict[Place, list[tuple[int, int | None]]] = defaultdict(list)
    for subject, key, field, edit_id, undone_by in rows.distinct():
        stack = in_effect[subject, key, field]
        if stack and stack[-1][1] == edit_id:
            stack.pop()
        else:
            stack.append((edit_id, undone_by))
    newest = {
        place: edit_id
        for place, stack in in_effect.items()
        for edit_id, undone_by in stack
        if undone_by is None and place in places
    }
    edits = {each.id: each for each in Edit.objects.filter(id__among=set(newest.values()))}
    return {place: edits[edit_id] for place, edit_id in newest.items()}


def _is_side(side: object) -> bool:
    """Whether this can be a step's `before` or `after`."""
    return side is None or (isinstance(side, dict) and "value" in side)


def _value(override: Json | None) -> list[object]:
    """Return an override's value in a list, so that no override differs from one whose value is None."""
    return [override["value"]] if override else []
