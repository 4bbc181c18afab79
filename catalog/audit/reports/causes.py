"""Findings in groups that have one cause, gravest first."""

from dataclasses import dataclass

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.wording import describe_presence
from catalog.domain.grouping import grouped
from catalog.upstream.index import SymbolIndex

_HEADLINES = {
    FindingKind.SIGNATURE: "takes other parameters than its replacement",
    FindingKind.MISSING_ATTRIBUTE: "is read, but not there",
    FindingKind.BAD_CALL: "is called with arguments that it does not take",
    FindingKind.BAD_UNPACKING: "returns another shape than the code expects",
    FindingKind.OVERLAP: "is written by more than one package",
    FindingKind.GLOBAL: "changes for the whole process",
}


@dataclass(frozen=True, slots=True)
class Cause:
    """The findings that have one subject: an upstream name, or a package."""

    subject: str
    headline: str
    """What is said of the subject, as the rest of a sentence."""
    findings: tuple[Finding, ...]
    beneath: tuple["Cause", ...] = ()
    """Always empty. It stays for the programs that were written against 1.0.0."""

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def kind(self) -> FindingKind:
        return self.findings[0].kind

    @property
    def by_default(self) -> bool:
        return self.findings[0].by_default

    @property
    def is_about_package(self) -> bool:
        """Whether its subject is a package, and no upstream name."""
        return self.subject == self.findings[0].package


def by_cause(findings: list[Finding], index: SymbolIndex) -> tuple[Cause, ...]:
    """Return the findings grouped by cause, the gravest first."""
    ordered = sorted(
        findings, key=lambda each: (_gravity(each), each.package, each.path or "", each.line or 0)
    )
    groups = grouped(ordered, _cause_of)
    return tuple(
        Cause(subject, headline or describe_presence(index, subject), tuple(same))
        for (subject, headline, _), same in groups.items()
    )


def _cause_of(finding: Finding) -> tuple[str, str | None, bool]:
    """Return the subject, the headline unless that is the subject's history, and whether it is by default."""
    if finding.kind is FindingKind.OUTSIDE_RANGE:
        return finding.package, f"does not declare support for {finding.library} at this version", True
    if finding.kind is FindingKind.REFUSED:
        return finding.package, f"refuses this version of {finding.library}", finding.by_default
    if finding.kind is FindingKind.CHANGED_BODY:
        return finding.package, f"replaces functions that {finding.library} has changed since", True
    return (
        finding.cause,
        _HEADLINES.get(finding.kind),
        finding.by_default or finding.severity is Severity.NOTE,
    )


def _gravity(finding: Finding) -> tuple[bool, bool, int, int]:
    """Return the sort key: errors and warnings that arise by default, then the others, then notes."""
    is_note = finding.severity is Severity.NOTE
    return (
        is_note,
        not (is_note or finding.by_default),
        finding.severity.rank,
        list(FindingKind).index(finding.kind),
    )
