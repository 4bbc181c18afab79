"""The findings that one release of a library has and another lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from catalog.audit.checking import check_stack
from catalog.audit.findings import Finding, FindingKind
from catalog.audit.releases import Releases
from catalog.audit.reports.causes import by_cause
from catalog.audit.reports.report import Report
from catalog.domain.grouping import grouped
from catalog.domain.names import library_of
from catalog.upstream.changes import body_changed_in
from catalog.upstream.index import SymbolIndex


def new_findings(
    findings: Iterable[Finding], at: Releases, earlier: Sequence[Finding], before: Releases
) -> list[Finding]:
    """Return those of the findings at `at` that the findings at `before` lack, or that have grown worse.

    Each line is judged alone, so that a failure in front of it neither hides a new break nor makes one.
    """
    known = grouped((each.alone for each in earlier), _identity)
    present = (each.alone for each in findings)
    return [each for each in present if _is_new(each, known.get(_identity(each), []), at, before)]


def report_since(report: Report, index: SymbolIndex, library: str, release: str) -> Report:
    """Return a report without what the same stack already has with another release of one library."""
    stack = report.combination
    at = Releases(index, stack.versions)
    before = at.moved(library, release)
    earlier = check_stack(stack.packages, before, stack.installed | {library: release})
    newer = replace(report, causes=by_cause(new_findings(report.findings, at, earlier, before), index))
    return newer if newer.needs_change else replace(newer, ways_out=())


def _identity(finding: Finding) -> tuple[object, ...]:
    """Return what a finding keeps from one release to another.

    Its message names the release, so is no use.
    """
    place = (finding.path, finding.line, finding.target) if finding.site else finding.library
    # Of several names, `name` is only the first. `_is_new` compares them all.
    return finding.kind, finding.package, place, None if finding.names else finding.name


def _is_new(finding: Finding, same: list[Finding], at: Releases, before: Releases) -> bool:
    """Whether a finding is absent from `same`, its earlier counterparts, or is worse than they were."""
    if finding.kind is FindingKind.CHANGED_BODY:
        # A copy that was already behind falls further behind with each change.
        old, new = (each.version(library_of(finding.cause)) for each in (before, at))
        return bool(old and new and body_changed_in(at.index, finding.cause, old, new))
    # One finding stands for all the parameters at fault, so one more of them is news.
    return not any(
        each.severity.rank <= finding.severity.rank and set(finding.names) <= set(each.names) for each in same
    )
