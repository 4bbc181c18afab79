"""The impact of a change, as text for a terminal and as Markdown for a pull request."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from catalog.audit.reports.impact import Effect
from catalog.audit.wording import counted, listed
from catalog.formats import markdown
from catalog.formats.markdown import Block, code, folded, text
from catalog.management.auditing.markdown import finding_line
from catalog.management.auditing.printing import NOT_BY_DEFAULT, indented, section
from catalog.queries.releases.impact import CheckedProject, Impact
from catalog.upstream.changes import NameChange, NameChangeKind

_STYLES = {Effect.BREAKS: "bold red", Effect.SILENCES: "bold yellow", Effect.MAY_BREAK: "bold yellow"}
_MEANINGS = {
    Effect.BREAKS: "the line raises",
    Effect.SILENCES: "the patch does nothing, and says nothing",
    Effect.MAY_BREAK: "it raises only for some callers",
    Effect.LEAVES_BEHIND: "the patch replaces a function without calling it, and so misses the change",
    Effect.TOUCHES: "a difference that is probably harmless",
}


def as_text(impact: Impact) -> Iterator[RenderableType]:
    yield Text(impact.verdict, "bold")
    yield from map(Text, [*impact.remarks, impact.coverage])
    for project in impact.projects:
        yield Text(f"\n{_heading(impact, project)}", "bold underline")
        for (effect, feature), findings in impact.by_feature(project).items():
            label = (effect.verb, _STYLES.get(effect, "bold blue"))
            yield indented(Text.assemble(label, (f": {feature}" if feature else "", "bold")), 2)
            for each in findings:
                about = each.kind.value + ("" if each.by_default else f", {NOT_BY_DEFAULT}")
                yield indented(Text.assemble((f"{each.path}:{each.line}  ", "cyan"), (about, "dim")), 4)
                yield indented(Text(each.message), 6)
    names = [f"{name} {_described(change)}: {', '.join(users)}" for name, change, users in impact.changes]
    yield from section("Changed names that projects patch or import", names)
    yield from section("Not checked", impact.unchecked)


def as_markdown(impact: Impact) -> str:
    shown = [each for each in Effect if any(_count(project, each) for project in impact.projects)]
    paragraphs = [
        f"**{text(impact.verdict)}**",
        text(" ".join([*impact.remarks, impact.coverage])),
        " ".join(f"*{each.verb.capitalize()}*: {_MEANINGS[each]}." for each in shown),
    ]
    head = "\n\n".join(filter(None, paragraphs)) + "\n"
    columns = "".join(f" {each.verb.capitalize()} |" for each in shown)
    rows = [
        f"| {text(project.repository.name)} | {text(project.scan + _range_note(impact, project))} |"
        + "".join(f" {_count(project, each)} |" for each in shown)
        for project in impact.projects
    ]
    names = [
        f"- {code(name)} {text(_described(change))}: {text(', '.join(users))}"
        for name, change, users in impact.changes
    ]
    blocks = [
        Block(f"| Project | Checked at |{columns}\n|---|---|{'--:|' * len(shown)}\n", rows),
        folded(f"{counted(len(names), 'changed name')} that projects patch or import", names),
        folded("Not checked", [f"- {text(line)}" for line in impact.unchecked]),
        *(folded(_heading(impact, each), list(_lines(impact, each))) for each in impact.projects),
    ]
    return markdown.document(head, blocks)


def _lines(impact: Impact, project: CheckedProject) -> Iterator[str]:
    for (effect, feature), findings in impact.by_feature(project).items():
        label = f"**{effect.verb.capitalize()}**" + (f" {text(feature)} at" if feature else "")
        yield from (finding_line(each, label, each.message, project.link(each)) for each in findings)


def _heading(impact: Impact, project: CheckedProject) -> str:
    tally = listed([f"{each.verb} {count}" for each in Effect if (count := _count(project, each))])
    return f"{project.repository.name} {project.scan}{_range_note(impact, project)}: {tally}"


def _range_note(impact: Impact, project: CheckedProject) -> str:
    return f" (declares only {impact.library}{project.excluding_range})" if project.excluding_range else ""


def _count(project: CheckedProject, effect: Effect) -> str:
    """Return a project's findings of one effect as `3`, `3 + 2 not by default`, or nothing."""
    usual, other = project.found.counts[effect, True], project.found.counts[effect, False]
    parts = ((usual, f"{usual:,}"), (other, f"{other:,} {NOT_BY_DEFAULT}"))
    return " + ".join(words for count, words in parts if count)


def _described(change: NameChange) -> str:
    if change.change is NameChangeKind.SIGNATURE:
        return f"has other parameters ({'; '.join(map(str, change.differences))})"
    return "is gone" if change.change is NameChangeKind.REMOVED else "has another body"
