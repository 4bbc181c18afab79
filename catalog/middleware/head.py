"""HEAD requests get the headers of a GET, and no body."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

Respond = Callable[[HttpRequest], HttpResponseBase]


def without_body(respond: Respond) -> Respond:
    """Return middleware that empties the answer to a HEAD request.

    Django leaves the body to the server, and gunicorn computes it, drops it and logs a warning.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        if request.method == "HEAD" and isinstance(response, StreamingHttpResponse):
            response.streaming_content = iter(())
        elif request.method == "HEAD" and isinstance(response, HttpResponse) and response.content:
            response["Content-Length"] = len(response.content)
            response.content = b""
        return response

    return middleware
