from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from catalog.domain import limits
from catalog.domain.vocabulary import Role, State
from catalog.queries.breakdown import count_by
from catalog.queries.filters.lists import TargetFilter
from catalog.queries.symbols import current_index
from catalog.queries.targets import look_up, upstream_name
from catalog.queries.timeline import upstream_context
from catalog.views import selects
from catalog.views.listing import Listing


@require_safe
def target_list(request: HttpRequest) -> HttpResponse:
    listing = Listing(request, TargetFilter)
    listing.selects = [selects.library(), selects.COMPONENT, selects.UPSTREAM, selects.repository()]
    upstream = upstream_name(listing.filters.query)
    return listing.render("targets/list.html", upstream_name=upstream, has_offers=bool(upstream))


@require_safe
def target_page(request: HttpRequest, name: str) -> HttpResponse:
    found = look_up(name)
    if found is None:
        if (meant := upstream_name(name)) and meant != name:
            return redirect("target", meant)
        raise Http404
    in_force = found.patches.filter(role=Role.PATCH, state=State.CURRENT)
    rest = found.patches.exclude(role=Role.PATCH, state=State.CURRENT)
    projects = count_by(in_force, "repository")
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
        "members": found.members[: limits.PAGE_SIZE],
        "member_count": found.members.count(),
        "narrowed": {"target": found.names},
    }
    return render(request, "targets/target.html", upstream_context(current_index(), name) | context)
