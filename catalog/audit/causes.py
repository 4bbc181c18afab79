"""Findings in groups that have one cause, gravest first."""

from collections.abc import Iterable
from dataclasses import dataclass

from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.wording import describe_presence
from catalog.domain.grouping import grouped
from catalog.upstream.index import SymbolIndex

_HEADLINES = {
    FindingKind.SIGNATURE: "takes other parameters than its replacement",
    FindingKind.OVERLAP: "is written by more than one package",
    FindingKind.GLOBAL: "changes for the whole process",
}


@dataclass(frozen=True, slots=True)
class Cause:
    subject: str
    headline: str
    """What is said of the subject, as the rest of a sentence."""
    findings: tuple[Finding, ...]
    beneath: tuple["Cause", ...] = ()
    """For a release outside a package's range: what else was found in that package."""

    @property
    def severity(self) -> Severity:
        return self.findings[0].severity

    @property
    def kind(self) -> FindingKind:
        return self.findings[0].kind


def by_cause(findings: list[Finding], index: SymbolIndex) -> tuple[Cause, ...]:
    causes = list(_causes((each for each in findings if each.site and not each.beneath_range), index))
    notes = grouped((each for each in findings if each.beneath_range), lambda each: each.package)
    for warning in (each for each in findings if each.kind is FindingKind.OUTSIDE_RANGE):
        headline = f"does not declare support for {warning.library} at this version"
        # A package that is outside several ranges has its notes beneath the first.
        beneath = _causes(notes.pop(warning.package, []), index)
        causes.append(Cause(warning.package, headline, (warning,), beneath))
    return tuple(sorted(causes, key=lambda cause: _gravity(cause.findings[0])))


def _causes(findings: Iterable[Finding], index: SymbolIndex) -> tuple[Cause, ...]:
    ordered = sorted(findings, key=lambda each: (_gravity(each), each.package, each.path, each.line))
    groups = grouped(ordered, lambda each: (each.cause, _HEADLINES.get(each.kind)))
    return tuple(
        Cause(subject, headline or describe_presence(index, subject), tuple(same))
        for (subject, headline), same in groups.items()
    )


def _gravity(finding: Finding) -> tuple[int, int]:
    return finding.severity.rank, list(FindingKind).index(finding.kind)
