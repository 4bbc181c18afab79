"""What the admins of all models share."""

from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.contrib.auth.models import User
from django.db.models import Case, Count, Model, QuerySet, When
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from catalog.admin.typed import NOT_SAVED, typed_before_login, typist
from catalog.domain import limits
from catalog.models import Edit
from catalog.queries.search.matching import search

Row = TypeVar("Row", bound=Model)


class CatalogAdmin(admin.ModelAdmin[Row]):
    """An admin that is read-only unless a subclass says otherwise. Actions need the permission `curate`."""

    list_per_page = 50
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def has_curate_permission(self, request: HttpRequest) -> bool:
        return has_perms(request, f"change_{self.opts.model_name}")

    def has_scan_permission(self, request: HttpRequest) -> bool:
        return has_perms(request, "add_job")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Row], search_term: str
    ) -> tuple[QuerySet[Row], bool]:
        """Search as the public pages do, where the model has a search column."""
        term = " ".join(search_term.replace("\0", "")[: limits.QUERY_LENGTH].split()[: limits.QUERY_WORDS])
        if term and self.opts.pk.name == "name" and request.path == reverse("admin:autocomplete"):
            queryset = _nearest_first(queryset, term)
        if term and "search_text" in self.search_fields:
            return search(queryset, term), False
        return super().get_search_results(request, queryset, term)

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Row | None:
        return None if "\0" in object_id else super().get_object(request, object_id, from_field)

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if "%00" in request.get_full_path():  # PostgreSQL refuses to compare with a NUL
            return redirect(request.path)
        if typed := typed_before_login(request):
            self._ask_again(request, typed)
        title = {"title": str(self.opts.verbose_name_plural).capitalize()}
        return super().changelist_view(request, title | (extra_context or {}))

    def _ask_again(self, request: HttpRequest, typed: QueryDict) -> None:
        """Make this request reopen a bulk action's question. Only an action that ends in … has one."""
        chosen = self.get_actions(request).get(str(typed.get("action")))
        if chosen and chosen[2].endswith("…"):
            typed.pop("confirmed", None)
            request.FILES  # noqa: B018  (read now, since the first reading replaces `POST`)
            request.method, request.POST = "POST", typed  # type: ignore[assignment]
            messages.warning(request, NOT_SAVED)


def _nearest_first(rows: QuerySet[Row], term: str) -> QuerySet[Row]:
    """Put exact and prefix matches first. Enter takes a menu's first choice, which must be the nearest."""
    rank = Case(When(name__iexact=term, then=0), When(name__istartswith=term, then=1), default=2)
    return rows.order_by(rank, *rows.query.order_by, "name")


class NamesFilter(admin.SimpleListFilter):
    """A filter whose choices come from a small table, where Django's own would read a large one."""

    parameter_name: str
    column = ""  # what it compares, where that is not the parameter's name

    def names(self) -> Iterable[str]:
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [(name, name) for name in self.names()]

    def get_facet_queryset(self, changelist: Any) -> dict[str, int]:
        """Return each choice's count from one query, where Django would run a subquery for each."""
        rows = changelist.get_queryset(self.request, exclude_parameters=self.expected_parameters())
        counts = dict(rows.order_by().values_list(self.column or self.parameter_name).annotate(Count("pk")))
        return {f"{at}__c": counts.get(name, 0) for at, (name, _) in enumerate(self.lookup_choices)}

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return (
            queryset.filter(**{self.column or self.parameter_name: self.value()})
            if self.value()
            else queryset
        )


def has_perms(request: HttpRequest, *permissions: str) -> bool:
    """Whether the user has all of these permissions of the catalog."""
    user = request.user
    return isinstance(user, User) and user.has_perms([f"catalog.{each}" for each in permissions])


def author(request: HttpRequest) -> str:
    return request.user.get_username()


def desk_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Render a template with the admin's context."""
    return TemplateResponse(
        request, template, admin.site.each_context(request) | {"typist": typist(request)} | context
    )


def list_url(model: str, **filters: object) -> str:
    return reverse(f"admin:catalog_{model}_changelist") + (
        f"?{urlencode(filters, safe='/')}" if filters else ""
    )


def object_url(model: str, key: object) -> str:
    return reverse(f"admin:catalog_{model}_change", args=[quote(str(key))])


def link(url: str, text: object) -> SafeString:
    return format_html('<a href="{}">{}</a>', url, text)


def with_detail(text: object, detail: object) -> SafeString:
    """Return a cell of two lines, the second one quieter."""
    return format_html('{}<small class="detail">{}</small>', text, detail)


def shown(value: object) -> str:
    """Return a field's value in words."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(f"({shown(each)})" if isinstance(each, dict) else str(each) for each in value)
    if isinstance(value, dict):
        value = "; ".join(f"{name}: {shown(each)}" for name, each in value.items())
    return str(value or "none")


def announce(request: HttpRequest, edit: Edit | None) -> None:
    """Tell the curator what an edit did, with a link to undo it."""
    if edit is None:
        messages.info(request, "Nothing was changed.")
    else:
        review = link(object_url("edit", edit.id), "Review or undo")
        messages.success(request, format_html("{}. {}", edit.summary, review))
