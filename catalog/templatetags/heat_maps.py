"""Tables whose cells are darker for more patches."""

from bisect import bisect_right
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.queries.pages.matrix import Matrix
from catalog.templatetags.links import family_link, model_link

register = template.Library()

_HEAT_STEPS = (1, 2, 4, 8, 16)


@register.filter
def heat(count: int) -> str:
    """Return the CSS class that shades a cell with so many patches."""
    return f"heat{bisect_right(_HEAT_STEPS, count)}"


@register.simple_tag
def matrix_rows(matrix: Matrix, kept: str) -> SafeString:
    """Return the matrix's rows, whose links keep the query string `kept`.

    The template engine would take a second over so many cells.
    """
    start = escape(f"{reverse('patches')}?{kept}{'&' if kept else ''}")
    columns = [
        (escape(urlencode({"repository": name}, safe="/")), escape(name)) for name in matrix.repositories
    ]
    rows = []
    for family, counts in matrix.rows:
        address, label = start + escape(urlencode({matrix.by: family})), escape(family)
        cells = (
            f'<td class="{heat(count)}">'
            f'<a href="{address}&amp;{query}" title="{label} in {name}">{count}</a></td>'
            if count
            else "<td></td>"
            for (query, name), count in zip(columns, counts, strict=True)
        )
        heading = family_link(family) if matrix.by == "family" else model_link(family)
        rows.append((heading, mark_safe("".join(cells))))
    return format_html_join("\n", '<tr><th scope="row">{}</th>{}</tr>', rows)
