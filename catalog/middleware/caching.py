"""ETags for public responses, and a memory of the latest ones. Both last until the catalog changes."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified

from catalog.code_stamp import code_stamp
from catalog.queries.revisions import stamp
from catalog.views.notices import notice_for

# The address of an audit holds what was recognised in someone's paste.
_NEVER_KEPT = ("/admin", "/audit/", "/healthz", "/static/")
_ENTRY_BYTES = 2000  # what an entry takes besides its content


@dataclass(frozen=True, slots=True)
class _CachedResponse:
    content: bytes
    headers: dict[str, str]

    @property
    def size(self) -> int:
        return len(self.content) + _ENTRY_BYTES


class RecentResponses:
    """A memory of responses that drops the least recently used beyond `capacity` bytes.

    Django's own memory cache bounds its entries, not its bytes.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity, self.size = capacity, 0
        self._kept: OrderedDict[str, _CachedResponse] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> HttpResponse | None:
        with self._lock:
            if (kept := self._kept.get(key)) is None:
                return None
            self._kept.move_to_end(key)
        return HttpResponse(kept.content, headers=kept.headers)

    def keep(self, key: str, response: HttpResponse) -> None:
        kept = _CachedResponse(response.content, dict(response.headers))
        with self._lock:
            if key in self._kept or kept.size > self.capacity // 4:
                return
            self._kept[key] = kept
            self.size += kept.size
            while self.size > self.capacity:
                self.size -= self._kept.popitem(last=False)[1].size


class CachingMiddleware:
    """Middleware that answers from memory, or with 304, while the catalog stays as it is.

    Each request reads the revision afresh, so an edit shows at once in every process.
    """

    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond
        self.recent = RecentResponses(settings.CACHE_MEGABYTES * 1024**2)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if settings.DEBUG or request.method not in ("GET", "HEAD") or request.path.startswith(_NEVER_KEPT):
            return self.respond(request)
        try:
            etag = _etag(request)
        except Error:
            return self.respond(request)  # which will say that the database is away
        validators = {"ETag": etag, "Cache-Control": "no-cache"}
        if etag.removeprefix("W/") in request.META.get("HTTP_IF_NONE_MATCH", ""):
            return HttpResponseNotModified(headers=validators | {"Vary": "Accept-Encoding"})
        key = f"{etag} {'gzip' in request.META.get('HTTP_ACCEPT_ENCODING', '')}"
        if (response := self.recent.get(key)) is not None:
            return response
        response = self.respond(request)
        if _is_public(response):
            for name, value in validators.items():
                response[name] = value
            if request.method == "GET" and not response.streaming:
                self.recent.keep(key, response)
        return response


def _etag(request: HttpRequest) -> str:
    """Return the ETag of a request's answer. It is weak, since compression does not change it."""
    address = request.scheme, request.get_host(), request.path, request.META.get("QUERY_STRING", "")
    wanted = request.META.get("HTTP_ACCEPT", "") if request.path.startswith("/api/v1/") else ""
    state = stamp()
    named = ascii((code_stamp(), state, notice_for(state), address, wanted))
    return f'W/"{hashlib.sha256(named.encode()).hexdigest()[:32]}"'


def _is_public(response: HttpResponse) -> bool:
    """Whether a response is the same for every visitor, and so may be kept."""
    return (
        response.status_code == 200
        and not response.cookies
        and "Cache-Control" not in response
        and "cookie" not in response.get("Vary", "").lower()
    )
