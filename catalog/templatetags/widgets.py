"""Badges, facets, heat maps and the other small pieces that pages share."""

from bisect import bisect_right
from typing import Any
from urllib.parse import urlencode

from django import template
from django.contrib.admin.utils import quote
from django.urls import reverse
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.domain.vocabulary import Evidence, Upstream
from catalog.queries.filters.base import NONE
from catalog.queries.matrix import Matrix
from catalog.templatetags.links import family_link, project, remembered

register = template.Library()
register.filter("admin_key", quote)

_SECTIONS = ("patches", "architectures", "repositories", "targets", "matrix", "releases", "changes", "audit")
_OPTION_LABELS = {
    ("family", NONE): "no family",
    ("library", NONE): "unresolved",
    ("upstream", Upstream.NEVER): "added by the patch",
    ("evidence", Evidence.LISTED): "listed only",
}
_HEAT_STEPS = (1, 2, 4, 8, 16)
_UPSTREAM: dict[str, tuple[str, str]] = {
    Upstream.PRESENT: ("present", "The newest indexed release has this name."),
    Upstream.REMOVED: (
        "removed upstream",
        "Upstream no longer has it. The patch may serve older releases, or put it back.",
    ),
    Upstream.NEVER: ("added by the patch", "No indexed release has this name."),
    Upstream.UNKNOWN: ("unknown", "The target is unresolved, or its library is not indexed."),
}


@register.simple_tag
@remembered
def upstream_badge(upstream: str, since: str = "") -> SafeString:
    label, meaning = _UPSTREAM[upstream]
    return format_html(
        '<span class="badge {}" title="{}">{}</span>',
        upstream,
        meaning,
        f"removed in {since}" if since else label,
    )


@register.filter
def heat(count: int) -> str:
    return f"heat{bisect_right(_HEAT_STEPS, count)}"


@register.simple_tag
def matrix_rows(matrix: Matrix, kept: str) -> SafeString:
    """Built here, since the template engine would take a second over so many cells."""
    start = escape(f"{reverse('patches')}?{kept}{'&' if kept else ''}")
    columns = [
        (escape(urlencode({"repository": name}, safe="/")), escape(name)) for name in matrix.repositories
    ]
    rows = []
    for family, counts in matrix.rows:
        address, label = start + escape(urlencode({"family": family})), escape(family)
        cells = (
            f'<td class="{heat(count)}">'
            f'<a href="{address}&amp;{query}" title="{label} in {name}">{count}</a></td>'
            if count
            else "<td></td>"
            for (query, name), count in zip(columns, counts, strict=True)
        )
        rows.append((family_link(family), mark_safe("".join(cells))))
    return format_html_join("\n", '<tr><th scope="row">{}</th>{}</tr>', rows)


@register.simple_tag(takes_context=True)
def sort_header(context: template.Context, order: str, label: str, css: str = "") -> SafeString:
    """A column's heading: a link that sorts by it, where the table is a filtered list."""
    listing = context.get("listing")
    if listing is None:
        return format_html('<th scope="col" class="{}">{}</th>', css, label)
    filters = listing.filters
    current = filters.order or ("" if filters.query else next(iter(filters.orders)))
    descending = filters.orders[order][0].startswith("-") != current.startswith("-")
    direction = "none" if current.removeprefix("-") != order else "descending" if descending else "ascending"
    url = listing.url(sort=[f"-{order}" if current == order else order])
    return format_html(
        '<th scope="col" class="{}" aria-sort="{}"><a href="{}" rel="nofollow">{}</a></th>',
        css,
        direction,
        url,
        label,
    )


@register.filter
def get(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.filter
def ticks(text: str) -> SafeString:
    """Text in which backticks mark code."""
    parts = enumerate(map(escape, text.split("`")))
    return mark_safe("".join(f"<code>{part}</code>" if at % 2 else part for at, part in parts))


@register.simple_tag(takes_context=True)
def navigation(context: template.Context) -> SafeString:
    here = getattr(context.get("request"), "path", "/").split("/")[1]
    links = (
        (name, mark_safe(' aria-current="page"' if name == here else ""), name.title()) for name in _SECTIONS
    )
    return format_html_join(" ", '<a href="/{}/"{}>{}</a>', links)


@register.simple_tag
def facet_options(name: str, options: list[tuple[str, int, bool]]) -> SafeString:
    return mark_safe(
        "".join(
            f"{_option(name, value, chosen)}<small>{count:,}</small></label>"
            for value, count, chosen in options
        )
    )


@remembered
def _option(name: str, value: str, chosen: bool) -> SafeString:
    label = project(value) if name == "repository" else _OPTION_LABELS.get((name, value), value)
    return format_html(
        '<label title="{1}"><input type="checkbox" id="{0}:{1}" name="{0}" value="{1}"{2}>{3}',
        *(name, value, " checked" if chosen else "", label),
    )
