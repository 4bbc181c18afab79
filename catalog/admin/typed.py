"""Keeps what was typed into a form whose login has expired, and hands it back after the next login."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.core import signing
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

NOT_SAVED = "Your login had expired, so nothing was saved. Here is what you typed: check it, and save again."

_FIELD = "typist"
_SESSION_KEY = "patchatlas.typed"
_SIGNER = signing.TimestampSigner(salt=_SESSION_KEY)
_FORM_LIFE = timedelta(days=60)
_KEPT_FORMS = 10


def typist(request: HttpRequest) -> str:
    """Return the value of a form's hidden field `typist`.

    It is signed, so that neither a stranger nor another site can put anything into a session.
    """
    return _SIGNER.sign(request.user.get_username())


def keep_typed_work(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware that puts a form into the session if it was refused for want of a login."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if request.method != "POST" or not request.path.startswith(reverse("admin:index")):
            return response
        # Logging in anew, as in another tab, outdates the CSRF token of every form that is open.
        has_stale_token = response.status_code == 403 and not getattr(request, "csrf_processing_done", False)
        if not has_stale_token and not response.get("Location", "").startswith(reverse("admin:login")):
            return response
        with suppress(signing.BadSignature):
            name = _SIGNER.unsign(request.POST.get(_FIELD, ""), max_age=_FORM_LIFE)
            others = [each for each in request.session.get(_SESSION_KEY, []) if each[0] != request.path]
            form = [request.path, name, request.POST.urlencode()]
            request.session[_SESSION_KEY] = [*others, form][-_KEPT_FORMS:]
            return redirect(request.get_full_path()) if has_stale_token else response
        return response

    return middleware


def typed_before_login(request: HttpRequest) -> QueryDict | None:
    """Return, once, what this user had typed into the page that they now open."""
    if request.method != "GET":
        return None
    kept = request.session.get(_SESSION_KEY, [])
    for form in kept:
        if form[:2] == [request.path, request.user.get_username()]:
            request.session[_SESSION_KEY] = [each for each in kept if each is not form]
            return QueryDict(form[2], mutable=True)
    return None
