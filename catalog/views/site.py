"""What belongs to the site as a whole: health, error pages, and the headers that programs need."""

from collections.abc import Callable

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.queries.reading import revision

_FOR_PROGRAMS = ("/api/v1/", "/export.")


@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        return JsonResponse({"status": "ok", "revision": revision()})
    except (DatabaseError, InterfaceError):
        return JsonResponse({"status": "unavailable", "detail": "The database does not answer."}, status=503)


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if request.path.startswith(_FOR_PROGRAMS):
        return JsonResponse({"detail": "Not found."}, status=404)
    guess = request.path.rstrip("/").rpartition("/")[2].replace("\0", "")[: limits.QUERY_LENGTH]
    return render(request, "404.html", {"guess": guess}, status=404)


def come_back_later(request: HttpRequest, status: int, reason: str, seconds: int) -> HttpResponse:
    """Needs no database."""
    detail = f"{reason} Try again in {seconds} s."
    headers = {"Retry-After": str(seconds), "Cache-Control": "no-store"}
    if request.path.startswith(_FOR_PROGRAMS):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(render_to_string("later.html", {"reason": detail}), status=status, headers=headers)


def open_to_programs(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: any origin may read the API and the exports. They hold nothing private."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:  # no name has one, and PostgreSQL refuses to look for it
            return not_found(request)
        if not request.path.startswith(_FOR_PROGRAMS):
            return respond(request)
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            response = HttpResponse(status=204)
            response["Access-Control-Allow-Methods"] = "GET, HEAD, POST"
            response["Access-Control-Allow-Headers"] = "Content-Type, If-None-Match"
        else:
            response = respond(request)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = "ETag, Retry-After"
        return response

    return middleware
