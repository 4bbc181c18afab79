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
        causes = (each for cause in self.causes for each in (cause, *cause.beneath))
        return [finding for cause in causes for finding in cause.findings]

    @property
    def severity(self) -> Severity | None:
        return self.causes[0].severity if self.causes else None

    @property
    def verdict(self) -> str:
        counts = Counter(finding.severity for finding in self.findings)
        found = listed([counted(counts[each], each.value) for each in Severity if counts[each]])
        if counts[Severity.ERROR]:
            return f"{found} with transformers {self.release}."
        if any(cause.kind is FindingKind.OUTSIDE_RANGE for cause in self.causes):
            return f"Outside a declared range with transformers {self.release}: {found}."
        word = "error" if counts[Severity.WARNING] else "problem"
        return f"No known {word} with transformers {self.release}" + (f": {found}." if found else ".")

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
