"""The admin of edits: their history, and undoing them."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from catalog.admin import bulk
from catalog.admin.base import CatalogAdmin, announce, author, link, object_url, shown
from catalog.admin.bulk_form import is_confirmed
from catalog.domain.errors import InputError
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import CURATED, DECLARED, LISTED, SCANS
from catalog.ingest.curation.baselines import baselines
from catalog.ingest.curation.undoing import projects_removed_by_undoing, undo
from catalog.ingest.write import Write
from catalog.models import Edit, EditStep, Patch
from catalog.queries.symbols import current_index

_SHOWN_STEPS = 100


class ObjectFilter(admin.SimpleListFilter):
    """Keeps the edits of one object. Its History button sets this, as `subject:key`."""

    title = "object"
    parameter_name = "of"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        chosen = request.GET.get(self.parameter_name)
        return [(chosen, chosen.replace(":", " ", 1))] if chosen else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        subject, _, key = (self.value() or "").partition(":")
        return queryset.filter(id__in=EditStep.objects.filter(subject=subject, key=key).values("edit"))


@admin.register(EditStep)
class EditStepAdmin(CatalogAdmin[EditStep]):
    list_display = ["field", "of", "was", "became", "edit"]
    list_filter = ["subject", "field"]
    search_fields = ["key", "edit__author"]
    fields = ["edit", "of", "field", "was", "became"]

    @admin.display(description="Of")
    def of(self, step: EditStep) -> SafeString:
        return _object_link(step, {})

    @admin.display(description="Before")
    def was(self, step: EditStep) -> str:
        return _side_in_words(step, step.before)

    @admin.display(description="After")
    def became(self, step: EditStep) -> str:
        return _side_in_words(step, step.after)


@admin.register(Edit)
class EditAdmin(CatalogAdmin[Edit]):
    change_form_template = "admin/catalog/edit/change_form.html"
    list_display = ["summary", "author", "made_at", "undone"]
    list_filter = [ObjectFilter, "author", "made_at"]
    list_select_related = ["undone_by"]
    search_fields = ["summary", "author"]
    fields = ["author", "made_at", "undone_by"]
    actions = ["undo"]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        edit = context["original"]
        steps = list(edit.steps.order_by("id")[:_SHOWN_STEPS])
        names = {patch.id: str(patch) for patch in Patch.objects.filter(id__in=[step.key for step in steps])}
        unedited = _unedited_values(steps)
        rows = [
            (
                _object_link(step, names),
                step.field,
                *(
                    _side_in_words(step, side, unedited.get(step.id, ""))
                    for side in (step.before, step.after)
                ),
            )
            for step in steps
        ]
        context |= {"title": edit.summary, "subtitle": None, "steps": rows, "step_count": edit.steps.count()}
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description="Undone")
    def undone(self, edit: Edit) -> SafeString | None:
        undoing = edit.undone_by
        return link(object_url("edit", undoing.id), f"by {undoing.author}") if undoing else None

    @admin.action(description="Undo", permissions=["curate"])
    def undo(self, request: HttpRequest, rows: QuerySet[Edit]) -> HttpResponse | None:
        lost = projects_removed_by_undoing(rows).filter(snapshots__isnull=False).distinct()
        if lost and not is_confirmed(request):
            warning = (
                f"This takes {', '.join(map(str, lost))} out of the catalog, with every scan and patch. "
                "Undoing this in turn brings back its listed rows, but not its scans."
            )
            return bulk.ask(self, request, "Undo", rows, warning=warning)
        try:
            with transaction.atomic():
                newest_first = list(rows.order_by("-id").values_list("id", flat=True))
                undoings = [undo(edit_id, author(request)) for edit_id in newest_first]
        except InputError as error:
            messages.error(request, f"{error} Nothing was changed.")
        else:
            for undoing in undoings:
                announce(request, undoing)
        return None


def _object_link(step: EditStep, names: dict[str, str]) -> SafeString:
    subject = step.subject if step.subject in list(Subject) else Subject.PATCH
    return link(object_url(subject, step.key), names.get(step.key, step.key))


def _unedited_values(steps: list[EditStep]) -> dict[int, str]:
    """Return what each step's field would be today without a local override."""
    write = Write(current_index())
    found: dict[int, str] = {}
    for subject in Subject:
        own = [step for step in steps if step.subject == subject and step.field in CURATED[subject]]
        known = baselines(write, subject, {step.key for step in own})
        found |= {step.id: shown(known[step.key].unedited(step.field)) for step in own if step.key in known}
    return found


def _side_in_words(step: EditStep, override: Any, unedited: str = "") -> str:
    """Return a step's `before` or `after` in words."""
    if step.field in (LISTED, SCANS):
        return _evidence_in_words(step.field, override.get("value") if isinstance(override, dict) else None)
    if not isinstance(override, dict):
        return "(not in the catalog)" if step.field == DECLARED else f"{unedited} (not curated)".strip()
    if step.field == DECLARED and not override.get("value"):
        return "in the catalog"
    why = f" ({override['reason']})" if override.get("reason") else ""
    return shown(override.get("value")) + (", disputed" if override.get("disputed") else "") + why


def _evidence_in_words(field: str, value: Any) -> str:
    """Return a listed row, or some scans, in words. A loaded backup may hold anything here."""
    try:
        if field == LISTED:
            return f"{value['path']}: {value['facts'].get('statement') or value['facts']['written']}"
        return (
            ", ".join(f"{kind} {ref[:12]} of {at[:16]}" for kind, ref, at in value["scans"] if at) or "(none)"
        )
    except (TypeError, KeyError, ValueError, AttributeError):
        return "(not listed)" if field == LISTED else "(none)"
