"""Keeps a catalog whose history is not loaded yet from giving answers that look final."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from catalog.domain import limits
from catalog.middleware.outages import UNGUARDED_PATHS
from catalog.queries.revisions import stamp
from catalog.queries.shipped import lacks_history
from catalog.status import Flag
from catalog.views.errors import RETRY_SECONDS, come_back_later
from catalog.views.notices import notice_for

NOTICE_HEADER = "Catalog-Notice"
_POLL_SECONDS = 0.2
# The routes whose answers would be wrong, and not just shorter, without older scans and their imports.
_NEED_HISTORY = frozenset(
    {
        *("audit", "api-audit", "strips", "repository-grid"),
        *("changes", "changes-feed", "export-json", "export-csv"),
        *("releases", "release-changes", "release-changes-csv", "api-releases", "api-release-changes"),
    }
)


def wait_for_history(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: hold a request that needs the history until it is loaded, since a script may not retry.

    It stands before the caches and the request's transaction, which would keep the earlier state.
    """
    waiting = threading.Semaphore(limits.WAITING_FOR_HISTORY)

    def middleware(request: HttpRequest) -> HttpResponse:
        if Flag.MERGING.is_set() and _needs_history(request) and waiting.acquire(blocking=False):
            deadline = time.monotonic() + limits.HISTORY_SECONDS
            try:
                with suppress(Error):  # `DatabaseMiddleware` meets it again, and names its cause
                    while Flag.MERGING.is_set() and lacks_history() and time.monotonic() < deadline:
                        time.sleep(_POLL_SECONDS)
            finally:
                waiting.release()
        return respond(request)

    return middleware


class HistoryMiddleware:
    """Answers 503 where history is needed, and gives every other answer the pages' notice as a header."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.respond(request)
        if _is_public_route(request) and lacks_history():
            # What is not found may be a removed patch, or an older release.
            response = _not_yet(request) if response.status_code == 404 else response
            response[NOTICE_HEADER] = notice_for(stamp())
        return response

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        return _not_yet(request) if _needs_history(request) and lacks_history() else None


def _needs_history(request: HttpRequest) -> bool:
    try:
        route = (request.resolver_match or resolve(request.path_info)).view_name
    except Resolver404:
        return False
    is_empty_form = route == "audit" and request.method != "POST" and not request.GET
    return route in _NEED_HISTORY and not is_empty_form


def _is_public_route(request: HttpRequest) -> bool:
    """Whether `DatabaseMiddleware` has read the stamp for this request, so that asking costs no query."""
    return bool(request.resolver_match) and not request.path.startswith(UNGUARDED_PATHS)


def _not_yet(request: HttpRequest) -> HttpResponse:
    return come_back_later(request, 503, notice_for(stamp()), RETRY_SECONDS)
