"""Public requests read one state of the catalog, in limited time. When storage fails the answer is 503."""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from catalog.failures import Failure, FailureCause, failure_of
from catalog.queries.revisions import answering, was_stopped
from catalog.status import Flag
from catalog.views.errors import RETRY_SECONDS, come_back_later, out_of_service

logger = logging.getLogger(__name__)

UNGUARDED_PATHS = ("/admin/", "/healthz")  # the admin writes, and the health check reports for itself


class DatabaseMiddleware:
    """Middleware that gives a public view consistent reads, and turns a storage failure into a 503."""

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path.startswith(UNGUARDED_PATHS):
            return self.respond(request)
        try:
            with answering(settings.QUERY_SECONDS):
                response: Any = self.respond(request)
        except Exception as error:
            if answer := self.process_exception(request, error):
                return answer
            raise
        if response.streaming:
            response.streaming_content = _watched(response.streaming_content)
        return response  # type: ignore[no-any-return]

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (failure := note_failure(error)):
            return None
        if was_stopped(error):
            reason = f"A query was stopped after {settings.QUERY_SECONDS} seconds. Narrow it with a filter."
            return come_back_later(request, 503, reason, RETRY_SECONDS)
        return out_of_service(request, failure.cause)


def note_failure(error: Exception) -> Failure | None:
    """Log a failure of the machine or the stored data, and let the health check know of damage."""
    if failure := failure_of(error):
        logger.warning("%s", failure.message)
        if failure.cause is FailureCause.DAMAGED:
            Flag.DAMAGE_FOUND.set()
    return failure


def _watched(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Yield a download's pieces, and note a failure on the way. By then it can only be cut off."""
    try:
        yield from pieces
    except Exception as error:
        note_failure(error)
        raise
