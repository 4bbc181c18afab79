"""The rows of a table of patches. Built here, since in a template they would be half the cost of a search."""

from collections.abc import Iterable
from html import escape

from django import template
from django.utils.safestring import SafeString, mark_safe

from catalog.domain.links import LinkKind, link_kind
from catalog.domain.vocabulary import Evidence, Role, Scope, State
from catalog.models import Patch
from catalog.queries.features import shown_features
from catalog.queries.pages.implementations import implementation_of
from catalog.queries.revisions import per_revision
from catalog.queries.search.selection import table_rows
from catalog.templatetags.features import feature_badges, feature_link
from catalog.templatetags.links import (
    breakable,
    family_link,
    repository_link,
    short_file_link,
    short_target_link,
)
from catalog.templatetags.sources import what_it_opens
from catalog.templatetags.widgets import upstream_badge
from catalog.upstream.families import TRANSFORMERS

register = template.Library()

_SHOWN_REPLACEMENT = 90
_SHOWN_FAMILIES = 2
_REMEMBERED_ROWS = 10_000  # a row takes about 1 kB


@register.simple_tag
def patch_rows(patches: Iterable[Patch], one_feature: bool = False) -> SafeString:
    """Return the patches' table rows. With `one_feature`, the column that would repeat it is left out."""
    return mark_safe("\n".join(_row(patch, "" if one_feature else _purpose(patch)) for patch in patches))


@register.simple_tag
def patch_rows_by_id(page: Iterable[str]) -> SafeString:
    """Return the same rows from the patches' ids, reading only those that were not shown lately.

    Different searches find many of the same patches.
    """
    remembered = _remembered_rows()
    rows = {patch_id: remembered.get(patch_id, "") for patch_id in page}
    if missing := [patch_id for patch_id, row in rows.items() if not row]:
        if len(remembered) + len(missing) > _REMEMBERED_ROWS:
            remembered.clear()
        for patch in table_rows(missing):
            rows[patch.id] = remembered[patch.id] = _row(patch, _purpose(patch))
    return mark_safe("\n".join(rows.values()))


@per_revision
def _remembered_rows() -> dict[str, str]:
    """Return this revision's rendered rows by patch id. Unlike other answers, its caller fills it."""
    return {}


def _badges(patch: Patch) -> str:
    """Return badges for the target's upstream status, then for whatever is unusual about the patch."""
    implementation = implementation_of(patch)
    unusual = [
        ("", implementation not in (None, TRANSFORMERS) and f"on {implementation}"),
        ("warning", patch.state == State.REMOVED and "not in the newest scan"),
        ("note", patch.role != Role.PATCH and patch.role),
        ("", patch.scope == Scope.INSTANCE and "instance"),
        ("", patch.evidence == Evidence.LISTED and "listed only"),
        ("good", patch.verified and "verified"),
    ]
    badges = "".join(
        f' <span class="badge {kind}">{escape(label)}</span>' for kind, label in unusual if label
    )
    status = upstream_badge(patch.upstream, patch.upstream_since) if patch.target_id else ""
    return status + badges


def _row(patch: Patch, purpose: str) -> str:
    return (
        f'<tr><td class="wide">{_target(patch)} <a class="replacement" href="/patches/{escape(patch.id)}/">'
        f"<code>{_replacement(patch)}</code></a></td> {purpose}"
        f'<td class="place">{repository_link(patch.repository_id)} '
        f'<span class="file">{_place(patch)}</span></td> '
        f"<td>{_families(patch)}</td> "
        f"<td>{escape(patch.component)}</td> <td>{_badges(patch)}</td></tr>"
    )


def _purpose(patch: Patch) -> str:
    feature = shown_features().get(patch.feature_id or "")
    title = f"<span>{feature_link(feature)}</span> " if feature else ""
    return f'<td class="purpose">{title}{feature_badges(patch, feature)}</td> '


def _families(patch: Patch) -> str:
    links = ", ".join(map(family_link, patch.families[:_SHOWN_FAMILIES]))
    if more := len(patch.families[_SHOWN_FAMILIES:]):
        return f'{links} <a class="muted more" href="/patches/{escape(patch.id)}/">and {more} more</a>'
    return links


def _target(patch: Patch) -> str:
    if patch.target_id:
        return short_target_link(patch.target_id)
    return f'<code>{breakable(patch.written)}</code> <span class="badge unknown">unresolved</span>'


def _replacement(patch: Patch) -> str:
    text = patch.replacement
    if len(text) > _SHOWN_REPLACEMENT:
        text = text[: _SHOWN_REPLACEMENT - 1] + "…"
    shown = f"= {breakable(text)}" if text else ""
    return f"{shown} … <i>(cut)</i>" if patch.replacement_cut else shown or "details"


def _place(patch: Patch) -> str:
    """Return the patch's file and line, with the nearest link to the source that is known."""
    file = short_file_link(patch.repository_id, patch.path)
    if not patch.line:
        return file
    url = escape(patch.source_url)
    if (kind := link_kind(patch.source_url)) == LinkKind.LINE:
        return f'{file}<a class="line" href="{url}" rel="noopener" title="Open this line">:{patch.line}</a>'
    title = f"Open {what_it_opens(patch.source_url)}. No link to the line is known."
    link = f'<a class="external" href="{url}" rel="noopener" title="{title}">{kind}</a>'
    return f'{file}<span class="line">:{patch.line}</span> {link}'
