"""The pieces of the audit's pages."""

import re
from collections.abc import Iterable
from dataclasses import replace

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.audit import wording
from catalog.audit.findings import Finding, Severity
from catalog.audit.reports.grid import Cell
from catalog.audit.reports.report import Advice, Report
from catalog.audit.reports.sections import Section, in_sections
from catalog.audit.stacks.focus import Focus
from catalog.domain import limits
from catalog.formats.pastes.facts import Mention
from catalog.queries.auditing.answers import Answer
from catalog.queries.auditing.grid import Grid
from catalog.queries.auditing.questions import Question, with_assumed
from catalog.templatetags.links import as_query, breakable, code_name, remembered, short_target_link
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

register = template.Library()

_WHOLE_NAME = r"(?<![\w./])({})(?![\w\[]|\.\w)"


def with_names(sentence: str, index: SymbolIndex, names: Iterable[str] = ()) -> SafeString:
    """Return a sentence in which these upstream names link to their pages."""
    choices = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
    parts = enumerate(re.split(_WHOLE_NAME.format(choices), sentence) if choices else [sentence])
    return mark_safe("".join(_name(part, index) if at % 2 else escape(part) for at, part in parts))


@register.simple_tag
def about_names(sentence: str, answer: Answer) -> SafeString:
    """Return a sentence about a pasted error, with links for the names in that error."""
    return with_names(sentence, answer.index, [each.upstream_name for each in answer.explanations])


def _name(name: str, index: SymbolIndex) -> SafeString:
    """Return a link to an upstream name, or just the name if no release has it, since it has no page then."""
    is_nowhere = index.lookup(name).exists is False and len(index.history(name)) == 1
    return code_name(name) if is_nowhere and "[" not in name else short_target_link(name)


@register.simple_tag
def finding(found: Finding, answer: Answer) -> SafeString:
    """Return a finding's list item. A large stack has hundreds, and a template would outlast the audit."""
    advice = wording.ways_out(found)
    return format_html(
        '<li><p class="where">{} {} {} {}{}</p><p>{}</p>{}</li>',
        _badge(found.kind, found.severity, found.by_default),
        _package_link(found.package, answer.repositories.get(found.package)),
        found.version or "",
        format_html("<code>{}:{}</code>", breakable(found.path), found.line) if found.site else "",
        _feature_link(found.feature, found.feature_title) if found.feature else "",
        with_names(found.message, answer.index, found.upstream_names),
        advice and format_html('<p class="muted">{}</p>', advice),
    )


@remembered
def _badge(kind: str, severity: str, by_default: bool) -> SafeString:
    badges = '<span class="badge {0}">{0}</span> <span class="badge">{1}</span>'
    return format_html(
        badges + ("" if by_default else ' <span class="badge">not by default</span>'), severity, kind
    )


@remembered
def _feature_link(feature: str, title: str) -> SafeString:
    return format_html(' in <a href="{}">{}</a>', reverse("feature", args=[feature]), title)


@remembered
def _package_link(name: str, repository: str | None) -> str:
    if not repository:
        return name
    return format_html('<a href="{}">{}</a>', reverse("repository", args=[repository]), name)


@register.simple_tag
def audit_with(question: Question, release: str) -> str:
    """Return the link to the same audit with this release of transformers."""
    return question.with_pins([f"{TRANSFORMERS}=={release}"]).link


@register.simple_tag
def audit_after(answer: Answer, report: Report, way: Advice) -> str:
    """Return the link to the audit of a stack after a way out is taken."""
    question, stack = with_assumed(answer.question, answer.entries), report.combination
    if len(answer.reports) > 1:  # of a lock file's several versions, only this report's
        own = {*stack.installed.values(), *stack.versions.values(), None}
        question = replace(
            question, packages=tuple(each for each in question.packages if each.version in own)
        )
    return question.with_pins(way.pins).link


@register.simple_tag
def sections_of(report: Report, answer: Answer) -> list[Section]:
    """Return a report's causes in sections. Several reports share the limit on shown findings."""
    return in_sections(report.causes, answer.question.focus, limits.SHOWN_FINDINGS // len(answer.reports))


@register.filter
def verdict_style(report: Report) -> str:
    """Return the CSS class of a verdict. It is green only if all was checked, and nothing found."""
    if report.lack or report.severity is Severity.ERROR:
        return "error"
    is_open = report.combination.unchecked or any(each.unreadable for each in report.combination.packages)
    return "warning" if is_open or report.severity is Severity.WARNING else "good"


@register.filter
def comparison_url(answer: Answer) -> str:
    """Return the link to the comparison of a stack's projects, or "" if they are too few or too many."""
    names = dict.fromkeys(filter(None, (answer.repositories.get(each.name) for each in answer.patching)))
    if not 2 <= len(names) <= limits.COMPARED_REPOSITORIES:
        return ""
    return f"{reverse('compare')}?{as_query({'repository': list(names)})}"


@register.simple_tag
def audit_narrowed(question: Question, family: str) -> str:
    """Return the link to the same audit for one family, or for all models if that is empty."""
    return replace(question, focus=Focus(family, family or None)).link


@register.simple_tag
def grid_rows(grid: Grid) -> SafeString:
    """Return the rows of a release grid. The template engine is slow over thousands of cells."""
    rows = []
    for release, cells in grid.rows:
        start = escape(f"{Question((Mention(grid.package, release),)).link}&pin={TRANSFORMERS}==")
        rows.append((release, mark_safe("".join(_cell(start, cell) for cell in cells))))
    return format_html_join("\n", '<tr><th scope="row">{}</th>{}</tr>', rows)


def _cell(start: SafeString, cell: Cell) -> SafeString:
    counts = f"{wording.counted(cell.errors, 'error')}, {wording.counted(cell.warnings, 'warning')}"
    counts += f", and {cell.not_by_default} not by default" if cell.not_by_default else ""
    if not cell.declared:
        style, mark, meaning = "outside", "·", "outside the declared range"
    elif cell.errors:
        style, mark, meaning = "error", str(cell.errors), counts
    elif cell.warnings or cell.not_by_default:
        style, mark, meaning = "warning", "!", counts
    else:
        style, mark, meaning = "clean", "✓", "no known problem"
    link = '<td class="{0}"><a href="{1}{2}" title="{2}: {3}" rel="nofollow">{4}</a></td>'
    return format_html(link, style, start, cell.release, meaning, mark)
