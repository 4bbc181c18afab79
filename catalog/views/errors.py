"""Answers for what can't be given: JSON to a program, and a page to a person."""

import math
import sys

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from catalog.domain import limits
from catalog.failures import FailureCause, failure_of

RETRY_SECONDS = 5


def is_for_programs(request: HttpRequest) -> bool:
    """Whether a request is for the API or an export."""
    return request.path.startswith(("/api/v1/", "/export."))


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if is_for_programs(request):
        return JsonResponse({"detail": "There is no such route. /api/v1/ lists them."}, status=404)
    guess = request.path.rstrip("/").rpartition("/")[2].replace("\0", "")[: limits.QUERY_LENGTH]
    return render(request, "404.html", {"guess": guess}, status=404)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        detail = "The site does not answer to this host name. Add it to `PATCHATLAS_ALLOWED_HOSTS`."
    else:
        detail = "The request is malformed or too large."
    return _explained(request, 400, "The request was refused", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _explained(request, 403, "Not allowed", "Your account lacks the permission for this.")


def server_error(request: HttpRequest) -> HttpResponse:
    # A middleware's failure ends here, as when a session cannot be saved.
    if (error := sys.exception()) and (failure := failure_of(error)):
        return out_of_service(request, failure.cause)
    detail = "Nothing was lost, and the error is in the server's log. Try again in a moment."
    return _explained(request, 500, "Something went wrong on our side", detail)


def out_of_service(request: HttpRequest, cause: FailureCause) -> HttpResponse:
    """Answer 503, and promise no better luck soon where someone must act first."""
    if cause in (FailureCause.NOT_SET_UP, FailureCause.DAMAGED, FailureCause.UNWRITABLE):
        return _explained(request, 503, "The site needs attention", cause.value)
    return come_back_later(request, 503, cause.value, RETRY_SECONDS)


def come_back_later(request: HttpRequest, status: int, reason: str, seconds: int) -> HttpResponse:
    """Answer with a reason and a `Retry-After` header."""
    wait = f"{seconds} s" if seconds < 120 else f"{math.ceil(seconds / 60)} minutes"
    response = _explained(request, status, "Not just now", f"{reason} Try again in {wait}.")
    response["Retry-After"] = str(seconds)
    return response


def _explained(request: HttpRequest, status: int, heading: str, detail: str) -> HttpResponse:
    """Return an error as JSON or as a page, without reading the database."""
    headers = {"Cache-Control": "no-store"}
    if is_for_programs(request):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    page = render_to_string("error.html", {"heading": heading, "detail": detail})
    return HttpResponse(page, status=status, headers=headers)
