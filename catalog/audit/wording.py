"""Small pieces of English that the report, the page and the terminal share."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from catalog.audit.findings import WITHOUT_WAY_OUT, Finding, Severity
from catalog.domain.names import library_of
from catalog.upstream.index import SymbolIndex

LIMITS = (
    "The audit reads source and runs nothing. It does not see changed behaviour or tensor shapes, objects "
    "whose class the source does not tell, Hub remote code, or what your own code passes."
)


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, as in `1 patch` or `2 patches`."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(items: Sequence[str]) -> str:
    """Return the items as in `a, b and c`."""
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def describe_runs(runs: Iterable[tuple[str, str]]) -> str:
    """Return runs of releases as in `4.30.0 to 4.47.1 and 5.1.0`."""
    return listed([first if first == last else f"{first} to {last}" for first, last in runs])


def describe_presence(index: SymbolIndex, name: str) -> str:
    """Return a name's history, as in `is in transformers 4.30.0 to 4.47.1, and absent in 4.48.0 to 5.1.0`."""
    runs: dict[bool | None, list[tuple[str, str]]] = {True: [], False: [], None: []}
    history = index.history(name)
    if not index.ever_existed(name) and any(span.exists for span in index.attribute_history(name)):
        history = index.attribute_history(name)
    for exists, spans in groupby(history, lambda span: span.exists):
        run = list(spans)
        runs[exists].append((run[0].first, run[-1].last))
    if not runs[True]:
        extent = "not known to be in any" if runs[None] else "in no"
        return f"is {extent} indexed release of {library_of(name)}"
    absent = f", and absent in {describe_runs(runs[False])}" if runs[False] else ""
    return f"is in {library_of(name)} {describe_runs(runs[True])}{absent}"


def ways_out(finding: Finding) -> str:
    """Return the sentences on which releases, upstream's and the package's, do not have a finding."""
    sentences = []
    if finding.absent_in:
        sentences.append(
            f"The problem does not arise with {finding.library} {describe_runs(finding.absent_in)}."
        )
    if finding.fixed_in:
        sentences.append(f"{finding.package} {finding.fixed_in} mends it.")
    elif finding.kind not in WITHOUT_WAY_OUT and finding.severity is not Severity.NOTE:
        sentences.append(f"No fixed release of {finding.package} is known.")
    return " ".join(sentences)
