from collections.abc import Callable, Iterator

from django.http import HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_safe

from catalog.queries.export import patches_csv, public_json
from catalog.queries.filters.patches import PatchFilter


@require_safe
def export_json(request: HttpRequest) -> HttpResponseBase:
    def content(filters: PatchFilter) -> Iterator[str]:
        return public_json(filters.rows, filtered=bool(filters.values.keys() - {"sort"}))

    return _export(request, content, {"Content-Type": "application/json"})


@require_safe
def export_csv(request: HttpRequest) -> HttpResponseBase:
    headers = {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": 'attachment; filename="patches.csv"',
    }
    return _export(request, lambda filters: patches_csv(filters.rows), headers)


def _export(
    request: HttpRequest, content: Callable[[PatchFilter], Iterator[str]], headers: dict[str, str]
) -> HttpResponseBase:
    filters = PatchFilter(request.GET)
    if problems := filters.unknown_parameters() | filters.problems():
        return JsonResponse(problems, status=400)
    return StreamingHttpResponse(content(filters) if request.method == "GET" else (), headers=headers)
