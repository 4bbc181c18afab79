"""The change log, and the same view of it as an Atom feed."""

import uuid
from operator import itemgetter
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.queries.releases import changes
from catalog.queries.releases.changes import PROJECTS, UPSTREAM, ChangeFilter, ReleaseEntry, ScanEntry
from catalog.queries.search.model_names import named_model
from catalog.sources.source import printable
from catalog.views import selects
from catalog.views.listing import Listing
from catalog.views.paging import page_number

ENTRIES_PER_PAGE = 12


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, ChangeFilter, reads_models=True)
    listing.selects = [selects.repository()]
    if listing.problems:
        return listing.render("changes/list.html")
    filters = ChangeFilter(listing.filters.data)
    pages = _pages(filters, ENTRIES_PER_PAGE, page_number(request))
    shown = ("architecture", "target")
    typed = {
        name: values[0] for name, values in listing.parameters.items() if name in shown and len(values) == 1
    }
    return listing.render(
        "changes/list.html",
        pages=pages,
        more={source: listing.url(source=[source]) for source in pages if len(pages) > 1},
        typed=typed,
        named=list(filter(None, map(named_model, request.GET.getlist("architecture")))),
        carried=listing.carried(tuple(typed)),
    )


@require_safe
def feed(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, ChangeFilter)
    if problems := listing.problems | ChangeFilter(request.GET).unknown_parameters():
        text = "".join(f"{name}: {' '.join(messages)}\n" for name, messages in problems.items())
        return HttpResponseBadRequest(text, content_type="text/plain; charset=utf-8")
    query = f"?{listing.query_string}" if listing.query_string else ""
    chosen = ", ".join(value for values in listing.parameters.values() for value in values)
    pages = _pages(ChangeFilter(listing.filters.data), limits.FEED_ENTRIES, "1").values()
    # Atom demands a date of every entry, and the shipped upstream releases have none.
    dated = [(entry.at, entry) for each in pages for entry in each if entry.at]
    left_out = sum(each.paginator.count for each in pages) - len(dated)
    atom = Atom1Feed(
        title=printable(f"Patch Atlas: changes{f' for {chosen}' if chosen else ''}"),
        subtitle=f"Older or undated entries, which only the page lists: {left_out:,}." if left_out else None,
        link=request.build_absolute_uri(reverse("changes") + query),
        description="",
        feed_url=request.build_absolute_uri(request.path + query),
        author_name="Patch Atlas",
    )
    for _, entry in sorted(dated, key=itemgetter(0), reverse=True):
        atom.add_item(**_item(request, entry))
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)


def _pages(filters: ChangeFilter, size: int, number: str) -> dict[str, Page[Any]]:
    """Return a page of entries for each kind of change that is asked for. Only one kind alone is paged."""
    number = number if len(filters.sources) == 1 else "1"
    pages: dict[str, Page[Any]] = {}
    if PROJECTS in filters.sources:
        patches = filters.filtered()
        scans = pages[PROJECTS] = Paginator(changes.scans_with_changes(patches), size).get_page(number)
        scans.object_list = changes.scan_entries(scans.object_list, patches)
    if UPSTREAM in filters.sources:
        pages[UPSTREAM] = Paginator(changes.release_entries(filters), size).get_page(number)
    return pages


def _item(request: HttpRequest, entry: ScanEntry | ReleaseEntry) -> dict[str, Any]:
    """Return an entry's arguments for `Atom1Feed.add_item`."""
    if isinstance(entry, ScanEntry):
        title = f"{entry.repository} at {entry.label}: {entry.tally}"
        identity = f"{entry.repository} {entry.kind} {entry.ref} {entry.at}"
    else:
        title = f"{entry.library} {entry.version}: {entry.tally}"
        identity = f"{entry.library} {entry.version}"
    site = request.build_absolute_uri("/").rstrip("/")
    context = {"entry": entry, "is_scan": isinstance(entry, ScanEntry), "site": site}
    return {
        "title": printable(title),
        "link": site + entry.url,
        "description": printable(" ".join(render_to_string("changes/feed_entry.html", context).split())),
        "unique_id": uuid.uuid5(uuid.NAMESPACE_URL, f"patchatlas:{identity}").urn,
        "updateddate": entry.at,
    }
