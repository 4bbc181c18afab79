"""A patch that is aimed at one family changes torch for the whole process."""

from catalog.audit.execution.circumstances import (
    can_run,
    families_changed,
    families_of,
    is_process_wide,
    when,
)
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import name_of
from catalog.domain.scan import ScannedPatch
from catalog.upstream.families import TRANSFORMERS


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    """Return a note if a patch for some families replaces a name of torch for good."""
    if patch.library != "torch" or not is_process_wide(patch) or patch.temporary or not can_run(patch, at):
        return None
    families = families_changed(patch) or _aim_of_function(patch, package)
    if all(map(at.lacks_family, families)) or at.first_missing(name_of(patch).rpartition(".")[0]):
        return None
    return finding_at(
        patch,
        package,
        FindingKind.GLOBAL,
        Severity.NOTE,
        f"This patch is aimed at {' and '.join(sorted(families))}, but replaces {patch.target} "
        f"for every model in the process {when(patch, at)}.",
        cause=patch.target or "",
        library=TRANSFORMERS,
        families=families,
    )


def _aim_of_function(patch: ScannedPatch, package: Package) -> frozenset[str]:
    """Return the families that the other patches of the same function are for.

    A write that reaches torch through shared code has no family of its own, so it is aimed where they are.
    """
    beside = families_of(each for each in package.patches_beside(patch) if each.library == TRANSFORMERS)
    if name_of(patch).startswith(f"{TRANSFORMERS}.") or None not in beside:
        return frozenset(filter(None, beside))
    return frozenset()
