"""Limits how often one address may ask for the two costly things: audits and exports."""

import math
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse
from rest_framework.throttling import SimpleRateThrottle

from catalog.domain import limits
from catalog.middleware.client import client_address
from catalog.views.errors import come_back_later


class _Allowance(SimpleRateThrottle):
    """How many audits or exports one address may still ask for."""

    def __init__(self, what: str, count: int) -> None:
        self.scope = self.rate = what
        self.num_requests, self.duration = count, limits.RATE_MINUTES * 60

    def get_cache_key(self, request: HttpRequest, view: Any) -> str:
        return f"{self.scope}:{client_address(request)[:50].encode().hex()}"

    def allow_request(self, request: Any, view: Any) -> bool:
        try:
            return super().allow_request(request, view)
        except OSError:  # the home is read-only or full, so each process counts for itself
            self.cache = caches["memory"]
            return super().allow_request(request, view)


def limit_rates(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Return middleware that answers 429 to an address that has used up its audits or exports."""

    def middleware(request: HttpRequest) -> HttpResponse:
        what = costly(request)
        if what is None or not (count := settings.RATES[what]):
            return respond(request)
        allowance = _Allowance(what, count)
        if allowance.allow_request(request, None):
            return respond(request)
        seconds = math.ceil(allowance.wait() or allowance.duration)
        reason = f"One address may ask for {count} {what} in {limits.RATE_MINUTES} minutes."
        return come_back_later(request, 429, reason, seconds)

    return middleware


def costly(request: HttpRequest) -> str | None:
    """Return "audits" or "exports" for a request that asks for one."""
    if request.path in ("/export.json", "/export.csv"):
        return "exports" if request.method == "GET" else None
    if request.path in ("/audit/", "/api/v1/audit/"):
        return "audits" if request.method == "POST" or request.META.get("QUERY_STRING") else None
    return None
