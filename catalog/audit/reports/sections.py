"""A report's causes in sections: what applies by default, and what a page folds away."""

from dataclasses import dataclass, replace

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.reports.causes import Cause
from catalog.audit.stacks.focus import Focus
from catalog.domain.grouping import grouped
from catalog.upstream.families import family_of

APPLIES = "What applies by default"
_OVERLAPS = "Overlaps between the packages"
_OTHER_MODELS = "Warnings for particular models"
_SWALLOWED = "Imports that are swallowed or may not be reached"
_NOT_BY_DEFAULT = "Only with an option, other hardware or unused code"
_NOTES = "Notes"
_ORDER = (APPLIES, _OVERLAPS, _OTHER_MODELS, _SWALLOWED, _NOT_BY_DEFAULT, _NOTES)


@dataclass(frozen=True, slots=True)
class Section:
    """The causes under one heading of a report. `count` includes the findings that are left out."""

    title: str
    causes: tuple[Cause, ...]
    """With only the findings that are shown."""
    count: int

    @property
    def is_folded(self) -> bool:
        return self.title != APPLIES

    @property
    def left_out(self) -> int:
        return self.count - sum(len(cause.findings) for cause in self.causes)


def in_sections(causes: tuple[Cause, ...], focus: Focus, most_findings: int) -> list[Section]:
    """Return the sections that have anything. Together they show no more than `most_findings`."""
    parts = [
        (title, replace(cause, findings=tuple(same)))
        for cause in causes
        for title, same in grouped(cause.findings, lambda each: _title(each, focus)).items()
    ]
    sections, room = [], most_findings
    for title in _ORDER:
        own, shown = [cause for each, cause in parts if each == title], []
        for cause in own:
            if room:
                shown.append(replace(cause, findings=cause.findings[:room]))
            room = max(0, room - len(cause.findings))
        if own:
            sections.append(Section(title, tuple(shown), sum(len(cause.findings) for cause in own)))
    return sections


def _title(finding: Finding, focus: Focus) -> str:
    """Return the title of the section that a finding belongs in."""
    if finding.severity is Severity.NOTE:
        return _NOTES
    if not finding.by_default:
        return _NOT_BY_DEFAULT
    if finding.is_error:
        return APPLIES
    if finding.kind is FindingKind.OVERLAP:
        return _OVERLAPS
    if finding.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET):
        return _SWALLOWED
    about = finding.families or set(filter(None, [family_of(finding.cause)]))
    return _OTHER_MODELS if about and focus.family not in about else APPLIES
