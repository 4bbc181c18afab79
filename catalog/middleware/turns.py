"""Lets a process answer one audit at a time, and few wait, so that threads stay free for other pages."""

import re
import threading
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from catalog.domain import limits
from catalog.formats.pastes.size import is_too_large
from catalog.middleware.rates import costly
from catalog.views.errors import come_back_later

_MADE_OF_AUDITS = re.compile(r"/repositories/[^/]+/[^/]+/grid/|/families/[^/]+/strips/.+")
_RETRY_SECONDS = 3


def take_turns(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Return middleware that runs audits one after another, and answers 503 when too many wait."""
    admitted, answering = threading.Semaphore(limits.AUDITS_AT_ONCE), threading.Lock()

    def middleware(request: HttpRequest) -> HttpResponse:
        if costly(request) != "audits" and not _MADE_OF_AUDITS.fullmatch(request.path):
            return respond(request)
        if not admitted.acquire(blocking=False):
            return come_back_later(request, 503, "The site is busy with other audits.", _RETRY_SECONDS)
        try:
            # A paste may arrive slowly, and must not hold up the others, so it is read before its turn.
            if request.method == "POST" and not is_too_large(request.META.get("CONTENT_LENGTH")):
                request.body  # noqa: B018
            with answering:
                return respond(request)
        finally:
            admitted.release()

    return middleware
