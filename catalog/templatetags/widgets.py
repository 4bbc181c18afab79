"""The small pieces that many pages share."""

from django import template
from django.contrib.admin.utils import quote
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from catalog.domain.vocabulary import Upstream
from catalog.templatetags.links import remembered

register = template.Library()
register.filter("admin_key", quote)

_SECTIONS = (
    *("architectures", "features", "patches", "repositories", "targets"),
    *("matrix", "releases", "changes", "audit"),
)
_FILED_UNDER = {"families": "architectures", "files": "repositories", "compare": "repositories"}
_UPSTREAM: dict[str, tuple[str, str]] = {
    Upstream.PRESENT: (
        "target exists",
        "The newest indexed release has this name. That does not show that the patch works.",
    ),
    Upstream.REMOVED: (
        "removed upstream",
        "Upstream no longer has it. The patch may serve older releases, or put it back.",
    ),
    Upstream.NEVER: ("added by the patch", "No indexed release has this name."),
    Upstream.UNKNOWN: ("unknown", "The target is unresolved, or the index cannot follow it."),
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
def with_defaults(parameters: str) -> str:
    """Return parameters with `…` for each default, since the catalog knows only that there is one."""
    return parameters.replace("=", "=…")


@register.simple_tag
def version_range(declared: str, library: str = "", brief: bool = False) -> SafeString:
    """Return a range's bounds as code, then its excluded releases, of which some projects have a dozen."""
    clauses = declared.split(",")
    bounds = library + ",".join(each for each in clauses if not each.startswith("!="))
    excluded = [each.removeprefix("!=") for each in clauses if each.startswith("!=")]
    code = format_html("<code>{}</code>", bounds) if bounds else mark_safe("any")
    listed = f"{len(excluded)} releases" if brief and len(excluded) > 2 else ", ".join(excluded)
    return format_html('{} <span class="muted">except {}</span>', code, listed) if excluded else code


@register.filter
def ticks(text: str) -> SafeString:
    """Return text as HTML, with what stands between backticks as code."""
    parts = enumerate(map(escape, text.split("`")))
    return mark_safe("".join(f"<code>{part}</code>" if at % 2 else part for at, part in parts))


@register.simple_tag(takes_context=True)
def navigation(context: template.Context) -> SafeString:
    """Return the links to the site's sections, with the current one marked."""
    folder = getattr(context.get("request"), "path", "/").split("/")[1]
    current = {_FILED_UNDER.get(folder, folder): ' aria-current="page"'}
    links = (f'<a href="/{name}/"{current.get(name, "")}>{name.title()}</a>' for name in _SECTIONS)
    return mark_safe(" ".join(links))
