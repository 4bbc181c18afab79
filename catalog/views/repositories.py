"""The lists and pages of repositories, their releases and their files."""

from collections import Counter

from django.db.models import F, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.domain.scan import Skipped
from catalog.domain.vocabulary import Evidence
from catalog.models import Patch, Repository, SourceFile
from catalog.queries.features import feature_counts, features_by_purpose, shown_features
from catalog.queries.filters.lists import FileFilter, RepositoryFilter
from catalog.queries.pages.breakdown import count_by
from catalog.queries.pages.repositories import declared_range, release_history, scans_of
from catalog.queries.search.selection import table_rows
from catalog.views import selects
from catalog.views.listing import Listing
from catalog.views.paging import requested_page

_SHOWN_FILES = 12


@require_safe
def repository_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, RepositoryFilter)
    listing.selects = [selects.library(), selects.COMPONENT]
    return listing.render("repositories/list.html", feature_counts=feature_counts())


@require_safe
def file_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, FileFilter)
    listing.selects = [selects.repository(), selects.PATCHED]
    return listing.render("repositories/files.html")


@require_safe
def repository_page(request: HttpRequest, name: str) -> HttpResponse:
    repository = get_object_or_404(Repository, key=name.lower())
    if repository.name != name:
        return redirect(repository)
    patches, scans = Patch.objects.in_force().filter(repository=repository), scans_of(name)
    files = repository.files.filter(row_count__gt=0)
    newest = scans[0] if scans else None
    skipped = [Skipped(file["path"], file["reason"]) for file in newest.summary["skipped"]] if newest else []
    context = {
        "repository": repository,
        "narrowed": {"repository": name},
        "purposes": features_by_purpose(name),
        "feature_count": feature_counts()[name],
        "featureless": patches.filter(feature=None).count(),
        "turned_on_by": [each for each in shown_features().values() if each.through_id == name],
        "newest": newest,
        # The newest scan of a release, and the newest of a commit.
        "latest": {scan.is_release: scan for scan in reversed(scans)}.values(),
        "declared": next(
            ((scan, found) for scan in scans[:2] if (found := declared_range(scan)) is not None), None
        ),
        "unread": Counter(site["kind"] for site in newest.summary["unread"]) if newest else None,
        "unreadable": [file for file in skipped if file.is_unreadable],
        "not_followed": [file for file in skipped if not file.is_unreadable],
        "listed_only": patches.filter(evidence=Evidence.LISTED).count(),
        "components": count_by(patches, "component"),
        "libraries": count_by(patches, "library"),
        "families": count_by(patches.exclude(family=None), "family_links"),
        "files": files.filter(patch_count__gt=0).order_by("-patch_count", "path")[:_SHOWN_FILES],
        "has_rows": files.exists(),
        "patches": patches.order_by(F("target__project_count").desc(nulls_last=True), "name_key", "id")[
            :_SHOWN_FILES
        ],
        "releases": release_history(name),
    }
    return render(request, "repositories/repository.html", context)


@require_safe
def release_page(request: HttpRequest, name: str, version: str) -> HttpResponse:
    repository = get_object_or_404(Repository, key=name.lower())
    release = next((each for each in release_history(repository.name) if each.snapshot.ref == version), None)
    if release is None:
        raise Http404
    # The ids are paged here, since a database takes only so many in one query.
    ids = Patch.objects.filter(repository=repository).values_list("id", flat=True)
    changed = [each for group in (release.added, release.dropped) for each in ids if each in group]
    page = requested_page(request, changed, limits.LONG_PAGE_SIZE)
    rows = table_rows(page)
    context = {
        "repository": repository,
        "release": release,
        "page": page,
        "added": [patch for patch in rows if patch.id in release.added],
        "dropped": [patch for patch in rows if patch.id in release.dropped],
    }
    return render(request, "repositories/release.html", context)


@require_safe
def file_page(request: HttpRequest, name: str, path: str) -> HttpResponse:
    files = SourceFile.objects.filter(repository__key=name.lower(), row_count__gt=0)
    file = files.filter(path=path).first()
    if file is None:
        # The file may have been moved, or be named by its path in the package.
        elsewhere = Patch.objects.visible().filter(repository__key=name.lower(), path=path).values("file")
        file = files.filter(Q(package_path=path) | Q(id__in=elsewhere)).first()
        if file is None:
            raise Http404
        return redirect(file)
    patches = file.patches.filter(hidden=False).order_by("state", "place_key", "id")
    page = requested_page(request, patches, limits.LONG_PAGE_SIZE)
    return render(request, "repositories/file.html", {"file": file, "page": page})
