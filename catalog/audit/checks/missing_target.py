"""The owner of a patch, or the path that the patch reaches it by, is not in the release."""

from catalog.audit.execution.circumstances import (
    applies,
    can_run,
    error_outcome,
    families_stopped,
    is_process_wide,
    when,
)
from catalog.audit.execution.shims import is_put_back
from catalog.audit.findings import Finding, FindingKind, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site, name_of
from catalog.domain.names import without_key
from catalog.domain.scan import ScannedPatch


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the patch raises because something that it needs is not in the release."""
    missing = at.first_missing(_needed(patch))
    if not (missing and is_process_wide(patch) and applies(patch, at)) or is_put_back(missing, package, at):
        return None
    failing, error = _first_failure(patch, missing, package, at)
    outcome = error_outcome(failing, error, missing, at)
    if not outcome or not can_run(failing, at):
        return None
    result = "this patch" if failing is patch else f"this patch is never reached: line {failing.line}"
    return finding_at(
        patch,
        package,
        FindingKind.MISSING_TARGET,
        outcome.severity,
        f"{at.label(missing)} has no {missing}, so {result} raises {error.__name__} {when(failing, at)}."
        + outcome.remark,
        cause=missing,
        families=families_stopped(failing, package, patch.family),
        name=missing.rpartition(".")[2],
        raised_at=failing,
    )


def _needed(patch: ScannedPatch) -> str:
    """Return what must exist before the write: the registry, an original that is read, or the owner."""
    name = name_of(patch)
    return without_key(name) if "[" in name or patch.reads_original else name.rpartition(".")[0]


def _first_failure(
    patch: ScannedPatch, missing: str, package: Package, at: Releases
) -> tuple[Site, type[Exception]]:
    """Return the line that fails first, and its exception.

    If the missing name is imported before the patch, that import fails, and its guards decide.
    """
    imports = [
        each
        for each in package.imports_in(patch.path)
        if f"{each.name}.".startswith(f"{missing}.")
        and f"{name_of(patch)}.".replace("[", ".").startswith(f"{each.name}.")
        and (each.function is None or (each.function == patch.function and each.line <= patch.line))
    ]
    if imports:
        return max(imports, key=lambda each: (can_run(each, at), each.line)), ImportError
    was_module = any(found.kind == "module" for _, found in at.index.symbols(missing))
    return patch, ModuleNotFoundError if was_module else AttributeError
