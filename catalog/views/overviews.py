"""The pages that look across projects: home, the matrix, the comparison and the one about the data."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from packaging.utils import canonicalize_name

from catalog.domain import limits
from catalog.models import Registry, Repository
from catalog.queries.filters.patches import IN_FORCE, PatchFilter
from catalog.queries.pages.architectures import shared_code
from catalog.queries.pages.compare import shared_targets
from catalog.queries.pages.home import overview
from catalog.queries.pages.matrix import matrix
from catalog.queries.search.selection import Selection
from catalog.views import selects
from catalog.views.listing import Listing
from catalog.views.paging import requested_page


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    return render(request, "home.html", {"overview": overview()})


@require_safe
def data_page(request: HttpRequest) -> HttpResponse:
    registries = Registry.objects.annotate(size=Count("architectures")).order_by("position", "name")
    return render(request, "data.html", {"registries": registries, "shared": shared_code()})


@require_safe
def matrix_page(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, PatchFilter, IN_FORCE, reads_models=True)
    listing.selects = [selects.COMPONENT, selects.UPSTREAM]
    found = None if listing.problems else matrix(Selection(listing.filters))
    # Each cell's link names its own repository and row.
    replaced = ["repository", found.by if found else "family", *(["q"] if listing.lists_model else [])]
    kept = listing.url(**{name: [] for name in replaced}).partition("?")[2]
    return listing.render("matrix.html", matrix=found, kept=kept)


@require_safe
def compare_page(request: HttpRequest) -> HttpResponse:
    repositories = {each.key: each for each in Repository.objects.all()}
    asked = list(
        dict.fromkeys(name.strip().lower() for name in request.GET.getlist("repository") if name.strip())
    )
    problems = [f"No repository is named {name[:100]!r}." for name in asked if name not in repositories]
    if len(asked) > limits.COMPARED_REPOSITORIES:
        problems = [f"Choose at most {limits.COMPARED_REPOSITORIES} repositories."]
    chosen = [repositories[name] for name in asked if name in repositories]
    shared = shared_targets([each.name for each in chosen]) if len(chosen) > 1 and not problems else []
    context = {
        "repositories": sorted(repositories.values(), key=lambda each: each.key.partition("/")[2]),
        "chosen": chosen,
        "problems": problems,
        "pins": {"pin": [canonicalize_name(each.distribution) for each in chosen if each.distribution]},
        "page": requested_page(request, shared, limits.LONG_PAGE_SIZE),
    }
    return render(request, "compare.html", context, status=400 if problems else 200)
