from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.domain.search import spelling_key
from catalog.models import Architecture, Family, Patch, Registry
from catalog.queries import objects
from catalog.queries.architectures import shared_code
from catalog.queries.breakdown import break_down
from catalog.queries.families import current_families
from catalog.queries.filters.lists import ArchitectureFilter
from catalog.queries.filters.patches import aimed_at
from catalog.queries.model_names import named_model
from catalog.queries.patchers import patchers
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
        "spellings": [each for each in spellings if each != architecture],
        "siblings": _members(architecture.family_id, but=name),
        "registries": architecture.listed_by.all(),
        "newest_release": next(reversed(current_index().releases(TRANSFORMERS)), None),
        "family": architecture.family,
        **_who_patches(Patch.objects.in_force().filter(aimed_at([name]))),
        "narrowed": {"architecture": name},
        "shared": shared_code(),
    }
    return render(request, "architectures/architecture.html", context)


@require_safe
def family_page(request: HttpRequest, name: str) -> HttpResponse:
    family = get_object_or_404(Family, name=current_families().canonical(name))
    if family.name != name:
        return redirect(family)
    context = {
        "family": family,
        "siblings": _members(name),
        **_who_patches(Patch.objects.in_force().filter(family_links=name)),
        "narrowed": {"family": name},
        "shared": shared_code(),
    }
    return render(request, "architectures/family.html", context)


def _who_patches(patches: QuerySet[Patch]) -> dict[str, object]:
    return {"breakdown": break_down(patches), "patchers": patchers(patches)[: limits.LONG_PAGE_SIZE]}


def _members(family: str | None, but: str = "") -> list[str]:
    members = Architecture.objects.filter(family=family).exclude(name=but).order_by("-prominence", "name")
    return list(members.values_list("name", flat=True)) if family else []
