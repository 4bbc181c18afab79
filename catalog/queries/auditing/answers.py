"""Answer a question about a stack from the catalog."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.db.models import Count

from catalog.audit.clues import explains
from catalog.audit.findings import Finding, Severity
from catalog.audit.package import Package
from catalog.audit.report import Report, audit
from catalog.audit.stack import Entry, assemble
from catalog.audit.wording import LIMITS, counted, listed
from catalog.domain import limits
from catalog.formats.pastes.facts import Mention
from catalog.models import Patch
from catalog.queries.auditing.explanations import Explanation, explain
from catalog.queries.auditing.questions import Question
from catalog.queries.auditing.shelf import CatalogShelf
from catalog.queries.families import current_families
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True)
class Answer:
    question: Question
    entries: list[Entry]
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

    @property
    def scope(self) -> str:
        """The sentence that follows the verdict, if findings were left out."""
        return f"Only what is new since {self.since} is counted." if self.since else ""

    @property
    def patching(self) -> list[Entry]:
        names = {package.name for report in self.reports for package in report.combination.packages}
        return [entry for entry in self.entries if entry.name in names]

    @property
    def pins(self) -> str:
        return "\n".join(map(str, self.question.mentions))

    @property
    def families(self) -> list[str]:
        """Those that an error or a warning is limited to."""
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
        question = self.question
        if self.reports:
            return " ".join([*(report.verdict for report in self.reports), self.scope]).strip()
        if self.explanations:
            return self.explanations[0].summary
        if question.other_errors:
            return "No known patch has to do with this error."
        if question.focus.family:
            return f"{question.focus.family} is patched by {counted(len(self.patchers), 'project')}."
        if question.focus:
            return question.focus.remark
        if self.entries or question.other_packages:
            return "No patching package that the catalog knows is named here."
        return "No package, version, model or error was recognised."

    @property
    def culprits(self) -> list[Finding]:
        """The findings that would raise the error that was pasted."""
        return [each for each in self.findings if any(explains(each, clue) for clue in self.question.clues)]

    @property
    def remarks(self) -> list[str]:
        """What was assumed, and what more is needed."""
        found = [*self.given_remarks, self.question.focus.reading, *(entry.remark for entry in self.entries)]
        if self.question.guessed:
            found.append(
                f"The error gives no versions. It fits {listed(list(map(str, self.question.guessed)))}, "
                "so that was assumed."
            )
        if self.question.other_errors and (self.reports or self.explanations):
            found.append(
                f"No known patch has to do with {counted(self.question.other_errors, 'pasted error')}."
            )
        if len(self.question.clues) == limits.AUDITED_NAMES:
            found.append(f"Only the first {limits.AUDITED_NAMES} known names in a text are looked up.")
        if self.question.seen:
            found.append(f"The traceback passes through {listed(self.question.seen)}.")
        if self.reports or self.explanations or self.question.focus.family:
            found.append(self.question.focus.remark)
        if self.question.guessed or not self.reports:
            found.append("To check your own versions, give the output of pip freeze.")
        return list(filter(None, found))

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
        """What gives the exact answer."""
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
    shelf: CatalogShelf,
    index: SymbolIndex,
    scanned: Mapping[Mention, Package] | None = None,
) -> Answer:
    guessed = {each.name for each in question.guessed}
    stack = assemble(question.mentions, shelf, index, scanned or {})
    entries = [replace(entry, version=None) if entry.name in guessed else entry for entry in stack.entries]
    seen = [shelf.repositories[name].name for name in question.seen if name in shelf.repositories]
    return Answer(
        question,
        entries,
        [audit(combination, index, shelf, question.focus) for combination in stack.combinations()],
        [explain(clue, shelf, index, seen) for clue in question.clues],
        _patchers(question.focus.family),
        {name: repository.name for name, repository in shelf.repositories.items()},
        index,
    )


def _patchers(family: str | None) -> list[tuple[str, int]]:
    if not family:
        return []
    patches = Patch.objects.in_force().filter(family_links=family)
    counts = patches.values_list("repository").annotate(n=Count("id"))
    return list(counts.order_by("-n", "repository_id"))


def _is_release(entry: Entry) -> bool:
    return entry.version is not None and "dev" not in entry.version
