"""An audit of one combination of versions: verdict, findings by cause, and what was not checked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from catalog.audit.advice import Best, best_release, with_ways_out
from catalog.audit.checking import check_stack
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.focus import Focus
from catalog.audit.package import Package, grouped, name_of
from catalog.audit.releases import Releases
from catalog.audit.stack import Combination, Shelf
from catalog.audit.wording import counted, describe_runs, listed
from catalog.domain.names import library_of, without_key
from catalog.upstream.families import TRANSFORMERS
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
    at = Releases(index, combination.versions)
    found = [
        each for each in check_stack(combination.packages, at, combination.installed) if focus.covers(each)
    ]
    findings = []
    for package in combination.packages:
        findings += with_ways_out(
            [each for each in found if each.package == package.name], package, at, shelf
        )
    unchecked = [text for package in combination.packages for text in _unchecked(package, at)]
    if at.lacks_family(focus.family):
        unchecked.insert(0, f"{at.label(TRANSFORMERS)} does not have the family {focus.family} at all.")
    best = best_release(combination.packages, at, focus)
    return Report(combination, _causes(findings, at), best, tuple(unchecked))


def _causes(findings: list[Finding], at: Releases) -> tuple[Cause, ...]:
    causes = list(_grouped((each for each in findings if each.site and not each.beneath_range), at))
    for warning in (each for each in findings if each.site is None):
        key = (warning.package, warning.library)
        notes = (each for each in findings if each.beneath_range and (each.package, each.library) == key)
        headline = f"does not declare support for {warning.library} at this version"
        causes.append(Cause(warning.package, headline, (warning,), _grouped(notes, at)))
    return tuple(sorted(causes, key=lambda cause: _gravity(cause.findings[0])))


def _grouped(findings: Iterable[Finding], at: Releases) -> tuple[Cause, ...]:
    ordered = sorted(findings, key=lambda each: (_gravity(each), each.package, each.path, each.line))
    groups = grouped(ordered, lambda each: (each.cause, _HEADLINES.get(each.kind)))
    return tuple(Cause(same[0].cause, _headline(same[0], at), tuple(same)) for same in groups.values())


def _gravity(finding: Finding) -> tuple[int, int]:
    return finding.severity.rank, list(FindingKind).index(finding.kind)


def _headline(finding: Finding, at: Releases) -> str:
    if finding.kind in _HEADLINES:
        return _HEADLINES[finding.kind]
    return describe_presence(at.index, finding.cause)


def describe_presence(index: SymbolIndex, name: str) -> str:
    """For instance `is in transformers 4.30.0 to 4.47.1, and absent in 4.48.0 to 5.1.0`."""
    spans: dict[bool | None, list[tuple[str, str]]] = {True: [], False: [], None: []}
    previous: object = ()
    for span in index.history(name):
        first = spans[span.exists].pop()[0] if span.exists is previous else span.first
        spans[span.exists].append((first, span.last))
        previous = span.exists
    if not spans[True]:
        return (
            f"is {'not known to be in any' if spans[None] else 'in no'} indexed release of {library_of(name)}"
        )
    absent = f", and absent in {describe_runs(spans[False])}" if spans[False] else ""
    return f"is in {library_of(name)} {describe_runs(spans[True])}{absent}"


def _unchecked(package: Package, at: Releases) -> Iterator[str]:
    resolved = [patch for patch in package.patches if patch.target]
    unknown = Counter(
        library_of(patch.target or "") for patch in resolved if at.exists(without_key(name_of(patch))) is None
    )
    parts = []
    if unresolved := len(package.patches) - len(resolved):
        parts.append(f"{counted(unresolved, 'patch')} whose target is known only at run time")
    for library, count in sorted(unknown.items()):
        if library not in at.index.libraries():
            reason = "which is not indexed"
        else:
            reason = (
                "beyond what the index can follow"
                if library in at.versions
                else "whose version was not given"
            )
        parts.append(f"{counted(count, 'patch')} on {library} ({reason})")
    if package.scan.unread:
        parts.append(f"{counted(len(package.scan.unread), 'place')} with a policy table or exec")
    if package.scan.skipped:
        parts.append(f"{counted(len(package.scan.skipped), 'file')} that could not be read")
    if parts:
        yield f"{package}: {listed(parts)}."
