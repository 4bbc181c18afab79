"""The list of targets, and the page of a target or of a group of them."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.models.patches import IN_FORCE
from catalog.queries.filters.lists import TargetFilter
from catalog.queries.pages.breakdown import count_by
from catalog.queries.pages.target_groups import groups_holding, target_groups
from catalog.queries.pages.targets import look_up, upstream_name
from catalog.queries.releases.timeline import upstream_context
from catalog.queries.search.selection import table_rows
from catalog.queries.symbols import current_index
from catalog.views import selects
from catalog.views.listing import Listing
from catalog.views.paging import requested_page


@require_safe
def target_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, TargetFilter)
    listing.selects = [
        *(selects.GROUP, selects.library(), selects.COMPONENT),
        *(selects.UPSTREAM, selects.repository(), selects.PATCHED),
    ]
    if group := request.GET.get("group"):
        listing.parameters["group"] = ["families"]
        if group != "families":
            listing.problems["group"] = ["Unknown value. Choose families."]
        if not listing.problems:
            names = listing.filters.filtered().values_list("name", flat=True)
            listing.page = requested_page(request, groups_holding(names, listing.filters.order))
        return listing.render("targets/groups.html")
    query = listing.filters.query
    upstream = upstream_name(query)
    named = target_groups().get(query) if query.startswith("*") else None
    return listing.render(
        "targets/list.html", upstream_name=upstream, group=named, has_suggestions=bool(upstream or named)
    )


@require_safe
def group_page(request: HttpRequest, rest: str) -> HttpResponse:
    """Show the projects and patches of one part across families."""
    group = target_groups().get(f"*{rest}")
    if group is None:
        raise Http404
    patches, chosen = group.patches, request.GET.get("repository", "")
    if chosen and chosen not in group.repositories:
        raise Http404
    shown = patches.filter(repository=chosen) if chosen else patches
    page = requested_page(request, shown.values_list("id", flat=True))
    context = {
        "group": group,
        "projects": count_by(patches, "repository"),
        "chosen": chosen,
        "page": page,
        "patches": table_rows(page),
    }
    return render(request, "targets/group.html", context)


@require_safe
def target_page(request: HttpRequest, name: str) -> HttpResponse:
    found = look_up(name)
    if found is None:
        if (meant := upstream_name(name)) and meant != name:
            return redirect("target", meant)
        raise Http404
    in_force = found.patches.in_force()
    rest = found.patches.exclude(IN_FORCE)
    projects = count_by(in_force, "repository")
    members = requested_page(request, found.members)
    context = {
        "target": found.target,
        "name": name,
        "other_names": found.names[1:],
        "owner": name.partition("[")[0] if "[" in name else name.rpartition(".")[0],
        "projects": projects,
        "patch_count": sum(count for _, count in projects),
        "patches": in_force[: 2 * limits.PAGE_SIZE],
        "rest": rest[: limits.PAGE_SIZE],
        "rest_count": rest.count(),
        "members": members,
        "member_count": members.paginator.count,
        "narrowed": {"target": found.names},
    }
    return render(request, "targets/target.html", upstream_context(current_index(), name) | context)
