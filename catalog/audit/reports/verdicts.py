"""The sentences with which a report opens: its verdict and its advice."""

from collections import Counter
from collections.abc import Iterable, Sequence

from packaging.version import Version

from catalog.audit.advice.other_releases import with_families
from catalog.audit.advice.ways_out import WayOut
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.stacks.stack import Combination
from catalog.audit.wording import counted, listed
from catalog.domain.grouping import grouped
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

# The most that one sentence names.
_NAMED_FILES, _NAMED_PACKAGES = 3, 6


def verdict_on(stack: Combination, findings: list[Finding], lack: str = "") -> str:
    """Return the verdict. `lack` says that the release does not have the user's model."""
    release = f"transformers {stack.versions[TRANSFORMERS]}".strip()
    not_by_default = [each for each in findings if not each.by_default and each.severity is not Severity.NOTE]
    in_verdict = [each for each in findings if each.by_default or each.severity is Severity.NOTE]
    found, undeclared, unread = tally(in_verdict), _undeclared(stack, findings), _unread(stack)
    unchecked = not_checked(stack.unchecked)
    if any(each.is_error for each in in_verdict):
        sentences = [f"{found} with {release}.", undeclared and f"Besides, {undeclared}.", unchecked]
    elif undeclared:
        sentences = [f"Outside a declared range with {release}: {undeclared}. In all, {found}.", unchecked]
    elif unchecked or lack:
        sentences = [unchecked, f"Otherwise: {found or 'nothing found'}."]
    else:
        is_clean = not (not_by_default or unread) and all(
            each.severity is Severity.NOTE for each in in_verdict
        )
        what = (
            "problem"
            if is_clean
            else "error by default"
            if any(finding.is_error for finding in not_by_default)
            else "error"
        )
        sentences = [f"No known {what} with {release}" + (f": {found}." if found else ".")]
    if not_by_default:
        sentences.append(
            f"Not by default: {tally(not_by_default)} behind an option, other hardware or unused code."
        )
    return " ".join(filter(None, [lack, *sentences, unread, _overlap(stack, findings)]))


def tally(findings: Iterable[Finding]) -> str:
    """Return the counts by severity, as in `2 errors and 1 note`."""
    counts = Counter(finding.severity for finding in findings)
    return listed([counted(counts[each], each.value) for each in Severity if counts[each]])


def not_checked(packages: Sequence[str]) -> str:
    """Return the sentence on the patching packages that could not be checked, if there are any."""
    named = list(packages[:_NAMED_PACKAGES])
    if len(packages) > len(named):
        named.append(f"{len(packages) - len(named)} more")
    return f"Not checked: {listed(named)}." if packages else ""


def lack_of(family: str | None, release: str, index: SymbolIndex) -> str:
    """Return the sentence that a release of transformers does not have a family, if that is so."""
    having = with_families(index, [family])
    if release in having or index.position(TRANSFORMERS, release) is None:
        return ""
    later = [each for each in having if Version(each) > Version(release)]
    where = f"it came with {later[0]}" if later else f"the last that does is {having[-1]}"
    return f"transformers {release} does not have {family} at all: {where}."


def describe_way_out(way: WayOut, stack: Combination, index: SymbolIndex, *, cures: bool | None) -> str:
    """Return a way out in words.

    `cures` is True for a crash whose cause is known, False for another, and None where there is none.
    """
    steps = []
    for name, new in way.pins:
        library = index.library_in(name)
        old = stack.installed[library] if library else stack.version_of(name) or new
        steps.append(f"{'upgrade' if Version(new) > Version(old) else 'downgrade'} {name} to {new}")
    left = "no known error remains"
    if way.errors:
        left = f"{counted(way.errors, 'error')} {'remains' if way.errors == 1 else 'remain'}"
        left += ", for other models" if way.others else ""
    change = listed(steps)
    outcome = {
        True: f"That cures this error, and {left}.",
        False: f"That meets the declared ranges, and {left}. Whether it cures this error is not known.",
        None: f"Then {left}.",
    }
    return f"{change[0].upper()}{change[1:]}. {outcome[cures]}"


def _undeclared(stack: Combination, findings: list[Finding]) -> str:
    """Return the clause on which packages do not declare which releases. Empty if all do."""
    outside = (each for each in findings if each.kind is FindingKind.OUTSIDE_RANGE)
    clauses = []
    for library, same in grouped(outside, lambda each: each.library).items():
        packages = listed([finding.package for finding in same])
        clauses.append(f"{library} {stack.installed[library]} is not declared by {packages}")
    return listed(clauses)


def _unread(stack: Combination) -> str:
    """Return the sentence on the files that could not be read. Empty if there are none."""
    files = [f"{each.path} ({each.reason})" for package in stack.packages for each in package.unreadable]
    more = [counted(len(files) - _NAMED_FILES, "other file")] if len(files) > _NAMED_FILES else []
    return f"Could not be read: {listed([*files[:_NAMED_FILES], *more])}." if files else ""


def _overlap(stack: Combination, findings: list[Finding]) -> str:
    """Return the sentence on whether the packages' features overlap. Empty for a single package."""
    if sum(bool(package.patches) for package in stack.packages) < 2:
        return ""
    overlaps = [each for each in findings if each.kind is FindingKind.OVERLAP]
    if not overlaps:
        return "No overlap between the packages' features is known."
    grave = [each for each in overlaps if each.severity is not Severity.NOTE]
    by_target = grouped((each for each in grave if each.by_default), lambda each: each.cause).values()
    by_default = [
        each for same in by_target if len({finding.package for finding in same}) > 1 for each in same
    ]
    how = (
        "" if by_default else " only with an option or other hardware" if grave else ", but can work together"
    )
    sides = []
    for package, own in grouped(by_default or grave or overlaps, lambda each: each.package).items():
        titles = dict.fromkeys(each.feature_title for each in own)
        first, *others = list(filter(None, titles)) or [""]
        more = f", and {len(others)} more" if others else ""
        sides.append(f"{package} ({first}{more})" if first else package)
    return f"Features overlap{how}: {listed(sides)}."
