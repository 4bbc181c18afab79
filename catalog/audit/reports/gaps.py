"""What an audit could not check in a package."""

from collections import Counter

from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.audit.wording import counted, listed
from catalog.domain.names import library_of, without_key

_FIRST_WITH_ROUTINES = 3


def describe_gaps(package: Package, at: Releases) -> str:
    """Return one sentence on what could not be checked in a package. Empty if all was."""
    resolved = [patch for patch in package.patches if patch.target]
    unknown = Counter(
        library_of(patch.target or "") for patch in resolved if at.exists(without_key(name_of(patch))) is None
    )
    unreadable = sum(each.is_unreadable for each in package.scan.skipped)
    gaps = [
        (len(package.patches) - len(resolved), "patch", "whose target is known only at run time"),
        *(
            (count, "patch", f"on {name} ({_why_unknown(name, at)})")
            for name, count in sorted(unknown.items())
        ),
        (len(package.scan.unread), "place", "with a policy table or exec"),
        (unreadable, "file", "that could not be read"),
        (len(package.scan.skipped) - unreadable, "path", "behind a link or a submodule"),
    ]
    if package.scan.scanner < _FIRST_WITH_ROUTINES:
        gaps.append(
            (len(resolved), "replacement", "that an earlier edition of the scanner did not look into")
        )
    parts = [f"{counted(count, noun)} {detail}" for count, noun, detail in gaps if count]
    return f"{package}: {listed(parts)}." if parts else ""


def _why_unknown(library: str, at: Releases) -> str:
    if library not in at.index.libraries():
        return "which is not indexed"
    if library not in at.versions:
        return "whose version was not given"
    is_indexed = at.index.position(library, at.versions[library]) is not None
    return "beyond what the index can follow" if is_indexed else "of which this release is not indexed"
