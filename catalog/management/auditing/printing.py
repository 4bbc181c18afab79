"""An audit as text for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from catalog.audit.findings import Finding, Severity
from catalog.audit.reports.causes import Cause
from catalog.audit.reports.report import Report
from catalog.audit.wording import ways_out
from catalog.queries.auditing.answers import Answer
from catalog.queries.auditing.explanations import Explanation

NOT_BY_DEFAULT = "not by default"
_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold blue"}


def paragraphs(found: Answer) -> Iterator[RenderableType]:
    """Yield an audit's text, with the verdict first and what was not checked last."""
    if found.diagnosis:
        yield Text.assemble((found.diagnosis.headline, "bold"), f" {found.diagnosis.detail}\n")
    for report in found.reports:
        yield Text(f"{report.verdict} {found.scope}".strip(), "bold")
        yield from [Text(report.advice)] if report.advice and not report.ways_out else []
        for way in report.ways_out:
            yield Text(way.text)
            yield indented(Text(way.command, "cyan"), 2)
    if not (found.reports or found.diagnosis):
        yield Text(found.verdict, "bold")
    for title, lines in state_lines(found):
        yield from section(title, lines)
    checked = [f"{each.name} {each.checked_as or ''}".strip() for each in found.entries if each.checked]
    yield from section("Checked", [", ".join(checked)] if found.reports else [])
    yield from section("Remarks", found.remarks)
    for explanation in found.explanations:
        # Without versions, the first summary has opened the text as the verdict.
        title = "Patches" if explanation.summary == found.verdict else explanation.summary
        yield from section(title, list(suspect_lines(explanation)) or ["No patch is known."])
    for report in found.reports:
        yield from _report(report, several=len(found.reports) > 1)
    yield from section("Patched by", [f"{name}: {count}" for name, count in found.patchers])
    yield from section("Not checked", found.unchecked)


def _report(report: Report, *, several: bool) -> Iterator[RenderableType]:
    if several and report.causes:
        packages = ", ".join(map(str, report.combination.packages))
        yield Text(f"\nWith transformers {report.release}: {packages}", "bold underline")
    for cause in report.causes:
        yield from _cause(cause)


def _cause(cause: Cause) -> Iterator[RenderableType]:
    yield Text()
    label = (f"{cause.severity}: ", _STYLES[cause.severity])
    yield Text.assemble(label, (cause.subject, "bold"), f" {cause.headline}")
    for finding in cause.findings:
        yield indented(_place(finding), 2)
        yield indented(Text(f"{finding.message} {ways_out(finding)}".strip()), 4)


def _place(finding: Finding) -> Text:
    package = f"{finding.package} {finding.version or ''}".strip()
    where = f"{finding.path}:{finding.line}  " if finding.site else ""
    mark = "" if finding.by_default else f", {NOT_BY_DEFAULT}"
    return Text.assemble((where, "cyan"), (f"{package}, {finding.kind} {finding.severity}{mark}", "dim"))


def state_lines(found: Answer) -> Iterator[tuple[str, list[str]]]:
    """Yield the features that a training config turns on, leaves open and leaves off, under their titles."""
    for title, states in found.states_by_title:
        yield (
            f"Features: {title.lower()}",
            [f"{each.feature.title}: {each.key} {each.reason}" for each in states],
        )


def suspect_lines(explanation: Explanation) -> Iterator[str]:
    """Yield a line for each patch that may be behind a pasted error."""
    for suspect in explanation.suspects:
        patch = suspect.patch
        place = f"{patch.path}:{patch.line}" if patch.line else patch.path
        releases = f" ({suspect.release_range})" if suspect.releases else ""
        yield f"{patch.repository_id}{releases}: {patch.target_id or patch.written} in {place}"


def section(title: str, lines: list[str]) -> Iterator[RenderableType]:
    if lines:
        yield Text(f"\n{title}", "bold")
        yield from (indented(Text(line), 2) for line in lines)


def indented(text: Text, indent: int) -> RenderableType:
    return Padding(text, (0, 0, 0, indent), expand=False)
