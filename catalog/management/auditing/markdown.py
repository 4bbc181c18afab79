"""An audit as Markdown for a pull request."""

from collections.abc import Collection, Iterator

from catalog.audit.findings import Finding
from catalog.audit.package import Package
from catalog.audit.reports.report import Report
from catalog.audit.reports.verdicts import tally
from catalog.audit.wording import ways_out
from catalog.formats import markdown
from catalog.formats.markdown import Block, folded, text
from catalog.management.auditing.printing import NOT_BY_DEFAULT, state_lines, suspect_lines
from catalog.queries.auditing.answers import Answer
from catalog.queries.auditing.links import source_url
from catalog.queries.auditing.scan_store import CatalogScanStore


def as_markdown(found: Answer, store: CatalogScanStore, scanned: Collection[Package]) -> str:
    """Return an audit as Markdown. The packages in `scanned` were just read, so their lines get no link."""
    checked = [f"{each.name} {each.checked_as or ''}".strip() for each in found.entries if each.checked]
    paragraphs = [
        found.diagnosis.detail if found.diagnosis and found.reports else "",
        *(report.advice for report in found.reports if not report.ways_out),
        f"Checked: {', '.join(checked)}." if found.reports else "",
    ]
    head = f"**{text(found.verdict)}**\n" + "".join(f"\n{text(each)}\n" for each in paragraphs if each)
    blocks = [
        Block("", [f"- {text(each.text)} `{each.command}`" for each in found.advice]),
        Block("", _bullets(found.remarks)),
        *(folded(title, _bullets(lines)) for title, lines in state_lines(found)),
        folded("Not checked", _bullets(found.unchecked)),
        folded("Patched by", _bullets([f"{name}: {count}" for name, count in found.patchers])),
        *(
            folded(each.summary, _bullets(list(suspect_lines(each)) or ["No patch is known."]))
            for each in found.explanations
        ),
        *(block for report in found.reports for block in _packages(report, store, scanned)),
    ]
    return markdown.document(head, blocks)


def finding_line(finding: Finding, label: str, message: str, url: str | None) -> str:
    """Return a finding as an item of a list. `label` is Markdown already."""
    place = f" {markdown.place(finding.path, finding.line, url)}" if finding.path else ""
    mark = "" if finding.by_default else f" *({NOT_BY_DEFAULT})*"
    return f"- {label}{place}{mark}: {text(message)}"


def _packages(report: Report, store: CatalogScanStore, scanned: Collection[Package]) -> Iterator[Block]:
    for package in report.combination.packages:
        findings = [each for each in report.findings if each.package == package.name]
        repository = None if package in scanned else store.repositories.get(package.name)
        items = [
            finding_line(
                each,
                f"**{each.severity}** ({each.kind})",
                f"{each.message} {ways_out(each)}",
                source_url(repository, package, each) if repository else None,
            )
            for each in sorted(findings, key=lambda each: (each.severity.rank, not each.by_default))
        ]
        yield folded(f"{package} with transformers {report.release}: {tally(findings)}", items)


def _bullets(lines: list[str]) -> list[str]:
    return [f"- {text(line)}" for line in lines]
