"""An audit of one combination of versions: verdict, findings by cause, and what was not checked."""

from collections import Counter
from dataclasses import dataclass

from catalog.audit.advice import Best, best_release, with_ways_out
from catalog.audit.causes import Cause, by_cause
from catalog.audit.checking import check_stack
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.focus import Focus
from catalog.audit.gaps import describe_gaps
from catalog.audit.releases import Releases
from catalog.audit.stack import Combination, Shelf
from catalog.audit.wording import counted, listed
from catalog.domain.grouping import grouped
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Report:
    combination: Combination
    causes: tuple[Cause, ...]
    best: Best | None
    unchecked: tuple[str, ...]

    @property
    def release(self) -> str:
        return self.combination.versions[TRANSFORMERS]

    @property
    def findings(self) -> list[Finding]:
        return [finding for cause in self.causes for finding in cause.findings]

    @property
    def severity(self) -> Severity | None:
        """The gravest of its findings. An error that does not arise by default counts as a warning."""
        if self.causes and self.causes[0].severity is Severity.ERROR and not self.causes[0].by_default:
            return Severity.WARNING
        return self.causes[0].severity if self.causes else None

    @property
    def verdict(self) -> str:
        findings, release = self.findings, f"transformers {self.release}"
        apart = [each for each in findings if not each.by_default and each.severity is not Severity.NOTE]
        counted_in = [each for each in findings if each.by_default or each.severity is Severity.NOTE]
        found, undeclared = _tally(counted_in), self._undeclared()
        if any(each.is_error for each in counted_in):
            sentences = [f"{found} with {release}.", undeclared and f"Besides, {undeclared}."]
        elif undeclared:
            sentences = [f"Outside a declared range with {release}: {undeclared}. In all, {found}."]
        else:
            is_clean = not apart and all(each.severity is Severity.NOTE for each in counted_in)
            what = (
                "problem" if is_clean else "error by default" if any(e.is_error for e in apart) else "error"
            )
            sentences = [f"No known {what} with {release}" + (f": {found}." if found else ".")]
        if apart:
            sentences.append(
                f"Not by default: {_tally(apart)} behind an option, other hardware or unused code."
            )
        return " ".join(filter(None, sentences))

    def _undeclared(self) -> str:
        outside = (each for each in self.findings if each.kind is FindingKind.OUTSIDE_RANGE)
        installed = self.combination.installed
        return listed(
            [
                f"{library} {installed[library]} is not declared by {listed([each.package for each in same])}"
                for library, same in grouped(outside, lambda each: each.library).items()
            ]
        )

    @property
    def advice(self) -> str:
        best = self.best
        if best is None:
            return "No indexed release of transformers is declared by all of these packages."
        if best.errors:
            return (
                "Every release of transformers that these packages declare has a known error. "
                f"The nearest with the fewest ({best.errors}) is {best.release}."
            )
        if best.release == self.release:
            return ""
        return f"The nearest declared release of transformers with no known error is {best.release}."


def _tally(findings: list[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return listed([counted(counts[each], each.value) for each in Severity if counts[each]])


def audit(combination: Combination, index: SymbolIndex, shelf: Shelf, focus: Focus) -> Report:
    at, packages = Releases(index, combination.versions), combination.packages
    covered = filter(focus.covers, check_stack(packages, at, combination.installed))
    by_package = grouped(covered, lambda each: each.package)
    findings = [
        finding
        for package in packages
        for finding in with_ways_out(by_package.get(package.name, []), package, at, shelf)
    ]
    gaps = [describe_gaps(package, at) for package in packages]
    if at.lacks_family(focus.family):
        gaps.insert(0, f"{at.label(TRANSFORMERS)} does not have the family {focus.family} at all.")
    best = best_release(packages, at, focus)
    return Report(combination, by_cause(findings, index), best, tuple(filter(None, gaps)))
