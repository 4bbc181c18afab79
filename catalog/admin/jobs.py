"""The admin of jobs and uploads, where held scans are accepted."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.safestring import SafeString

from catalog.admin.base import CatalogAdmin, announce, author, list_url
from catalog.domain.errors import InputError
from catalog.ingest.curation.additions import accept_scan
from catalog.ingest.curation.edits import editing
from catalog.ingest.curation.holds import held_at, held_scan, overtaking_scan
from catalog.ingest.scans import enter_scan
from catalog.ingest.transaction import writing
from catalog.jobs.queue import enqueue
from catalog.jobs.record import log_line
from catalog.models import Job, JobKind, JobState, Patch, Upload
from catalog.models.jobs import ACTIVE
from catalog.queries.pages.desk import is_worker_missing, needs_attention

_SHOWN_PATCHES = 200
_RELOAD_SECONDS = "2"


class AttentionFilter(admin.SimpleListFilter):
    title = "need for attention"
    parameter_name = "queue"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
        return [("attention", "Failed or held")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(needs_attention()) if self.value() else queryset


def warn_of_missing_worker(request: HttpRequest) -> None:
    if is_worker_missing():
        messages.warning(request, "Jobs are waiting, and no worker seems to run. Start `patchatlas worker`.")


@admin.register(Job)
class JobAdmin(CatalogAdmin[Job]):
    change_form_template = "admin/catalog/job/change_form.html"
    list_display = ["__str__", "status", "outcome", "requested_by", "queued_at"]
    list_filter = [AttentionFilter, "state", "kind"]
    search_fields = ["subject", "outcome", "ref"]
    fields = ["status", "outcome", "ref", "requested_by", "queued_at", "finished_at"]
    actions = ["retry", "accept", "dismiss"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Job]:
        return super().get_queryset(request).defer("log", "held_scan")

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if request.method == "GET":
            warn_of_missing_worker(request)
        return super().changelist_view(request, extra_context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        job = context["original"]
        context |= {"title": str(job), "subtitle": None, "is_active": job.state in ACTIVE}
        if job.held_scan and (newer := overtaking_scan(job)):
            context["newer_scan"] = newer
        elif job.held_scan:
            context |= _consequences(job)
        response = super().render_change_form(request, context, *args, **kwargs)
        if job.state in ACTIVE:
            warn_of_missing_worker(request)
            response["Refresh"] = _RELOAD_SECONDS
        return response

    @admin.display(description="State", ordering="state")
    def status(self, job: Job) -> SafeString:
        return format_html('<span class="mark {0}">{0}</span>', job.state)

    @admin.action(description="Run again", permissions=["scan"])
    def retry(self, request: HttpRequest, rows: QuerySet[Job]) -> HttpResponse:
        work = dict.fromkeys(rows.exclude(kind=JobKind.SAVE).values_list("kind", "subject"))
        for kind, subject in work:
            enqueue(JobKind(kind), subject, author(request))
        messages.success(request, f"Jobs in the queue: {len(work):,}.")
        return redirect(list_url("job"))

    @admin.action(description="Accept held scans", permissions=["curate"])
    def accept(self, request: HttpRequest, rows: QuerySet[Job]) -> None:
        held = list(rows.exclude(held_scan=b"").order_by("id"))
        if not held:
            messages.info(
                request,
                "None of these has a held scan. It is accepted already, or a later one took its place.",
            )
        for job in held:
            try:
                _accept(request, job)
            except InputError as error:
                messages.error(request, f"{job}: {error}")

    @admin.action(description="Dismiss", permissions=["curate"])
    def dismiss(self, request: HttpRequest, rows: QuerySet[Job]) -> None:
        open_jobs = Job.objects.filter(id__in=rows.values("id"), state__in=[JobState.FAILED, JobState.HELD])
        count = open_jobs.update(state=JobState.DISMISSED, log=log_line(f"Dismissed by {author(request)}."))
        messages.success(request, f"Failed or held jobs dismissed: {count:,}.")


@admin.register(Upload)
class UploadAdmin(CatalogAdmin[Upload]):
    list_display = fields = ("name", "author", "uploaded_at", "outcome")
    search_fields = ["name", "author"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Upload]:
        return super().get_queryset(request).defer("content")


def _accept(request: HttpRequest, job: Job) -> None:
    with editing(author(request), f"Accepted the held scan of {job.subject} at {job.ref[:12]}") as draft:
        if not (fresh := Job.objects.filter(id=job.id).exclude(held_scan=b"").first()):
            raise InputError("it has been settled meanwhile.")
        if newer := overtaking_scan(fresh):
            raise InputError(
                f"it cannot be accepted, since the newer {newer.kind} {newer.label} has been scanned."
            )
        accept_scan(draft, job.subject, held_scan(fresh), held_at(fresh))
        report = draft.write.report
        counts = f"Patches: {len(report.appeared):,} new, {len(report.went):,} gone."
        outcome = " ".join([f"Accepted by {draft.author}.", counts, *report.remarks])
        accepted = Job.objects.filter(id=job.id)
        accepted.update(state=JobState.DONE, outcome=outcome, log=log_line(outcome), held_scan=b"")
    if draft.edit:
        announce(request, draft.edit)
    else:
        messages.success(request, outcome)


def _consequences(job: Job) -> dict[str, Any]:
    """Return what accepting a held scan would do now, as context for its page."""
    with writing(dry_run=True) as write:
        enter_scan(write, job.subject, held_scan(job), held_at(job))
    went = sorted(write.report.went)
    patches = Patch.objects.filter(id__in=went[:_SHOWN_PATCHES])
    return {"going": patches, "going_count": len(went), "coming_count": len(write.report.appeared)}
