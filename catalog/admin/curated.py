"""The admin of a model whose fields curators can override."""

from copy import copy
from functools import partial
from itertools import dropwhile, islice
from typing import Any, ClassVar

from django.contrib import messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.templatetags.admin_urls import add_preserved_filters
from django.contrib.admin.utils import unquote
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import redirect

from catalog.admin.base import CatalogAdmin, Row, announce, author, has_perms, list_url, object_url
from catalog.admin.forms import CuratedForm
from catalog.admin.typed import NOT_SAVED, typed_before_login, typist
from catalog.domain.errors import InputError
from catalog.domain.scan import Json
from catalog.ingest.curation.edits import Draft, Verdict, editing
from catalog.ingest.transaction import lock_catalog
from catalog.models import Edit

_RECENT_EDITS = 5
_MARKING = {"hidden": "Hid", "verified": "Verified"}


class CuratedAdmin(CatalogAdmin[Row]):
    """An admin that saves each form as an edit, and never saves the model."""

    change_form_template = "admin/desk/curated_form.html"
    curation_form: ClassVar[type[CuratedForm]]
    addition_form: ClassVar[type[CuratedForm]]

    def add_object(self, draft: Draft, form: CuratedForm) -> str:
        """Add what the form describes, and return its key."""
        raise NotImplementedError

    def decide(self, draft: Draft, key: str, decisions: Json) -> None:
        """Give an object the values that its form was saved with."""
        draft.decide(self.curation_form.subject, {key: decisions})

    def has_add_permission(self, request: HttpRequest) -> bool:
        return has_perms(request, f"add_{self.opts.model_name}")

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.has_curate_permission(request)

    def get_fieldsets(self, request: HttpRequest, obj: Row | None = None) -> list[Any]:
        return []  # the form lays itself out

    def get_form(
        self, request: HttpRequest, obj: Row | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        typed = request.META.get("patchatlas.typed")
        return partial(
            self.curation_form if obj else self.addition_form,
            *([typed] if typed else []),
            refusal=NOT_SAVED if typed else request.META.get("patchatlas.refusal", ""),
            editable=obj is None or self.has_curate_permission(request),
            author=author(request),
        )

    def changeform_view(
        self,
        request: HttpRequest,
        object_id: str | None = None,
        form_url: str = "",
        extra_context: dict[str, Any] | None = None,
    ) -> HttpResponse:
        view = partial(super().changeform_view, request, object_id, form_url, extra_context)
        if request.method != "POST":
            request.META["patchatlas.typed"] = typed_before_login(request)
            return view()
        try:
            with transaction.atomic():
                lock_catalog()  # nobody writes between the look for other people's changes and the save
                following = self._next_page(request, object_id) if "_next" in request.POST else None
                response = view()
        except InputError as error:
            request.META["patchatlas.refusal"] = str(error)  # the form shows it, with all that was typed
            return view()
        return redirect(following) if following and isinstance(response, HttpResponseRedirect) else response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        context["typist"] = typist(request)
        if original := context["original"]:
            edits = Edit.objects.filter(steps__subject=self.curation_form.subject, steps__key=original.pk)
            context |= {
                "recent_edits": edits.distinct()[:_RECENT_EDITS],
                "title": str(original),
                "subtitle": None,
            }
            context |= self.facts(original)
        return super().render_change_form(request, context, *args, **kwargs)

    def facts(self, obj: Row) -> dict[str, Any]:
        """Return more context for the object's page."""
        return {}

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Row:
        with editing(author(request), "", form.cleaned_data["why"]) as draft:
            key = self._change_object(draft, form) if change else self.add_object(draft, form)
        announce(request, draft.edit)
        if theirs := [name for name in form.changed_by_others if name not in form.decisions]:
            messages.warning(
                request, f"Meanwhile someone else changed the {_in_words(theirs)}. That is kept."
            )
        return self.get_queryset(request).get(pk=key)

    def save_model(self, request: HttpRequest, obj: Row, form: Any, change: bool) -> None:
        """Do nothing: `save_form` has made the edit, and the columns follow from it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """Do nothing: links are part of the same edit."""

    def response_add(
        self, request: HttpRequest, obj: Row, post_url_continue: str | None = None
    ) -> HttpResponse:
        return redirect(
            request.get_full_path() if "_addanother" in request.POST else self._page(request, obj.pk)
        )

    def response_change(self, request: HttpRequest, obj: Row) -> HttpResponse:
        if "_continue" in request.POST:
            return redirect(self._page(request, obj.pk))
        return self.response_post_save_change(request, obj)

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return redirect(list_url("edit", of=f"{self.curation_form.subject}:{unquote(object_id)}"))

    def _change_object(self, draft: Draft, form: CuratedForm) -> str:
        """Write a form's decisions and reasons into the draft, and word its summary. Return the key."""
        decisions = dict.fromkeys(form.answered_disputes(), Verdict.KEEP) | form.decisions
        self.decide(draft, form.instance.pk, decisions)
        fields = [step["field"] for step in draft.steps if step["subject"] == form.subject]
        reasons = form.reasons
        if draft.reason and not fields:
            reasons = dict.fromkeys(form.latest_decided(), draft.reason) | reasons
            if not reasons:
                raise InputError(
                    "“Why” explains a curated value, and there is none here. Nothing was saved. "
                    "Change a field as well, or move the text to the note."
                )
        if reasons:
            draft.reword(form.subject, form.instance.pk, reasons)
        if not fields:
            draft.summary = f"Changed the reason for the {_in_words(list(reasons))} of {form.instance}"
        elif len(fields) == 1 and fields[0] in _MARKING and form.decisions.get(fields[0]) is True:
            draft.summary = f"{_MARKING[fields[0]]} {form.instance}"
        else:
            verb = "Changed" if form.decisions else "Kept"
            draft.summary = f"{verb} the {_in_words(fields)} of {form.instance}"
        return str(form.instance.pk)

    def _page(self, request: HttpRequest, key: object) -> str:
        context: dict[str, Any] = {
            "preserved_filters": self.get_preserved_filters(request),
            "opts": self.opts,
        }
        return add_preserved_filters(context, object_url(str(self.opts.model_name), key))

    def _next_page(self, request: HttpRequest, object_id: str | None) -> str | None:
        """Return the next object's page in the curator's list. Ask before the save changes that list."""
        listing = copy(request)
        filters = QueryDict(request.GET.get("_changelist_filters", "").replace("%00", ""), mutable=True)
        filters.pop("p", None)
        listing.GET = filters  # type: ignore[assignment]
        try:
            rows = self.get_changelist_instance(listing).queryset
        except IncorrectLookupParameters:
            return None
        key = unquote(object_id or "")
        keys = rows.values_list("pk", flat=True)
        if rows.filter(pk=key).exists():
            following = next(islice(dropwhile(key.__ne__, keys.iterator()), 1, None), None)
        else:
            following = keys.first()
        return self._page(request, following) if following else None


def _in_words(fields: list[str]) -> str:
    """Return field names as a phrase: "role, target and note"."""
    words = {
        "verified": "verified mark",
        "hidden": "hidden mark",
        "upstream_url": "upstream link",
        "except": "exceptions",
    }
    *most, last = [words.get(field, field.replace("_", " ")) for field in fields] or [""]
    return f"{', '.join(most)} and {last}" if most else last
