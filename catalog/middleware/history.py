"""Keeps a catalog whose history is not loaded yet from giving answers that look final."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from catalog.queries.revisions import stamp
from catalog.queries.shipped import lacks_history
from catalog.views.errors import RETRY_SECONDS, come_back_later
from catalog.views.notices import notice_for

NOTICE_HEADER = "Catalog-Notice"
# The routes whose answers would be wrong, and not just shorter, without older scans and their imports.
_NEED_HISTORY = frozenset(
    {
        *("audit", "api-audit", "strips", "repository-grid"),
        *("changes", "changes-feed", "export-json", "export-csv"),
        *("releases", "release-changes", "release-changes-csv", "api-releases", "api-release-changes"),
    }
)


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
        route = request.resolver_match and request.resolver_match.view_name
        is_empty_form = route == "audit" and request.method != "POST" and not request.GET
        return _not_yet(request) if route in _NEED_HISTORY and not is_empty_form and lacks_history() else None


def _is_public_route(request: HttpRequest) -> bool:
    """Whether `DatabaseMiddleware` has read the stamp for this request, so that asking costs no query."""
    return bool(request.resolver_match) and not request.path.startswith(("/admin/", "/healthz"))


def _not_yet(request: HttpRequest) -> HttpResponse:
    return come_back_later(request, 503, notice_for(stamp()), RETRY_SECONDS)
