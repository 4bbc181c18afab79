"""An answer as the JSON of the API and the command."""

from collections.abc import Iterator

from catalog.audit.reports.report import Report
from catalog.audit.stacks.stack import StackEntry
from catalog.audit.wording import ways_out
from catalog.domain.scan import Json
from catalog.formats.pastes.facts import Paste
from catalog.queries.auditing.answers import Answer
from catalog.queries.auditing.explanations import Explanation


def to_json(found: Answer, paste: Paste) -> Json:
    named = {entry.name for entry in found.entries}
    others = [StackEntry(each.name, each.version) for each in paste.packages if each.name not in named]
    diagnosis = found.diagnosis
    return {
        "verdict": found.verdict,
        "diagnosis": diagnosis
        and {"package": diagnosis.package, "version": diagnosis.version, "text": diagnosis.text},
        "advice": [
            {"pins": list(each.pins), "text": each.text, "command": each.command, "error_count": each.errors}
            for each in found.advice
        ],
        "features": [
            {"id": each.feature.id, "on": each.is_on, "key": each.key, "reason": f"{each.key} {each.reason}."}
            for each in found.states
        ],
        "packages": [
            {
                "name": each.name,
                "version": each.version,
                "checked": each.checked,
                "checked_as": each.checked_as,
            }
            for each in [*found.entries, *others]
        ],
        "findings": [each for report in found.reports for each in _findings_json(report)],
        "nearest_clean": [
            report.best.release if report.best and not report.best.errors else None
            for report in found.reports
        ],
        "names": list(map(_explanation_json, found.explanations)),
        "architecture": found.question.focus.name or None,
        "family": found.question.focus.family,
        "patched_by": [repository for repository, _ in found.patchers],
        "remarks": found.remarks,
        "unchecked": found.unchecked,
    }


def _findings_json(report: Report) -> Iterator[Json]:
    for finding in report.findings:
        yield {
            "kind": finding.kind.value,
            "severity": finding.severity.value,
            "package": finding.package,
            "version": finding.version,
            "path": finding.path,
            "line": finding.line,
            "target": finding.target,
            "message": f"{finding.message} {ways_out(finding)}".strip(),
            "transformers": report.release,
            "cause": finding.cause,
            "families": sorted(finding.families),
            "not_found_with": [{"first": first, "last": last} for first, last in finding.absent_in],
            "fixed_in": finding.fixed_in,
            "name": finding.name,
            "names": list(finding.names or filter(None, [finding.name])),
            "by_default": finding.by_default,
            "only": finding.limit or None,
            "feature": finding.feature,
        }


def _explanation_json(explanation: Explanation) -> Json:
    return {
        "name": explanation.upstream_name or explanation.error.name,
        "summary": explanation.summary,
        "spans": [
            {"first": each.first, "last": each.last, "exists": each.exists}
            for each in (stage.span for stage in explanation.stages)
        ],
        "patches": [
            {
                "id": each.patch.id,
                "repository": each.patch.repository_id,
                "target": each.patch.target_id,
                "releases": list(each.releases),
            }
            for each in explanation.suspects
        ],
    }
