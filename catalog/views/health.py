from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from catalog.queries.reading import revision


@require_safe
@never_cache
def check(request: HttpRequest) -> HttpResponse:
    try:
        return JsonResponse({"status": "ok", "revision": revision()})
    except (DatabaseError, InterfaceError):
        return JsonResponse({"status": "unavailable", "detail": "The database does not answer."}, status=503)
