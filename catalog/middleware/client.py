"""Who a request comes from."""

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Return the visitor's address. Behind a proxy that is the last forwarded one, which the proxy added."""
    forwarded = request.headers.get("X-Forwarded-For") if settings.BEHIND_HTTPS_PROXY else None
    return str(forwarded.rpartition(",")[2].strip() if forwarded else request.META.get("REMOTE_ADDR", ""))
