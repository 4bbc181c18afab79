"""The admin's front page."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from catalog.admin.base import has_perms, list_url
from catalog.admin.jobs import warn_of_missing_worker
from catalog.admin.typed import typist
from catalog.models import Edit, Family, Job
from catalog.models.jobs import ACTIVE
from catalog.queries.exports.curation import curation_json
from catalog.queries.pages.desk import QUEUES, is_new_family, needs_attention, queue_length, waiting_remark
from catalog.queries.revisions import per_revision

_RECENT_EDITS = 8
_CURATED = (
    "Patch",
    "Architecture",
    "Family",
    "Feature",
    "Repository",
    "SourceFile",
    "Target",
    "Override",
    "Edit",
    "Job",
)
_waiting_remark = per_revision(waiting_remark)


def front_page(request: HttpRequest) -> HttpResponse:
    def may_see(model: str) -> bool:
        return has_perms(request, f"view_{model}") or has_perms(request, f"change_{model}")

    queues = []
    if may_see("job"):
        warn_of_missing_worker(request)
        meaning = "A source could not be read, or a scan would remove many patches."
        count = Job.objects.filter(needs_attention()).count()
        queues.append(("Failed or held scans", meaning, count, list_url("job", queue="attention")))
    for name, queue in QUEUES.items() if may_see("patch") else ():
        count = queue_length(name)
        queues.append((queue.title, queue.meaning, count, list_url("patch", queue=name)))
    if may_see("family"):
        meaning = "Only a scan or a list has named them. Each is a new model, or another family's spelling."
        count = Family.objects.filter(is_new_family()).count()
        queues.append(("New families", meaning, count, list_url("family", queue="families")))
    context = {
        "queues": queues,
        "typist": typist(request),
        "waiting": _waiting_remark() if may_see("override") else "",
        "model_groups": _model_groups(request),
        "active_jobs": Job.objects.filter(state__in=ACTIVE).count() if may_see("job") else 0,
        "recent_edits": Edit.objects.all()[:_RECENT_EDITS] if may_see("edit") else None,
    }
    return admin.site.index(request, context)


def _model_groups(request: HttpRequest) -> dict[str, list[dict[str, Any]]]:
    """Return the lists that this user may see, by what they are for. Django sorts by app and name."""
    model_groups: dict[str, list[dict[str, Any]]] = {"Curate": [], "Look up": [], "Accounts": []}
    for app in admin.site.get_app_list(request):
        for model in app["models"]:
            in_catalog = "Curate" if model["object_name"] in _CURATED else "Look up"
            model_groups[in_catalog if app["app_label"] == "catalog" else "Accounts"].append(model)
    return model_groups


def curation_file(request: HttpRequest) -> HttpResponse:
    if not has_perms(request, "view_override"):
        raise PermissionDenied
    headers = {"Content-Disposition": 'attachment; filename="curation.json"'}
    return HttpResponse(curation_json(), content_type="application/json", headers=headers)
