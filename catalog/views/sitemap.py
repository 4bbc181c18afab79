"""What web crawlers read, so that a search for a class name can lead here."""

from collections.abc import Callable
from typing import Any

from django.contrib.sitemaps import Sitemap, views
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.models import Architecture, Family, Feature, Repository, Target

_PAGES = (
    *("home", "patches", "architectures", "features", "repositories", "targets"),
    *("matrix", "libraries", "audit", "data"),
)
# Filters combine without end, so a crawler would never finish them.
_NOT_FOR_CRAWLERS = ("/admin/", "/api/v1/", "/export.", "/*?")


class _Pages(Sitemap[str]):
    def items(self) -> list[str]:
        return list(_PAGES)

    def location(self, name: str) -> str:
        return reverse(name)


class _Named(Sitemap[str]):
    """A sitemap of the pages that have a row's primary key in their address."""

    limit = limits.SITEMAP_ADDRESSES

    def __init__(self, route: str, rows: Callable[[], QuerySet[Any]]) -> None:
        self.route, self.rows = route, rows

    def items(self) -> QuerySet[Any, str]:
        return self.rows().values_list("pk", flat=True)

    def location(self, name: str) -> str:
        return reverse(self.route, args=[name])


_SECTIONS: dict[str, Any] = {
    "pages": _Pages(),
    "architectures": _Named("architecture", Architecture.objects.all),
    "families": _Named("family", lambda: Family.objects.filter(spelling_of="")),
    "features": _Named("feature", Feature.objects.visible),
    "repositories": _Named("repository", Repository.objects.all),
    "targets": _Named("target", lambda: Target.objects.filter(patch_count__gt=0)),
}


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return views.index(request, _SECTIONS, sitemap_url_name="sitemap-section")


@require_safe
def section(request: HttpRequest, section: str) -> HttpResponse:
    if len(request.GET.get("p", "")) > 9:
        raise Http404
    return views.sitemap(request, _SECTIONS, section)


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    lines = [
        "User-agent: *",
        "Allow: /sitemap",
        "Allow: /static/",
        *(f"Disallow: {path}" for path in _NOT_FOR_CRAWLERS),
        f"Sitemap: {request.build_absolute_uri(reverse('sitemap'))}",
    ]
    return HttpResponse("\n".join(lines) + "\n", content_type="text/plain; charset=utf-8")
