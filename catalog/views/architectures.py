"""The list of architectures, and the page of an architecture or a family."""

from typing import Any, cast

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from catalog.domain.search import spelling_key
from catalog.models import Architecture, Family, Patch, Registry
from catalog.queries.exports import objects
from catalog.queries.families import current_families
from catalog.queries.filters.lists import ArchitectureFilter
from catalog.queries.filters.patches import aimed_at
from catalog.queries.pages.architectures import shared_code
from catalog.queries.pages.breakdown import break_down
from catalog.queries.pages.example_models import example_models
from catalog.queries.pages.patchers import ModelPageFilter, patchers
from catalog.queries.search.model_names import named_model
from catalog.queries.symbols import current_index
from catalog.upstream.families import TRANSFORMERS
from catalog.views import selects
from catalog.views.listing import Listing


@require_safe
def architecture_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, ArchitectureFilter)
    listing.selects = [selects.listed_by(), selects.PATCHED, selects.repository()]
    if listing.problems:
        return listing.render("architectures/list.html")
    titles, listings = dict(Registry.objects.values_list("name", "title")), objects.listings()
    rows = [(each, [titles[name] for name in listings.get(each.name, ())]) for each in listing.page]
    return listing.render("architectures/list.html", rows=rows, named=named_model(listing.filters.query))


@require_safe
def architecture_page(request: HttpRequest, name: str) -> HttpResponse:
    spellings = list(Architecture.objects.filter(key=spelling_key(name)).select_related("family"))
    if not spellings:
        raise Http404
    architecture = next((each for each in spellings if each.name == name), None)
    if architecture is None:
        return redirect(max(spellings, key=lambda each: each.prominence))
    context = {
        "architecture": architecture,
        "examples": example_models(name),
        "spellings": [each for each in spellings if each != architecture],
        "siblings": _members(architecture.family_id, but=name),
        "registries": architecture.listed_by.all(),
        "newest_release": next(reversed(current_index().releases(TRANSFORMERS)), None),
        "family": architecture.family,
    }
    return _model_page(request, "architecture", name, aimed_at([name]), context)


@require_safe
def family_page(request: HttpRequest, name: str) -> HttpResponse:
    family = get_object_or_404(Family, name=current_families().canonical(name))
    if family.name != name:
        return redirect(family)
    context = {"family": family, "siblings": _members(name)}
    return _model_page(request, "family", name, Q(family_links=name), context)


def _model_page(
    request: HttpRequest, kind: str, name: str, aimed: Q, context: dict[str, Any]
) -> HttpResponse:
    """Render the page of an architecture or a family, whose patches are the `aimed` ones."""
    listing = Listing(request, ModelPageFilter)
    filters = cast(ModelPageFilter, listing.filters)
    found = patchers(Patch.objects.in_force().filter(aimed), filters, str(context["family"] or ""))
    listing.selects = [each.among(found.offered[each.name]) for each in (selects.HARDWARE, selects.PURPOSE)]
    return listing.render(
        f"architectures/{kind}.html",
        patchers=found,
        breakdown=break_down(filters.filtered().filter(aimed)),
        model={kind: name},
        narrowed={kind: name, **filters.values},
        shared=shared_code(),
        **context,
    )


def _members(family: str | None, but: str = "") -> list[str]:
    """Return the names of a family's architectures except `but`, the best known first."""
    members = Architecture.objects.filter(family=family).exclude(name=but).order_by("-prominence", "name")
    return list(members.values_list("name", flat=True)) if family else []
