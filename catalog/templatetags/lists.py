"""The controls of a filtered list."""

from typing import Any

from django import template
from django.core.paginator import Page
from django.template.defaulttags import querystring
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.domain import limits
from catalog.domain.labels import label_of
from catalog.queries.features import shown_features
from catalog.templatetags.links import project_label, remembered
from catalog.views.listing import SEVERAL, Chip, Parameters, Select

register = template.Library()


@register.simple_tag
def search_attributes() -> SafeString:
    """Return the HTML attributes that every search box has."""
    attributes = 'type="search" name="q" maxlength="{}" autocomplete="off" spellcheck="false"'
    return format_html(attributes, limits.QUERY_LENGTH)


@register.simple_tag(takes_context=True)
def sort_header(context: template.Context, order: str, label: str, css: str = "") -> SafeString:
    """Return a column's heading. In a filtered list it is a link that sorts by the column."""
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


@register.inclusion_tag("parts/pages.html", takes_context=True)
def pages(context: template.Context, page: Page[Any], brief: bool = False) -> dict[str, Any]:
    """Return the context of the links to other pages, which keep the rest of the address.

    The `brief` form stands above the rows, and has no page numbers.
    """

    def url(number: int) -> str:
        if listing := context.get("listing"):
            return str(listing.url(page=[str(number)] if number > 1 else []))
        return querystring(context, page=number)

    numbers = () if brief else page.paginator.get_elided_page_range(page.number, on_each_side=2, on_ends=1)
    return {
        "page": page,
        "brief": brief,
        "links": [(each, url(each) if isinstance(each, int) else None) for each in numbers],
        "previous_url": page.has_previous() and url(page.number - 1),
        "next_url": page.has_next() and url(page.number + 1),
    }


@register.simple_tag
def select_options(select: Select, parameters: Parameters) -> SafeString:
    """Return the options of a drop-down. A value that it lacks, or several at once, get one more option."""
    chosen = parameters.get(select.name, [])
    labels = {"": select.unset, **dict(select.options)}
    current = SEVERAL.join(chosen)
    labels.setdefault(current, " or ".join(label_of(select.name, value) for value in chosen))
    options = ((value, " selected" if value == current else "", label) for value, label in labels.items())
    return format_html_join("", '<option value="{}"{}>{}</option>', options)


@register.filter
def get(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.simple_tag
def facet_options(name: str, options: list[tuple[str, int, bool]]) -> SafeString:
    """Return a facet's checkboxes, given each one's value, count and whether it is chosen."""
    return mark_safe(
        "".join(
            f"{_option(name, value, chosen, _label(name, value))}<small>{count:,}</small></label>"
            for value, count, chosen in options
        )
    )


@register.filter
def chip_value(chip: Chip) -> str:
    """Return what a filter in use is set to, in the words of its control."""
    return chip.value if chip.name == "repository" else _label(chip.name, chip.value)


def _label(name: str, value: str) -> str:
    if name == "feature" and (feature := shown_features().get(value)):
        return feature.title
    return project_label(value) if name == "repository" else label_of(name, value)


@remembered
def _option(name: str, value: str, chosen: bool, label: str) -> SafeString:
    """Return a checkbox with its label left open for the count, which differs from search to search."""
    return format_html(
        '<label title="{1}"><input type="checkbox" id="{0}:{1}" name="{0}" value="{1}"{2}>{3}',
        *(name, value, " checked" if chosen else "", label),
    )
