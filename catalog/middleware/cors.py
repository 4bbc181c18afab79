"""Cross-origin access to the API and the exports."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from catalog.middleware.history import NOTICE_HEADER
from catalog.views.errors import is_for_programs, not_found


def open_to_programs(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Return middleware that lets any origin read the API and the exports, which hold nothing private."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if "\0" in request.path:  # no name has one, and PostgreSQL refuses to look for it
            return not_found(request)
        if not is_for_programs(request):
            return respond(request)
        if request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers:
            response = HttpResponse(status=204)
            response["Access-Control-Allow-Methods"] = "GET, HEAD, POST"
            response["Access-Control-Allow-Headers"] = "Content-Type, If-None-Match"
        else:
            response = respond(request)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Expose-Headers"] = f"ETag, Retry-After, {NOTICE_HEADER}"
        return response

    return middleware
