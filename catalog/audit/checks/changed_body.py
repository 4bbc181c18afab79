"""A patch replaces a function without calling it, and upstream has changed that function since."""

from catalog.audit.execution.circumstances import applies, families_changed
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.domain.insides import Action
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedPatch
from catalog.upstream.index import SymbolIndex


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    """Return a note if the original has another body than in the newest release that the package knew."""
    name, library = name_of(patch), library_of(name_of(patch))
    release, known = at.version(library), _newest_known(package, at.index, library)
    position = at.index.position(library, release) if release else None
    if known is None or position is None or position <= known or not leaves_original_behind(patch, package):
        return None
    then = at.index.releases(library)[known]
    before, now = at.index.body(name, then), at.index.body(name, release)
    if not (before and now) or before.fingerprint == now.fingerprint or not applies(patch, at):
        return None
    return finding_at(
        patch,
        package,
        FindingKind.CHANGED_BODY,
        Severity.NOTE,
        f"{at.label(name)} has another body for {name} than {then}, the newest release that {package} could "
        "have known. The replacement does not call the original, so it lacks whatever changed.",
        cause=name,
        families=families_changed(patch),
    )


def leaves_original_behind(patch: ScannedPatch, package: Package) -> bool:
    """Whether the replacement was read, and does not call what it replaces."""
    routines, last = package.routines_of(patch), "." + name_of(patch).rpartition(".")[2]
    called = (use.route for each in routines for use in each.uses if use.action is Action.CALL)
    if not routines or patch.reads_original or "[" in name_of(patch):
        return False
    return not any(each.delegates for each in routines) and not any(
        route.endswith(last) and not route.startswith("self.") for route in called
    )


@per_package
def _newest_known(package: Package, index: SymbolIndex, library: str) -> int | None:
    """Return the position of the newest release that the package allows, and that is older than it."""
    day = package.scan.source.date
    releases = list(enumerate(index.releases(library)))
    declared = [(position, release) for position, release in releases if package.supports(library, release)]
    if day is None:
        # Without a date, only an upper bound tells.
        return declared[-1][0] if declared else None
    earlier = (
        position
        for position, release in reversed(declared)
        if (index.built_on(library, release) or "9") <= day
    )
    return next(earlier, None)
