"""Answer a question about a stack from the catalog."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.db.models import Count

from catalog.audit.crashes.culprits import Crash, CrashFrame
from catalog.audit.findings import Finding, Severity
from catalog.audit.package import Package
from catalog.audit.reports.report import Advice, Report, audit
from catalog.audit.reports.verdicts import lack_of, not_checked
from catalog.audit.stacks.scan_store import RationedScanStore, ScanStore
from catalog.audit.stacks.stack import Stack, StackEntry, assemble
from catalog.audit.stacks.switches import FeatureState, for_the_model
from catalog.audit.wording import LIMITS, counted, listed
from catalog.domain import limits
from catalog.domain.grouping import grouped
from catalog.formats.pastes.facts import Mention
from catalog.models import Patch
from catalog.queries.auditing.configs import ConfiguredScanStore, feature_states
from catalog.queries.auditing.diagnosis import Diagnoser, Diagnosis
from catalog.queries.auditing.explanations import Explanation, explain
from catalog.queries.auditing.questions import Question
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.queries.families import current_families
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

_NAMED_FAMILIES = 8


@dataclass(frozen=True)
class Answer:
    """The reports on a stack, with the diagnosis of its crash and all that was assumed."""

    question: Question
    entries: list[StackEntry]
    reports: list[Report]
    explanations: list[Explanation]
    patchers: list[tuple[str, int]]
    """For a model: the repositories that patch its family, with their number of patches."""
    repositories: dict[str, str]
    """The repository of each distribution."""
    index: SymbolIndex
    since: str = ""
    """A release, such as `transformers 5.2.0`, whose own findings are left out."""
    given_remarks: tuple[str, ...] = ()
    """What the command assumed on the way here."""
    diagnosis: Diagnosis | None = None
    states: tuple[FeatureState, ...] = ()
    """What the training config makes of its project's features."""
    left_out: tuple[str, ...] = ()
    """What was not checked, where no report says so."""

    @property
    def scope(self) -> str:
        """The sentence that follows the verdict, if findings were left out."""
        return f"Only what is new since {self.since} is counted." if self.since else ""

    @property
    def patching(self) -> list[StackEntry]:
        """The stack's entries for the patching packages that were checked."""
        names = {package.name for report in self.reports for package in report.combination.packages}
        return [entry for entry in self.entries if entry.name in names]

    @property
    def pins(self) -> str:
        return "\n".join(map(str, self.question.mentions))

    @property
    def families(self) -> list[str]:
        """The families that an error or a warning is limited to."""
        alarms = [each for each in self.findings if each.severity is not Severity.NOTE]
        names = {name for each in alarms for name in each.families}
        return (
            []
            if self.question.focus
            else sorted(filter(None, set(map(current_families().of_model_type, names))))
        )

    @property
    def findings(self) -> list[Finding]:
        return [finding for report in self.reports for finding in report.findings]

    @property
    def verdict(self) -> str:
        diagnosis = self.diagnosis
        verdicts = [diagnosis.headline if self.reports else diagnosis.text] if diagnosis else []
        reports = sorted(self.reports, key=lambda report: not report.needs_change)
        verdicts += [not_checked(self.left_out), *(report.verdict for report in reports), self.scope]
        return " ".join(filter(None, verdicts)) or self._verdict_without_a_stack()

    def _verdict_without_a_stack(self) -> str:
        focus = self.question.focus
        releases = (each.checked_as for each in self.entries if each.name == TRANSFORMERS and each.checked_as)
        if lack := next((lack_of(focus.family, each, self.index) for each in releases), ""):
            return lack
        if self.explanations:
            return self.explanations[0].summary
        if self.entries or self.question.other_packages:
            return "No known patching package is named here."
        if focus.family:
            return f"{focus.family} is patched by {counted(len(self.patchers), 'project')}."
        return focus.remark or "No package, version, model or error was recognised."

    @property
    def advice(self) -> list[Advice]:
        """The ways out of the first combination that has any."""
        return next((list(report.ways_out) for report in self.reports if report.ways_out), [])

    @property
    def states_by_title(self) -> list[tuple[str, list[FeatureState]]]:
        same = grouped(self.states, lambda each: each.is_on)
        titles = {True: "On", None: "Cannot be told", False: "Off"}
        return [(title, same[is_on]) for is_on, title in titles.items() if is_on in same]

    @property
    def culprits(self) -> list[Finding]:
        """The findings that would raise the error that was pasted."""
        return [each for report in self.reports for each in report.culprits]

    @property
    def remarks(self) -> list[str]:
        """What was assumed, and what more is needed."""
        found = [*self.given_remarks, self.question.focus.reading, *(entry.remark for entry in self.entries)]
        if families := self._families_with_all_errors():
            found.append(
                f"Every error is in the patches for {listed(families)}, and the advice is for all models "
                "at once. Name your model: it may need a smaller change, or none."
            )
        if self.question.guessed:
            found.append(
                f"The error gives no versions. It fits {listed(list(map(str, self.question.guessed)))}, "
                "so that was assumed."
            )
        if self.question.other_errors and self.diagnosis and self.diagnosis.is_found:
            found.append(
                f"No known patch has to do with {counted(self.question.other_errors, 'pasted error')}."
            )
        if len(self.question.errors) == limits.AUDITED_NAMES:
            found.append(f"Only the first {limits.AUDITED_NAMES} known names in a text are looked up.")
        if self.question.config and not self.question.focus:
            found.append("The config names no model that the catalog knows, so all models count.")
        if self.question.seen:
            found.append(f"The traceback passes through {listed(self.question.seen)}.")
        if self.reports or self.explanations or self.question.focus.family:
            found.append(self.question.focus.remark)
        if self.question.guessed or not (self.reports or self.left_out):
            found.append("To check your own versions, give the output of pip freeze.")
        return list(filter(None, found))

    def _families_with_all_errors(self) -> list[str]:
        """Return the few families that all errors are limited to, where no model or crash was given."""
        errors = [each for each in self.findings if each.stops]
        if self.question.focus or self.diagnosis or not all(each.families for each in errors):
            return []
        families = sorted({name for each in errors for name in each.families})
        return families if len(families) <= _NAMED_FAMILIES else []

    @property
    def unchecked(self) -> list[str]:
        found = [text for report in self.reports for text in report.unchecked]
        if names := [entry.name for entry in self.entries if not entry.checked]:
            found.append(f"Not scanned for patches: {listed(names)}.")
        if count := self.question.other_packages:
            found.append(f"{counted(count, 'other package')} that the catalog does not know.")
        return [*dict.fromkeys(found), LIMITS] if self.reports else found

    @property
    def command(self) -> str:
        """The command line that gives the answer for the exact versions."""
        checked = [entry for entry in self.entries if entry.checked]
        inexact = any(each.direct for each in self.question.packages) or self.question.guessed
        names = {entry.name for entry in checked}
        if inexact or not self.reports or len(names) < len(checked) or not all(map(_is_release, checked)):
            words = ["--python", ".venv/bin/python"]
        else:
            words = [f"{entry.name}=={entry.version}" for entry in checked]
        narrowing = ["--architecture", self.question.focus.name] if self.question.focus.name else []
        return shlex.join(["patchatlas", "audit", *words, *narrowing])


def answer(
    question: Question,
    store: CatalogScanStore,
    index: SymbolIndex,
    scanned: Mapping[Mention, Package] | None = None,
) -> Answer:
    """Audit each combination of versions that a question names.

    `scanned` holds what the command read for this audit. The site gives none, and its work is bounded.
    """
    configured = ConfiguredScanStore(question.config, store) if question.config else None
    source: ScanStore = configured or store
    own = {key: configured.adapted(each) if configured else each for key, each in (scanned or {}).items()}
    most = limits.AUDITED_RELEASES if scanned is None else None
    stack = assemble(question.mentions, source, index, own, store.repositories, most)
    combinations = list(stack.combinations())
    checked = combinations[: limits.AUDITED_COMBINATIONS] if scanned is None else combinations
    guessed = {each.name for each in question.guessed}
    entries = [replace(entry, version=None) if entry.name in guessed else entry for entry in stack.entries]
    wanted = {each.name: each.specifier for each in question.packages if each.specifier}
    crash, others = _with_known_paths(question.crash, stack), RationedScanStore(source)
    reports: list[Report] = []
    for each in checked:
        # Of a lock file's combinations, the first that is wrong gets the search.
        advise = not any(report.needs_change for report in reports)
        reports.append(audit(each, index, others, question.focus, crash, wanted, advise=advise))
    seen = [store.repositories[name].name for name in question.seen if name in store.repositories]
    explanations = [explain(error, store, index, seen) for error in question.errors]
    left_out = counted(len(combinations) - len(checked), "more combination")
    return Answer(
        question,
        entries,
        reports,
        explanations,
        _patchers(question.focus.family),
        {name: repository.name for name, repository in store.repositories.items()},
        index,
        diagnosis=Diagnoser(crash, entries, store, index).diagnose(reports, explanations) if crash else None,
        states=_states(question, stack, store),
        left_out=(*([] if reports else stack.unchecked), *([left_out] if checked != combinations else [])),
    )


def _states(question: Question, stack: Stack, store: CatalogScanStore) -> tuple[FeatureState, ...]:
    """Return what the question's training config makes of each feature, for its model."""
    config = question.config
    states = feature_states(config, store) if config else []
    package = next((each for each in stack.packages if config and each.name == config.package), None)
    return tuple(for_the_model(each, package, question.focus.family) if package else each for each in states)


def _with_known_paths(crash: Crash, stack: Stack) -> Crash:
    """Return the crash without the paths that no scan has, since a link may hold any."""
    known = {
        (each.name, path) for each in stack.packages if each.name in crash.packages for path in each.paths
    }
    places = (
        each if (each.package, each.path) in known else CrashFrame(each.package) for each in crash.places
    )
    return replace(crash, places=tuple(places))


def _patchers(family: str | None) -> list[tuple[str, int]]:
    """Return the repositories that patch a family, with their number of patches."""
    if not family:
        return []
    patches = Patch.objects.in_force().filter(family_links=family)
    counts = patches.values_list("repository").annotate(n=Count("id"))
    return list(counts.order_by("-n", "repository_id"))


def _is_release(entry: StackEntry) -> bool:
    return entry.version is not None and "dev" not in entry.version
