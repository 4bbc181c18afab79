"""The pieces of the audit's pages."""

import re
from dataclasses import replace

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.audit import wording
from catalog.audit.findings import Finding
from catalog.audit.focus import Focus
from catalog.audit.grid import Cell
from catalog.domain import limits
from catalog.formats.pastes.facts import Mention
from catalog.queries.auditing.answers import Answer
from catalog.queries.auditing.grid import Grid
from catalog.queries.auditing.questions import Question
from catalog.templatetags.links import as_query, breakable, code_name, remembered, short_target_link
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

register = template.Library()

# An upstream name follows one of a few words in the audit's sentences, or opens one.
_NAME = re.compile(r"((?:^|(?<=has no )|(?<=replaces )|(?<=of ))[a-z]\w*(?:\.[A-Za-z_]\w*)+(?:\[[\w*-]+\])?)")


@register.filter
def with_names(sentence: str, index: SymbolIndex) -> SafeString:
    """A sentence whose upstream names link to their pages."""
    parts = enumerate(_NAME.split(sentence))
    return mark_safe("".join(_name(part, index) if at % 2 else escape(part) for at, part in parts))


def _name(name: str, index: SymbolIndex) -> SafeString:
    """A name that no release has, has no page."""
    is_nowhere = index.lookup(name).exists is False and len(index.history(name)) == 1
    return code_name(name) if is_nowhere and "[" not in name else short_target_link(name)


@register.simple_tag
def finding(found: Finding, answer: Answer) -> SafeString:
    """Built here, since a large stack has hundreds, and a template would take longer than the audit."""
    advice = wording.ways_out(found)
    return format_html(
        '<li><p class="where">{} {} {} {}</p><p>{}</p>{}</li>',
        _badge(found.kind, found.severity),
        _package_link(found.package, answer.repositories.get(found.package)),
        found.version or "",
        format_html("<code>{}:{}</code>", breakable(found.path), found.line) if found.site else "",
        with_names(found.message, answer.index),
        advice and format_html('<p class="muted">{}</p>', advice),
    )


@remembered
def _badge(kind: str, severity: str) -> SafeString:
    return format_html('<span class="badge {0}">{0}</span> <span class="badge">{1}</span>', severity, kind)


@remembered
def _package_link(name: str, repository: str | None) -> str:
    return (
        format_html('<a href="{}">{}</a>', reverse("repository", args=[repository]), name)
        if repository
        else name
    )


@register.simple_tag
def audit_with(question: Question, release: str) -> str:
    others = [each for each in question.mentions if each.name != TRANSFORMERS]
    return Question((*others, Mention(TRANSFORMERS, release)), focus=question.focus).link


@register.filter
def comparison_url(answer: Answer) -> str:
    """Overlaps come last among the findings, so several projects also get a link to their comparison."""
    names = dict.fromkeys(filter(None, (answer.repositories.get(each.name) for each in answer.patching)))
    if not 2 <= len(names) <= limits.COMPARED_REPOSITORIES:
        return ""
    return f"{reverse('compare')}?{as_query({'repository': list(names)})}"


@register.simple_tag
def audit_narrowed(question: Question, family: str) -> str:
    return replace(question, focus=Focus(family, family or None)).link


@register.simple_tag
def grid_rows(grid: Grid) -> SafeString:
    """Built here, since the template engine is slow over thousands of cells."""
    rows = []
    for release, cells in grid.rows:
        start = escape(f"{Question((Mention(grid.package, release),)).link}&pin={TRANSFORMERS}==")
        rows.append((release, mark_safe("".join(_cell(start, cell) for cell in cells))))
    return format_html_join("\n", '<tr><th scope="row">{}</th>{}</tr>', rows)


def _cell(start: SafeString, cell: Cell) -> SafeString:
    counts = f"{wording.counted(cell.errors, 'error')}, {wording.counted(cell.warnings, 'warning')}"
    if not cell.declared:
        style, mark, meaning = "outside", "·", "outside the declared range"
    elif cell.errors or cell.warnings:
        style, mark, meaning = (
            ("error", str(cell.errors), counts) if cell.errors else ("warning", "!", counts)
        )
    else:
        style, mark, meaning = "clean", "✓", "no known problem"
    link = '<td class="{0}"><a href="{1}{2}" title="{2}: {3}" rel="nofollow">{4}</a></td>'
    return format_html(link, style, start, cell.release, meaning, mark)
