"""Links to a project's source, each of which says what it opens."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from catalog.domain.links import LinkKind, is_commit, link_kind, place_url
from catalog.models import Repository
from catalog.templatetags.links import breakable

register = template.Library()

_OPENS = {LinkKind.LINE: "the line", LinkKind.FILE: "the file", LinkKind.REPOSITORY: "the repository"}


@register.filter
def what_it_opens(url: str) -> str:
    return _OPENS[link_kind(url)]


@register.simple_tag
def source_link(url: str, path: str, line: int | None = None, release: str = "") -> SafeString:
    """Return a place in the source. It is itself the link only where the link opens that very place."""
    place = format_html("<code>{}{}</code>", breakable(path), f":{line}" if line else "")
    if link_kind(url) == (LinkKind.LINE if line else LinkKind.FILE):
        return format_html('<a class="external" href="{}" rel="noopener">{}</a>', url, place)
    return format_html(
        '{}{}, <a class="external" href="{}" rel="noopener" title="Its lines may differ">open {}</a>',
        *(place, release and f" in {release}", url, what_it_opens(url)),
    )


@register.simple_tag
def place_link(repository: Repository, ref: str, place: str, line: int | None = None) -> SafeString:
    """Return a `path:line` of a commit or release, with the nearest link to it that is known."""
    path, _, number = place.rpartition(":")
    path, line = (path, int(number)) if path and number.isdecimal() else (place, line)
    return source_link(place_url(repository.url, repository.tags, ref, path, line), path, line)


@register.filter
def snapshot_name(ref: str) -> SafeString:
    """Return a commit's hash or a release's version, after the word for it."""
    return format_html("{} <code>{}</code>", *(("commit", ref[:10]) if is_commit(ref) else ("release", ref)))
