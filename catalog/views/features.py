"""The list of features, and a feature's page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from catalog.models import Feature, Patch
from catalog.queries.features import overlaps_of, usage_for
from catalog.queries.filters.lists import FeatureFilter
from catalog.queries.search.selection import table_rows
from catalog.views import selects
from catalog.views.listing import Listing

_SHOWN_PATCHES = 20
_OPEN_OVERLAPS = 8


@require_safe
def feature_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, FeatureFilter)
    listing.selects = [selects.PURPOSE, selects.HARDWARE, selects.TRIGGER, selects.repository()]
    return listing.render("features/list.html")


@require_safe
def feature_page(request: HttpRequest, feature_id: str) -> HttpResponse:
    features = Feature.objects.filter(hidden=False).select_related("repository")
    feature = get_object_or_404(features, id=feature_id)
    patches, overlaps = Patch.objects.in_force().filter(feature=feature), overlaps_of(feature)
    context = {
        "feature": feature,
        "usage": usage_for(feature),
        "narrowed": {"feature": feature.id},
        "shared_count": patches.filter(family=None).count(),
        "overlaps": overlaps[:_OPEN_OVERLAPS],
        "more_overlaps": overlaps[_OPEN_OVERLAPS:],
        "patches": table_rows(patches.values_list("id", flat=True)[:_SHOWN_PATCHES]),
    }
    return render(request, "features/feature.html", context)
