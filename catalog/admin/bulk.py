"""Bulk actions. Each is one edit, so one undo takes it back."""

from collections.abc import Callable, Iterable
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from catalog.admin.base import announce, author, desk_page, shown
from catalog.admin.bulk_form import APPEND, ValueForm
from catalog.admin.bulk_form import is_confirmed as is_confirmed  # 1.0.0 defined it here
from catalog.admin.forms import CuratedForm
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats.statements import shorten
from catalog.ingest.curation.edits import editing

Action = Callable[[Any, HttpRequest, QuerySet[Any]], HttpResponse | None]
_PLURALS = {
    Subject.PATCH: "patches",
    Subject.ARCHITECTURE: "architectures",
    Subject.REPOSITORY: "repositories",
    Subject.FAMILY: "families",
    Subject.FEATURE: "features",
}


def decide_all(
    request: HttpRequest, subject: Subject, decisions: dict[str, Json], summary: str, why: str = ""
) -> None:
    """Save decisions as one edit, and announce it. `summary` has `{}` for the number of changed objects."""
    try:
        with editing(author(request), "", why) as draft:
            count = draft.decide(subject, decisions)
            draft.summary = summary.replace(
                "{}", f"{count:,} {subject if count == 1 else _PLURALS[subject]}", 1
            )
    except InputError as error:
        messages.error(request, f"Nothing was changed: {error}")
    else:
        announce(request, draft.edit)


def keys(rows: QuerySet[Any]) -> Iterable[str]:
    return rows.order_by().values_list("pk", flat=True)


def action(name: str, description: str, permission: str = "curate") -> Callable[[Action], Action]:
    """Return a decorator that names a function and declares it as an action."""

    def declare(function: Action) -> Action:
        function.__name__ = name
        return admin.action(description=description, permissions=[permission])(function)

    return declare


def mark(
    name: str, description: str, summary: str, decision: Json, subject: Subject = Subject.PATCH
) -> Action:
    """Return an action that gives every selected object the same values, with nothing to ask."""

    @action(name, description)
    def run(_: Any, request: HttpRequest, rows: QuerySet[Any]) -> None:
        decide_all(request, subject, dict.fromkeys(keys(rows), decision), summary)

    return run


def set_field(source: type[CuratedForm], field: str, description: str) -> Action:
    """Return an action that asks for one value, with the control and the checks of the object's own form."""

    @action(f"set_{field}", f"{description}…")
    def run(model_admin: Any, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        form = ValueForm(request, source, field, rows)
        if not form.is_valid():
            return ask(model_admin, request, description, rows, form=form)
        verb = (
            "Extended the {} of {{}} with"
            if form.cleaned_data.get("existing") == APPEND
            else "Set the {} of {{}} to"
        )
        summary = f"{verb.format(field.replace('_', ' '))} “{shorten(shown(form.cleaned_data[field]))}”"
        decide_all(request, source.subject, form.decisions(), summary, form.cleaned_data["why"])
        return None

    return run


def ask(
    model_admin: Any, request: HttpRequest, title: str, rows: QuerySet[Any], **context: Any
) -> HttpResponse:
    """Return the page between choosing an action and running it. It posts the same selection back."""
    carried = ("action", "select_across", ACTION_CHECKBOX_NAME)
    context |= {
        "title": title,
        "opts": model_admin.opts,
        "count": rows.count(),
        "sample": rows[:10],
        "carried": [(name, value) for name in carried for value in request.POST.getlist(name)],
        "media": model_admin.media + context["form"].media if "form" in context else model_admin.media,
    }
    return desk_page(request, "admin/desk/ask.html", context)
