from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.domain.vocabulary import Subject
from catalog.models import Architecture, Override, Patch, Snapshot
from catalog.queries.columns import FACETS
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.offers import offered_architectures, offered_repositories
from catalog.queries.selection import Selection, table_rows
from catalog.queries.targets import upstream_name
from catalog.views.listing import Listing
from catalog.views.paging import requested_page

_EXPLAINED = ("role", "scope", "target", "library", "family", "component", "state")
_OPEN_OPTIONS = 7
_ALL_OPTIONS = 250


@dataclass(frozen=True)
class Facet:
    name: str
    options: list[tuple[str, int, bool]]  # value, count, chosen
    more: list[tuple[str, int, bool]]
    left_out: int


@require_safe
def patch_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, PatchFilter, IN_FORCE)
    if listing.problems:
        return listing.render("patches/list.html")
    selection, query = Selection(listing.filters), listing.filters.query
    listing.page = requested_page(request, selection)
    offers = bool(query) and listing.page.number == 1
    return listing.render(
        "patches/list.html",
        carried=listing.carried(FACETS),
        total=len(selection),
        patches=table_rows(listing.page),
        facets=[_facet(name, selection.facet(name), listing.parameters.get(name, [])) for name in FACETS],
        architectures=_one_of_each_family(offered_architectures(query)) if offers else [],
        repositories=offered_repositories(query) if offers else [],
        upstream_name=upstream_name(query) if offers and not selection else None,
    )


def _one_of_each_family(architectures: list[Architecture]) -> list[Architecture]:
    """Siblings would repeat one answer. Two spellings of one name both stay."""
    first = {each.family_id: each.key for each in reversed(architectures)}
    return [each for each in architectures if not each.family_id or each.key == first[each.family_id]]


def _facet(name: str, counts: Counter[str], chosen: list[str]) -> Facet:
    ranked = sorted({*counts, *chosen}, key=lambda value: (-counts[value], value.lower()))
    open_count = _OPEN_OPTIONS if len(ranked) > _OPEN_OPTIONS + 4 else len(ranked)
    first = [value for at, value in enumerate(ranked) if at < open_count or value in chosen]
    rest = [value for value in ranked[open_count:] if value not in chosen]
    more = sorted(rest[:_ALL_OPTIONS], key=str.lower)
    return Facet(
        name,
        [(value, counts[value], value in chosen) for value in first],
        [(value, counts[value], False) for value in more],
        len(rest) - len(more),
    )


@require_safe
def patch_page(request: HttpRequest, patch_id: str) -> HttpResponse:
    patch = get_object_or_404(Patch.objects.visible().select_related("repository", "file"), id=patch_id)
    others = Patch.objects.in_force().filter(target=patch.target_id).exclude(id=patch.id)
    overrides = Override.objects.filter(subject=Subject.PATCH, key=patch.id).order_by("field", "-origin")
    decided = {each.field: each.reason for each in overrides if each.field in _EXPLAINED}
    context = {
        "patch": patch,
        "architectures": patch.architectures.all(),
        **_seen_in(patch),
        "leader": Architecture.objects.filter(family=patch.family_id or "")
        .order_by("-prominence", "name")
        .values_list("name", flat=True)
        .first(),
        "corrections": list(decided),
        "reasons": list(dict.fromkeys(filter(None, decided.values()))),
        "others": others[: limits.PAGE_SIZE] if patch.target_id else [],
        "other_count": others.count() if patch.target_id else 0,
    }
    return render(request, "patches/patch.html", context)


def _seen_in(patch: Patch) -> dict[str, Any]:
    """The unbroken runs of scanned releases that have it, newest first, and its commits and lists."""
    seen = set(patch.sightings.filter(retracted=False).values_list("snapshot", flat=True))
    snapshots = Snapshot.objects.filter(repository=patch.repository_id).defer("packed_imports", "summary")
    releases = [each for each in snapshots if each.is_release]
    runs = groupby(releases, key=lambda each: each.id in seen)
    return {
        "release_runs": [[each.ref for each in run][::-1] for has_it, run in runs if has_it],
        "other_snapshots": [each for each in snapshots if each.id in seen and not each.is_release],
    }
