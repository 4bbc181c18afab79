"""The health check, for load balancers and operators."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from catalog.environment import why_read_only
from catalog.failures import FailureCause
from catalog.middleware.outages import note_failure
from catalog.queries.revisions import revision
from catalog.queries.shipped import is_outdated
from catalog.queries.soundness import read_every_table
from catalog.queries.symbols import current_index
from catalog.status import Flag


@require_safe
@never_cache
def check(request: HttpRequest) -> HttpResponse:
    """Answer 200 if pages can be served, with what else an operator should know."""
    if Flag.DAMAGE_FOUND.is_set():
        return _unavailable(FailureCause.DAMAGED)
    try:
        read_every_table()
        current_index()
        # The flag comes first: a merge that ends in between must not look like one that failed.
        is_merging = Flag.MERGING.is_set()
        outdated = is_outdated()
        health = {"status": "ok", "revision": revision()}
    except Exception as error:
        if failure := note_failure(error):
            return _unavailable(failure.cause)
        raise
    return JsonResponse(
        health
        | {
            "loading": outdated and is_merging,
            "outdated": outdated,
            "read_only": bool(settings.READ_ONLY or why_read_only(settings.HOME)),
            "worker_down": Flag.WORKER_DOWN.is_set(),
        }
    )


def _unavailable(cause: FailureCause) -> HttpResponse:
    detail = "The database does not answer." if cause is FailureCause.AWAY else cause.value
    return JsonResponse({"status": "unavailable", "detail": detail}, status=503)
