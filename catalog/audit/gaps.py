"""What an audit could not check in a package."""

from collections import Counter

from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.audit.wording import counted, listed
from catalog.domain.names import library_of, without_key


def describe_gaps(package: Package, at: Releases) -> str:
    """One sentence, or nothing."""
    resolved = [patch for patch in package.patches if patch.target]
    unknown = Counter(
        library_of(patch.target or "") for patch in resolved if at.exists(without_key(name_of(patch))) is None
    )
    gaps = [
        (len(package.patches) - len(resolved), "patch", "whose target is known only at run time"),
        *(
            (count, "patch", f"on {name} ({_why_unknown(name, at)})")
            for name, count in sorted(unknown.items())
        ),
        (len(package.scan.unread), "place", "with a policy table or exec"),
        (len(package.scan.skipped), "file", "that could not be read"),
    ]
    parts = [f"{counted(count, noun)} {detail}" for count, noun, detail in gaps if count]
    return f"{package}: {listed(parts)}." if parts else ""


def _why_unknown(library: str, at: Releases) -> str:
    if library not in at.index.libraries():
        return "which is not indexed"
    return "beyond what the index can follow" if library in at.versions else "whose version was not given"
