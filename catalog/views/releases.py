"""An upstream library's releases, and whom the step from one to another affects."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from catalog.formats.cells import csv_line
from catalog.models import Repository
from catalog.queries.filters.base import unknown_parameters
from catalog.queries.releases import affected
from catalog.queries.symbols import current_index
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex
from catalog.views.paging import requested_page


@require_safe
def library_list(request: HttpRequest) -> HttpResponse:
    index = current_index()
    names = sorted(index.libraries(), key=lambda library: library != TRANSFORMERS)
    libraries = [(library, index.releases(library)) for library in names]
    return render(request, "releases/libraries.html", {"libraries": libraries})


@require_safe
def release_list(request: HttpRequest, library: str) -> HttpResponse:
    index = _index_of(library)
    summaries = affected.release_summaries(index, library)
    context = _picker(index, library) | {
        "summaries": summaries,
        "widest": max(1, *(len(each.removed) + len(each.changed) for each in summaries)),
        "old": summaries[0].previous,
        "new": summaries[0].version,
    }
    return render(request, "releases/releases.html", context)


@require_safe
def changes_page(request: HttpRequest, library: str) -> HttpResponse:
    index = _index_of(library)
    context = _picker(index, library) | {"old": request.GET.get("from"), "new": request.GET.get("to")}
    try:
        changes = affected.release_changes(index, library, request.GET.get("from"), request.GET.get("to"))
        targets = changes.of_kind(request.GET.get("change"))
    except affected.BadParameter as error:
        return render(request, "releases/changes.html", context | {"problem": error}, status=400)
    if name := request.GET.get("repository"):
        chosen = context["chosen"] = get_object_or_404(Repository, key=name.replace("\0", "").lower()).name
        targets = [each for each in targets if chosen in each.repositories]
    context |= {
        "changes": changes,
        "old": changes.old,
        "new": changes.new,
        "step": {"from": changes.old, "to": changes.new},
        "kind": request.GET.get("change", ""),
        "page": requested_page(request, targets),
    }
    return render(request, "releases/changes.html", context)


@require_safe
def changes_csv(request: HttpRequest, library: str) -> HttpResponse:
    index = _index_of(library)
    if problems := unknown_parameters(request.GET, "from", "to", "change"):
        return JsonResponse(problems, status=400)
    try:
        changes = affected.release_changes(index, library, request.GET.get("from"), request.GET.get("to"))
        targets = changes.of_kind(request.GET.get("change"))
    except affected.BadParameter as error:
        return JsonResponse(error.problems, status=400)
    records = (target.to_json() for target in targets)
    rows = [
        affected.CHANGE_COLUMNS,
        *([record[name] for name in affected.CHANGE_COLUMNS] for record in records),
    ]
    disposition = content_disposition_header(True, f"{library}-{changes.old}-to-{changes.new}.csv")
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": disposition}
    return HttpResponse("".join(map(csv_line, rows)), headers=headers)


def _index_of(library: str) -> SymbolIndex:
    """Return the symbol index, or raise Http404 if it lacks the library."""
    index = current_index()
    if library not in index.libraries():
        raise Http404
    return index


def _picker(index: SymbolIndex, library: str) -> dict[str, object]:
    """Return the context of the form that chooses two releases."""
    return {"library": library, "versions": index.releases(library)[::-1]}
