"""Public requests read one state of the catalog, in limited time. Without a database the answer is 503."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from catalog.queries.reading import answering, was_stopped
from catalog.views.errors import come_back_later

logger = logging.getLogger(__name__)

_UNAVAILABLE = (OperationalError, InterfaceError)
_ON_THEIR_OWN = ("/admin/", "/healthz")  # the admin writes, and the health check reports for itself
_RETRY_SECONDS = 5


class DatabaseMiddleware:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path.startswith(_ON_THEIR_OWN):
            return self.respond(request)
        try:
            with answering(settings.QUERY_SECONDS):
                return self.respond(request)
        except _UNAVAILABLE as error:
            return _unavailable(request, error)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _unavailable(request, error) if isinstance(error, _UNAVAILABLE) else None


def _unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("The database did not answer: %s", " ".join(str(error).split()))
    if was_stopped(error):
        reason = f"A query was stopped after {settings.QUERY_SECONDS} seconds. Narrow it with a filter."
    else:
        reason = "The database does not answer just now."
    return come_back_later(request, 503, reason, _RETRY_SECONDS)
