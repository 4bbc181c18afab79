"""The patch list with its facets and suggestions, and a patch's page."""

from collections import Counter
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.domain.condition_words import describe
from catalog.domain.vocabulary import Subject
from catalog.ingest.curation.overrides import in_force
from catalog.models import Architecture, Override, Patch
from catalog.queries.features import default_for, shown_features, usage_for
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.pages.implementations import implementation_of
from catalog.queries.pages.sightings import presence_of
from catalog.queries.pages.targets import upstream_name
from catalog.queries.search.columns import FACETS
from catalog.queries.search.selection import Selection
from catalog.queries.search.suggestions import (
    patchers_of,
    suggested_architectures,
    suggested_features,
    suggested_repositories,
)
from catalog.views.listing import Listing
from catalog.views.paging import requested_page

_NAMED_CORRECTIONS = (
    "role",
    "scope",
    "target",
    "library",
    "family",
    "families",
    "component",
    "state",
    "feature",
)
_FIRST_FACETS = ("purpose", "hardware", "trigger", "repository", "feature")
_SUGGESTED_FEATURES = 4
_OPEN_OPTIONS = 7
_FOLDED_OPTIONS = 250


@dataclass(frozen=True)
class Facet:
    """One filter's checkboxes: those shown, those in a fold, and how many more there are."""

    name: str
    options: list[tuple[str, int, bool]]  # value, count, chosen
    more: list[tuple[str, int, bool]]
    left_out: int


@require_safe
def patch_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, PatchFilter, IN_FORCE, reads_models=True, order="common")
    if listing.problems:
        return listing.render("patches/list.html")
    selection, query = Selection(listing.filters), listing.filters.query
    listing.page = requested_page(request, selection)
    suggests = bool(query) and not listing.model and listing.page.number == 1
    architectures = _one_of_each_family(suggested_architectures(query)) if suggests else []
    repositories = suggested_repositories(query) if suggests else []
    features = suggested_features(query) if suggests else []
    upstream = upstream_name(query) if suggests and not selection else None
    patchers = patchers_of(listing.model) if listing.lists_model and listing.model else Counter()
    # Titles repeat from project to project, so features are offered only within one.
    hidden = () if listing.parameters.keys() & {"repository", "feature"} else ("feature",)
    facets = [name for name in dict.fromkeys((*_FIRST_FACETS, *FACETS)) if name not in hidden]
    return listing.render(
        "patches/list.html",
        carried=listing.carried(FACETS),
        total=len(selection),
        patch_ids=list(listing.page),
        facets=[_facet(name, selection.facet(name), listing.parameters.get(name, [])) for name in facets],
        architectures=architectures,
        repositories=repositories,
        features=features[:_SUGGESTED_FEATURES],
        feature_count=len(features),
        upstream_name=upstream,
        has_suggestions=bool(architectures or repositories or features or upstream),
        model_projects=list(patchers),
        model_patch_count=patchers.total(),
    )


def _one_of_each_family(architectures: list[Architecture]) -> list[Architecture]:
    """Return the first architecture of each family, since its siblings would repeat one answer.

    Two spellings of one name both stay.
    """
    first = {each.family_id: each.key for each in reversed(architectures)}
    return [each for each in architectures if not each.family_id or each.key == first[each.family_id]]


def _facet(name: str, counts: Counter[str], chosen: list[str]) -> Facet:
    """Return a facet with its commonest and its chosen values shown, and the others folded by name."""
    ranked = sorted({*counts, *chosen}, key=lambda value: (-counts[value], value.lower()))
    # A fold is not worth it for a few values.
    open_count = _OPEN_OPTIONS if len(ranked) > _OPEN_OPTIONS + 4 else len(ranked)
    first = [value for at, value in enumerate(ranked) if at < open_count or value in chosen]
    rest = [value for value in ranked[open_count:] if value not in chosen]
    more = sorted(rest[:_FOLDED_OPTIONS], key=str.lower)
    return Facet(
        name,
        [(value, counts[value], value in chosen) for value in first],
        [(value, counts[value], False) for value in more],
        len(rest) - len(more),
    )


@require_safe
def patch_page(request: HttpRequest, patch_id: str) -> HttpResponse:
    patch = get_object_or_404(
        Patch.objects.visible().select_related("repository", "file", "target"), id=patch_id
    )
    others = Patch.objects.in_force().filter(target=patch.target_id).exclude(id=patch.id)
    overrides = in_force(Override.objects.filter(subject=Subject.PATCH, key=patch.id))
    decided = [overrides[field] for field in sorted(overrides) if field in _NAMED_CORRECTIONS]
    feature = shown_features().get(patch.feature_id or "")
    conditions, other_tests = describe(patch.details.get("conditions") or ())
    context = {
        "patch": patch,
        "feature": feature,
        "usage": feature and usage_for(feature, [patch], patch.family_id or ""),
        "on_by_default": feature and default_for(feature, [patch]),
        "conditions": conditions,
        "other_tests": other_tests,
        "architectures": patch.architectures.all(),
        "presence": presence_of(patch),
        "implementation": implementation_of(patch),
        "leader": Architecture.objects.filter(family=patch.family_id or "")
        .order_by("-prominence", "name")
        .values_list("name", flat=True)
        .first(),
        "corrections": decided,
        "reasons": list(dict.fromkeys(each.reason for each in decided if each.reason)),
        "others": others[: limits.PAGE_SIZE] if patch.target_id else [],
    }
    return render(request, "patches/patch.html", context)
