"""Answers for what can't be given: JSON to a program, and a page to a person."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from catalog.domain import limits


def is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/v1/", "/export."))


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if is_for_programs(request):
        return JsonResponse({"detail": "There is no such route. /api/v1/ lists them."}, status=404)
    guess = request.path.rstrip("/").rpartition("/")[2].replace("\0", "")[: limits.QUERY_LENGTH]
    return render(request, "404.html", {"guess": guess}, status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Needs no database."""
    if is_for_programs(request):
        return JsonResponse({"detail": "Something went wrong. The error is in the server's log."}, status=500)
    return HttpResponse(render_to_string("500.html"), status=500)


def come_back_later(request: HttpRequest, status: int, reason: str, seconds: int) -> HttpResponse:
    """Needs no database."""
    detail = f"{reason} Try again in {seconds} s."
    headers = {"Retry-After": str(seconds), "Cache-Control": "no-store"}
    if is_for_programs(request):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(render_to_string("later.html", {"reason": detail}), status=status, headers=headers)
