"""The patching code, or a module that it loads, imports a name that the release lacks."""

from catalog.audit.execution.circumstances import (
    ErrorOutcome,
    applies,
    can_run,
    error_outcome,
    families_stopped,
    is_for_absent_family,
    tested_families,
    when,
)
from catalog.audit.execution.shims import is_put_back
from catalog.audit.execution.uses import finding_for, runs
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import UseSite, name_of
from catalog.domain.conditions import Kind
from catalog.domain.names import without_key
from catalog.domain.scan import Part, ScannedImport, ScannedPatch


def check(site: ScannedImport, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the import runs, fails in this release, and has no fallback."""
    missing = at.first_missing(site.name)
    if not missing or not can_run(site, at) or is_put_back(missing, package, at):
        return None
    family, served = at.index.family_behind(site.name), package.patches_needing(site)
    outcome = error_outcome(site, ImportError, missing, at)
    if outcome is None or _concerns_only_absent_families(site, family, served, at):
        return None
    if _is_in_uncalled_replacement(site, served, at):
        return None
    outcome = _tempered(outcome, site, served, at)
    own = f"{site.own_name} is never defined and " if site.own_name else ""
    return finding_at(
        site,
        package,
        FindingKind.MISSING_IMPORT,
        outcome.severity,
        f"{at.label(missing)} has no {missing}, so {own}this line raises ImportError {when(site, at)}."
        + outcome.remark,
        cause=missing,
        families=families_stopped(site, package, family),
        name=site.own_name or missing.rpartition(".")[2],
    )


def check_guarded_name(site: UseSite, package: Package, at: Releases) -> Finding | None:
    """Check a call of a name that the package has only if a guarded import succeeded."""
    missing, name = at.first_missing(site.route), site.use.own_name
    if not missing or not runs(site, at, NameError) or is_put_back(missing, package, at):
        return None
    message = f"{at.label(missing)} has no {missing}, so {name} is undefined or None, and calling it raises"
    kind = FindingKind.MISSING_IMPORT
    return finding_for(site, package, at, kind, Severity.ERROR, message, cause=missing, name=name)


def _concerns_only_absent_families(
    site: ScannedImport, family: str | None, served: list[ScannedPatch], at: Releases
) -> bool:
    """Whether the import is needed only for models that the release does not have anyway."""
    if not all(map(at.lacks_family, tested_families(site))) and _is_unguarded(site, at):
        return False  # the branch is also for a family that the release has
    resolved = [patch for patch in served if patch.target]
    if resolved and all(is_for_absent_family(patch, at) for patch in resolved):
        return True
    return at.lacks_family(family) and not _stops_other_patches(site, served, at)


def _is_in_uncalled_replacement(site: ScannedImport, served: list[ScannedPatch], at: Releases) -> bool:
    """Whether the import is inside a replacement for something that the release lacks. Nothing calls that."""
    return bool(site.function and served) and all(
        patch.replacement_name == site.function
        and patch.target
        and not patch.used_here
        and at.exists(without_key(name_of(patch))) is False
        for patch in served
    )


def _is_unguarded(site: ScannedImport, at: Releases) -> bool:
    """Whether only a test of the model's family stands between its function and the import."""
    others = (each for each in site.conditions if not each.outer and each.kind is not Kind.FAMILY)
    return all(each.kind is not Kind.TRY and at.holds([each]) for each in others)


def _stops_other_patches(site: ScannedImport, served: list[ScannedPatch], at: Releases) -> bool:
    """Whether an unguarded import of an absent family, at the top of a file, stops others' patches too."""
    guards = [condition for condition in site.conditions if not condition.outer]
    if site.function or any(each.kind is Kind.TRY or at.holds([each]) is not True for each in guards):
        return False
    # A file for the absent family may also touch shared code, and is then loaded only for that family.
    own_file = any(is_for_absent_family(patch, at) for patch in served)
    return any(patch.target and (patch.family or not own_file) and applies(patch, at) for patch in served)


def _tempered(
    outcome: ErrorOutcome, site: ScannedImport, served: list[ScannedPatch], at: Releases
) -> ErrorOutcome:
    """Return the outcome, made less grave where the scan cannot tell whether the line is reached."""
    if site.function and not served:
        return _outcome_in_other_function(site.function, outcome)
    if not site.function and outcome.severity is Severity.ERROR and _is_under_unknown_test(site, at):
        severity = Severity.NOTE if site.part is Part.SUPPORT else Severity.WARNING
        return ErrorOutcome(
            severity, " It stands under a test of the environment that could not be evaluated."
        )
    return outcome


def _is_under_unknown_test(site: ScannedImport, at: Releases) -> bool:
    kinds = (Kind.UNKNOWN, Kind.VERSION, Kind.HARDWARE)
    tests = (each for each in site.conditions if not each.outer and each.kind in kinds)
    return at.holds(tests) is None


def _outcome_in_other_function(function: str, outcome: ErrorOutcome) -> ErrorOutcome:
    """Return a milder outcome for an import in a function that is no patch and applies none.

    Such a function has callers that the scan may not know.
    """
    is_private = function.rpartition(".")[2].startswith("_")
    is_open = outcome.severity is Severity.ERROR and not is_private
    remark = outcome.remark or " That function is no patch, and its callers may test the release first."
    return ErrorOutcome(Severity.WARNING if is_open else Severity.NOTE, remark)
