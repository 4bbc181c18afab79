"""The audit's form and answer, and the parts of other pages that are made of audits."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.utils.cache import add_never_cache_headers
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from django.views.decorators.http import require_http_methods, require_safe

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats.pastes.size import PasteTooLarge, check_request, check_text
from catalog.models import Family, Repository
from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.asking_again import continued, form_text
from catalog.queries.auditing.grid import release_grid
from catalog.queries.auditing.questions import Question, from_link, from_paste, narrowed, read
from catalog.queries.auditing.scan_store import current_scan_store
from catalog.queries.auditing.strips import feature_strips
from catalog.queries.symbols import current_index


@csrf_exempt  # Nothing is changed, and a visitor needs no cookie.
@sensitive_post_parameters()
@sensitive_variables()
@require_http_methods(["GET", "HEAD", "POST"])
def audit(request: HttpRequest) -> HttpResponse:
    """Show the form and the answer to a link, or redirect a paste to its link.

    A paste is read and forgotten: the link holds only what was recognised.
    """
    store, index = current_scan_store(), current_index()
    context: dict[str, Any] = {"limit": limits.PASTE_BYTES // 10**6}
    try:
        if request.method == "POST":
            check_request(request.META.get("CONTENT_LENGTH"))
            text = request.POST.get("text", "")
            check_text(text)
            # A refusal shows the form as it was sent. Nothing else ever shows a paste.
            context |= {"text": text, "model": request.POST.get("architecture", "")}
            earlier = from_link(request.GET, store, index)
            context["action"] = earlier.link
            question = narrowed(from_paste(read(text, store, index), store, index), context["model"], index)
            question = continued(question, text, earlier)
            if question == Question():
                raise InputError("No package, version, model or error was recognised in that text.")
            return HttpResponseRedirect(question.link, status=303)
        question = from_link(request.GET, store, index)
    except InputError as error:
        status = 413 if isinstance(error, PasteTooLarge) else 400
        response = render(request, "audit/page.html", context | {"problem": str(error)}, status=status)
        add_never_cache_headers(response)
        return response
    if question != Question():
        context |= {"text": form_text(question), "model": question.focus.name, "action": question.link}
        context["answer"] = answer(question, store, index)
    return render(request, "audit/page.html", context)


@require_safe
def family_strips(request: HttpRequest, family: str, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository, key=name.lower())
    model = get_object_or_404(Family, name=family)
    strips = feature_strips(repository.name, model.name, current_scan_store(), current_index())
    return render(request, "audit/strips.html", {"repository": repository, "family": model, "strips": strips})


@require_safe
def repository_grid(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository, key=name.lower())
    context = {
        "repository": repository,
        "grid": release_grid(repository, current_scan_store(), current_index()),
    }
    return render(request, "audit/grid.html", context)
