"""Say whose code a pasted crash comes from, what upstream changed, and which release mends it."""

from collections.abc import Sequence
from dataclasses import dataclass

from catalog.audit.advice.other_releases import began_with
from catalog.audit.crashes.culprits import Crash
from catalog.audit.findings import Finding
from catalog.audit.releases import Releases
from catalog.audit.reports.report import Report
from catalog.audit.stacks.stack import StackEntry
from catalog.audit.wording import listed
from catalog.domain.names import library_of
from catalog.formats.pastes.facts import Symptom
from catalog.queries.auditing.explanations import Explanation
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """Whose code a crash comes from, and why."""

    package: str | None
    version: str | None
    headline: str
    detail: str = ""
    is_found: bool = False
    """Whether the cause is known, and not merely whose code was running."""

    @property
    def text(self) -> str:
        return f"{self.headline} {self.detail}".strip()


class Diagnoser:
    """Words the cause of one crash."""

    def __init__(
        self, crash: Crash, entries: Sequence[StackEntry], store: CatalogScanStore, index: SymbolIndex
    ) -> None:
        self.crash, self.store, self.index = crash, store, index
        self.versions = {each.name: each.version for each in entries}

    def diagnose(self, reports: Sequence[Report], explanations: Sequence[Explanation]) -> Diagnosis:
        """Return the surest cause: a finding, an earlier release's finding, a dropped name, or none."""
        for report in reports:
            if report.culprits:
                return self._of_finding(report.culprits[0], report)
        for report in reports:
            if report.earlier_culprit:
                return self._of_earlier_release(report.earlier_culprit)
        errors = [each for each in explanations if each.error.symptom is not Symptom.NAMED]
        found = (self._of_removal(each, reports[0] if reports else None) for each in errors)
        return next(filter(None, found), None) or self._unknown(errors)

    def _of_finding(self, finding: Finding, report: Report) -> Diagnosis:
        """Return the diagnosis for a finding that raises the error."""
        package = next(each for each in report.combination.packages if each.name == finding.package)
        began = began_with(finding, package, Releases(self.index, report.combination.versions))
        version = self.versions.get(finding.package)
        line_of = "" if version in (None, package.version) else f" (in {package.version or 'its commit'})"
        mend = f"{finding.package} {finding.fixed_in} mends it." if finding.fixed_in else ""
        since = f"The change came with {finding.library} {began}." if began else ""
        place = f"{finding.path}:{finding.line}{line_of}"
        return Diagnosis(
            finding.package,
            version,
            f"This error comes from {self._label(finding.package)}, at {place}.",
            " ".join(filter(None, (finding.message, since, mend or "No release that mends it is known."))),
            is_found=True,
        )

    def _of_earlier_release(self, finding: Finding) -> Diagnosis:
        """Return the diagnosis for a release between one that has the fault and one that does not."""
        return Diagnosis(
            finding.package,
            self.versions.get(finding.package),
            f"This error most likely comes from {self._label(finding.package)}.",
            f"That release is not indexed, but {finding.version} has the fault "
            f"at {finding.path}:{finding.line}. {finding.message} "
            f"{finding.package} {finding.fixed_in} no longer has it.",
            is_found=True,
        )

    def _of_removal(self, explanation: Explanation, report: Report | None) -> Diagnosis | None:
        """Return that upstream dropped the name or the keyword, where no finding says who still uses it."""
        library = library_of(explanation.upstream_name)
        release = report.combination.versions.get(library) if report else self.versions.get(library)
        dropped = explanation.dropped(self.index, release)
        if dropped is None:
            return None
        error, name = explanation.error, explanation.upstream_name
        what = f"the keyword {error.parameter} of {name}" if error.parameter else name
        headline = f"{library} {dropped.gone_in} dropped {what}: {dropped.last_in} is the last that has it."
        place = self.crash.places[-1] if self.crash.places else None
        if place and place.package and place.package != library:
            where = f", at {place.path}:{place.line}" if place.path and place.line else ""
            user = f"{self._label(place.package)} still uses it{where}."
            return Diagnosis(place.package, self.versions.get(place.package), headline, user, is_found=True)
        through = (
            f" The traceback passes through {listed(self.crash.packages)}." if self.crash.packages else ""
        )
        user = "The code that still uses it is yours, or in a package that the catalog does not know."
        return Diagnosis(None, None, headline, user + through if place else "", is_found=True)

    def _unknown(self, explanations: Sequence[Explanation]) -> Diagnosis:
        """Return that the cause is unknown, with the package that is worth a first look."""
        headline = "The cause of this error is not known."
        # Most tracebacks pass through libraries such as trl, so a package that only patches says more.
        on_the_way = sorted(self.crash.packages, key=lambda name: bool(self.index.library_in(name)))
        replacing = self._replacing(explanations)
        if on_the_way and (
            not replacing or on_the_way[0] in replacing or not self.index.library_in(on_the_way[0])
        ):
            name = on_the_way[0]
            place = next(each for each in reversed(self.crash.places) if each.package == name)
            where = f", at {place.path}:{place.line}" if place.path and place.line else ""
            detail = f"The traceback runs through {self._label(name)}{where}."
            return Diagnosis(name, self.versions.get(name), headline, detail)
        if len(replacing) == 1:
            detail = (
                f"{self._label(replacing[0])} replaces the function that was called, so look there first."
            )
            return Diagnosis(replacing[0], self.versions.get(replacing[0]), headline, detail)
        summary = next((each.summary for each in explanations if each.suspects or each.upstream_name), "")
        return Diagnosis(None, None, headline, summary or "No known patch has to do with it.")

    def _replacing(self, explanations: Sequence[Explanation]) -> list[str]:
        """Return the stack's packages that replace a function whose call failed, which leaves no frame."""
        calls = (each for each in explanations if each.error.symptom.is_of_a_call)
        repositories = (suspect.patch.repository_id for each in calls for suspect in each.suspects)
        names = dict.fromkeys(filter(None, map(self.store.distribution_of, repositories)))
        return [name for name in names if name in self.versions or name in self.crash.packages]

    def _label(self, name: str) -> str:
        return f"{name} {self.versions.get(name) or ''}".strip()
