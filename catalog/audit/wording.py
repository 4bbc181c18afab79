"""Small pieces of English that the report, the page and the terminal share."""

from collections.abc import Iterable, Sequence

from catalog.audit.findings import Finding, FindingKind

LIMITS = (
    "The audit reads names and parameter lists. It does not see changed return values or behaviour, "
    "Hub remote code, or what your own code passes."
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def describe_runs(runs: Iterable[tuple[str, str]]) -> str:
    return listed([first if first == last else f"{first} to {last}" for first, last in runs])


def ways_out(finding: Finding) -> str:
    """The releases, upstream's and the package's, that do not have this finding."""
    sentences = []
    if finding.absent_in:
        sentences.append(f"Not found with {finding.library} {describe_runs(finding.absent_in)}.")
    if finding.fixed_in:
        sentences.append(f"{finding.package} {finding.fixed_in} is the first indexed release without it.")
    elif finding.kind is not FindingKind.OVERLAP:
        sentences.append(f"No fixed release of {finding.package} is known.")
    return " ".join(sentences)
