"""Undoing is an edit like any other, so it is recorded and can itself be undone."""

from django.db.models import QuerySet

from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats import fields, values
from catalog.ingest.architectures import declare_architectures
from catalog.ingest.baselines import DECLARING
from catalog.ingest.edits import DECLARED, Draft, Place, editing, local_overrides
from catalog.ingest.families import declare_families
from catalog.ingest.features import settle_features
from catalog.ingest.repositories import declare_repository
from catalog.models import Architecture, Edit, EditStep, Patch, Repository, Sighting

_SIGNATURE = {
    "reason": values.text,
    "author": values.text,
    "decided_at": values.optional(lambda value: values.moment(value).isoformat()),
    "disputed": values.yes_or_no,
}


def undo(edit_id: int, author: str) -> Edit:
    """Refused as a whole if any of its values has been changed since."""
    with editing(author, "") as draft:
        edit = Edit.objects.get(id=edit_id)
        if edit.undone_by_id:
            raise InputError(f"“{edit}” is undone already.")
        draft.summary = f"Undid: {edit.summary}"
        steps = _net(edit)
        declarations = {place: sides for place, sides in steps.items() if place[2] == DECLARED}
        overrides = {place: sides for place, sides in steps.items() if place[2] != DECLARED}
        stored = local_overrides(overrides)
        for place, (before, after) in overrides.items():
            if _value(stored.get(place)) not in (_value(after), _value(before)):
                raise _changed_since(edit, place)
        for place, (before, after) in declarations.items():
            declare = (
                _declare_family_or_feature if place[0] in (Subject.FAMILY, Subject.FEATURE) else _declare
            )
            declare(draft, edit, place, before, after)
        draft.put({place: _restored(draft, place, before) for place, (before, _) in overrides.items()})
        if not draft.steps:
            raise InputError(f"Nothing is left of “{edit}” to undo.")
        edit.undone_by = draft.store()
        edit.save(update_fields=["undone_by"])
    return edit.undone_by


def projects_removed_by_undoing(edits: QuerySet[Edit]) -> QuerySet[Repository]:
    """The projects that these edits added. They leave with all that was scanned or listed for them."""
    steps = EditStep.objects.filter(edit__in=edits, edit__undone_by=None, before__isnull=True)
    return Repository.objects.filter(
        name__in=steps.filter(subject=Subject.REPOSITORY, field=DECLARED).values("key")
    )


def _net(edit: Edit) -> dict[Place, tuple[Json | None, Json | None]]:
    """Each place that the edit touched, as it first found it and as it left it."""
    net: dict[Place, tuple[Json | None, Json | None]] = {}
    for step in edit.steps.order_by("id"):
        place = step.subject, step.key, step.field
        # A loaded backup may hold anything here.
        known = step.field in fields.CURATED.get(step.subject, ()) or step.field == DECLARED
        if not known or not all(_is_side(side) for side in (step.before, step.after)):
            raise InputError(f"The record of “{edit}” is damaged, so it cannot be undone.")
        net[place] = net.get(place, (step.before,))[0], step.after
    return net


def _is_side(side: object) -> bool:
    return side is None or (isinstance(side, dict) and "value" in side)


def _value(override: Json | None) -> list[object]:
    return [override["value"]] if override else []


def _restored(draft: Draft, place: Place, before: Json | None) -> Json | None:
    if before is None:
        return None
    checks = _SIGNATURE | {"value": fields.CURATED[place[0]][place[2]]}
    return draft.signed(None) | fields.checked(before, checks)


def _changed_since(edit: Edit, place: Place) -> InputError:
    subject, key, field = place
    later = Edit.objects.filter(
        id__gt=edit.id, undone_by=None, steps__subject=subject, steps__key=key, steps__field=field
    ).first()
    cause = (
        f"{later.author} has changed it since. Undo “{later}” first"
        if later
        else "a load has changed it since"
    )
    what = "listed values" if field == DECLARED else field.replace("_", " ")
    return InputError(f"“{edit}” cannot be undone: it set the {what} of {key}, and {cause}.")


def _declare(draft: Draft, edit: Edit, place: Place, wanted: Json | None, expected: Json | None) -> None:
    """Put back what lists said of a repository or an architecture, or the object's absence."""
    subject, name, _ = place
    is_repository = subject == Subject.REPOSITORY
    rows = (Repository if is_repository else Architecture).objects.filter(name=name)
    present = next(({"value": said} for said in rows.values_list("declared", flat=True)), None)
    if present == wanted:
        return
    if wanted is not None and present != expected:
        raise _changed_since(edit, place)
    draft.note(place, present, wanted)
    draft.write.changed = True
    if not is_repository:
        draft.write.stale.architectures.add(name)
    rows.update(declared={})
    if wanted is None and is_repository:
        _remove_repository(draft, name)
    elif wanted is None:
        Architecture.objects.filter(name=name, linked_patches=None).delete()
    elif is_repository:
        said = fields.checked(wanted["value"], fields.LISTED_REPOSITORY)
        declare_repository(draft.write, said | {"name": values.repository_name(name)})
    else:
        said = fields.checked(wanted["value"], fields.LISTED_ARCHITECTURE)
        declare_architectures(draft.write, [said | {"name": values.architecture_name(name)}])


def _declare_family_or_feature(
    draft: Draft, edit: Edit, place: Place, wanted: Json | None, expected: Json | None
) -> None:
    """Put back what lists said of it. If that is nothing, it stays only while something else holds it."""
    subject, key, _ = place
    rows = DECLARING[subject].filter(pk=key)
    present = next(({"value": said} for said in rows.values_list("declared", flat=True) if said), None)
    if present == wanted:
        return
    if wanted is not None and present != expected:
        raise _changed_since(edit, place)
    draft.note(place, present, wanted)
    said = wanted["value"] if wanted else {}
    if subject == Subject.FEATURE:
        settle_features(draft.write, {values.feature_id(key): fields.checked(said, fields.LISTED_FEATURE)})
        return
    rows.update(declared={})
    declare_families(draft.write, [fields.checked(said, fields.FAMILY) | {"name": values.identifier(key)}])
    draft.write.stale.families.add(key)


def _remove_repository(draft: Draft, name: str) -> None:
    """Overrides of its patches stay, and apply again if the project comes back."""
    repository = Repository.objects.get(name=name)
    patches = Patch.objects.filter(repository=repository)
    draft.write.stale.every_architecture = draft.write.stale.layout = True
    draft.write.stale.targets.update(patches.exclude(target=None).values_list("target", flat=True))
    draft.write.stale.families.update(patches.exclude(family=None).values_list("family_links", flat=True))
    Sighting.objects.filter(snapshot__repository=repository).delete()
    patches.delete()
    repository.features.all().delete()
    repository.files.all().delete()
    repository.snapshots.all().delete()
    repository.delete()
