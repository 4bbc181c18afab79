from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Who is asking. Behind a proxy only the last forwarded address is the proxy's own word."""
    forwarded = request.headers.get("X-Forwarded-For") if settings.BEHIND_HTTPS_PROXY else None
    return str(forwarded.rpartition(",")[2].strip() if forwarded else request.META.get("REMOTE_ADDR", ""))
