"""The patches as JSON or CSV downloads, with the patch list's filters."""

from collections.abc import Callable, Iterator

from django.http import HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_safe

from catalog.queries.exports.streams import patches_csv, public_json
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
    pieces = _headers_first(content(filters)) if request.method == "GET" else ()
    return StreamingHttpResponse(pieces, headers=headers)


def _headers_first(pieces: Iterator[str]) -> Iterator[str]:
    """Yield an empty piece, which sends the headers, and then the content.

    A database that is lost after that cuts the download off, with no 500.
    """
    yield ""
    yield from pieces
