"""The admin of overrides, withdrawals and awaited patches."""

from collections import defaultdict
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from catalog.admin.base import CatalogAdmin, announce, author, link, object_url, shown, with_detail
from catalog.domain.scan import Json
from catalog.domain.vocabulary import Subject
from catalog.formats.fields import ADDED
from catalog.formats.statements import shorten
from catalog.ingest.curation.edits import Verdict, editing
from catalog.models import AwaitedPatch, Override, Withdrawal
from catalog.queries.pages.desk import waiting_overrides


class WaitingFilter(admin.SimpleListFilter):
    title = "need for attention"
    parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [("waiting", "Waiting for a scan")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(id__in=waiting_overrides().values("id")) if self.value() else queryset


@admin.register(Withdrawal)
class WithdrawalAdmin(CatalogAdmin[Withdrawal]):
    list_display = fields = ("field", "subject", "key", "reason", "author", "decided_at")
    list_filter = ["subject", "field", "author"]
    search_fields = ["key", "reason"]


@admin.register(AwaitedPatch)
class AwaitedPatchAdmin(CatalogAdmin[AwaitedPatch]):
    list_display = ["__str__", "id"]
    fields = ["id", "repository", "code"]
    search_fields = ["id", "repository"]


@admin.register(Override)
class OverrideAdmin(CatalogAdmin[Override]):
    list_display = ["field", "of", "short_value", "decided", "dispute"]
    list_filter = [WaitingFilter, "origin", "disputed", "subject", "field", "author"]
    search_fields = ["key", "reason", "value"]
    fields = ["of", "field", "value", "reason", "origin", "author", "decided_at", "disputed"]
    actions = ["reset", "keep"]

    @admin.display(description="Of", ordering="key")
    def of(self, override: Override) -> SafeString:
        return link(object_url(override.subject, override.key), f"{override.subject} {override.key}")

    @admin.display(description="Value")
    def short_value(self, override: Override) -> SafeString:
        return with_detail(shorten(shown(override.value)), override.reason)

    @admin.display(description="Decided", ordering="decided_at")
    def decided(self, override: Override) -> SafeString:
        day = f"{override.decided_at:%Y-%m-%d}" if override.decided_at else ""
        return with_detail(override.author or override.origin, day)

    @admin.display(description="Disputed", ordering="disputed")
    def dispute(self, override: Override) -> str | None:
        return "disputed" if override.disputed else None

    @admin.action(description="Reset to derived", permissions=["curate"])
    def reset(self, request: HttpRequest, rows: QuerySet[Override]) -> None:
        _pass_verdict(request, rows, Verdict.RESET, "Reset curated values to derived")

    @admin.action(description="Keep, though disputed", permissions=["curate"])
    def keep(self, request: HttpRequest, rows: QuerySet[Override]) -> None:
        _pass_verdict(request, rows, Verdict.KEEP, "Kept disputed values")


def _pass_verdict(request: HttpRequest, rows: QuerySet[Any], verdict: Verdict, summary: str) -> None:
    """Reset or keep the selected overrides, as one edit."""
    decisions: dict[str, dict[str, Json]] = defaultdict(lambda: defaultdict(dict))
    for subject, key, field in rows.exclude(field=ADDED).values_list("subject", "key", "field"):
        decisions[subject][key][field] = verdict
    with editing(author(request), summary) as draft:
        for subject, objects in decisions.items():
            draft.decide(Subject(subject), objects)
        if verdict is Verdict.RESET:  # nothing is derived for these yet, so they just go
            waiting = waiting_overrides().filter(id__in=rows.values("id"))
            draft.put(dict.fromkeys(waiting.values_list("subject", "key", "field")))
        draft.summary = f"{summary}: {len(draft.steps):,}"
    announce(request, draft.edit)
