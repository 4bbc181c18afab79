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

_NAMED = 3  # files in one sentence


def verdict_on(stack: Combination, findings: list[Finding], lack: str = "") -> str:
    """Return the verdict. `lack` says that the release does not have the user's model."""
    release = f"transformers {stack.versions[TRANSFORMERS]}".strip()
    apart = [each for each in findings if not each.by_default and each.severity is not Severity.NOTE]
    counted_in = [each for each in findings if each.by_default or each.severity is Severity.NOTE]
    found, undeclared, unread = tally(counted_in), _undeclared(stack, findings), _unread(stack)
    unchecked = not_checked(stack.unchecked)
    if any(each.is_error for each in counted_in):
        sentences = [f"{found} with {release}.", undeclared and f"Besides, {undeclared}.", unchecked]
    elif undeclared:
        sentences = [f"Outside a declared range with {release}: {undeclared}. In all, {found}.", unchecked]
    elif unchecked or lack:
        sentences = [unchecked, f"Otherwise: {found or 'nothing found'}."]
    else:
        is_clean = not (apart or unread) and all(each.severity is Severity.NOTE for each in counted_in)
        what = "problem" if is_clean else "error by default" if any(e.is_error for e in apart) else "error"
        sentences = [f"No known {what} with {release}" + (f": {found}." if found else ".")]
    if apart:
        sentences.append(f"Not by default: {tally(apart)} behind an option, other hardware or unused code.")
    return " ".join(filter(None, [lack, *sentences, unread, _overlap(stack, findings)]))


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return listed([counted(counts[each], each.value) for each in Severity if counts[each]])


def not_checked(packages: Sequence[str]) -> str:
    """Return the sentence on the patching packages that could not be checked, if there are any."""
    named = [*packages[: 2 * _NAMED], *([f"{more} more"] if (more := len(packages[2 * _NAMED :])) else [])]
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
    """`cures` is True for a crash whose cause is known, False for another, and None where there is none."""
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
    outside = (each for each in findings if each.kind is FindingKind.OUTSIDE_RANGE)
    return listed(
        [
            f"{library} {stack.installed[library]} is not declared by {listed([e.package for e in same])}"
            for library, same in grouped(outside, lambda each: each.library).items()
        ]
    )


def _unread(stack: Combination) -> str:
    files = [f"{each.path} ({each.reason})" for package in stack.packages for each in package.unreadable]
    more = [counted(len(files) - _NAMED, "other file")] if len(files) > _NAMED else []
    return f"Could not be read: {listed([*files[:_NAMED], *more])}." if files else ""


def _overlap(stack: Combination, findings: list[Finding]) -> str:
    """Return whether the features of two or more patching packages overlap."""
    if sum(bool(package.patches) for package in stack.packages) < 2:
        return ""
    overlaps = [each for each in findings if each.kind is FindingKind.OVERLAP]
    if not overlaps:
        return "No overlap between the packages' features is known."
    grave = [each for each in overlaps if each.severity is not Severity.NOTE]
    by_target = grouped((each for each in grave if each.by_default), lambda each: each.cause).values()
    usual = [each for same in by_target if len({one.package for one in same}) > 1 for each in same]
    how = "" if usual else " only with an option or other hardware" if grave else ", but can work together"
    sides = []
    for package, own in grouped(usual or grave or overlaps, lambda each: each.package).items():
        titles = dict.fromkeys(each.feature_title for each in own)
        first, *others = list(filter(None, titles)) or [""]
        more = f", and {len(others)} more" if others else ""
        sides.append(f"{package} ({first}{more})" if first else package)
    return f"Features overlap{how}: {listed(sides)}."
