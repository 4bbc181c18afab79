"""The patching code, or a module that it loads, imports a name that the release lacks."""

from catalog.audit.circumstances import applies, can_run, families_stopped, fate, when
from catalog.audit.findings import Finding, FindingKind
from catalog.audit.package import Package
from catalog.audit.releases import Releases, family_behind
from catalog.audit.shims import is_put_back
from catalog.domain.conditions import Kind
from catalog.domain.scan import ScannedImport
from catalog.upstream.database import library_of


def check(site: ScannedImport, package: Package, at: Releases) -> Finding | None:
    missing = at.first_missing(site.name)
    if not missing or not can_run(site, at) or is_put_back(missing, package, at):
        return None
    family = family_behind(at.index, site.name)
    if at.lacks_family(family) and not _stops_other_patches(site, package, at):
        return None
    outcome = fate(site, ImportError, missing, at)
    if not outcome or _only_serves_absent_families(site, package, at):
        return None
    return Finding(
        FindingKind.MISSING_IMPORT,
        outcome.severity,
        package.name,
        package.version,
        f"{at.label(missing)} has no {missing}, so this line raises ImportError {when(site, at)}."
        + outcome.remark,
        cause=missing,
        library=library_of(missing),
        target=site.name,
        site=site,
        families=families_stopped(site, package, family),
    )


def _stops_other_patches(site: ScannedImport, package: Package, at: Releases) -> bool:
    """An unguarded import of an absent family takes down the patches beside it on other families."""
    if any(not condition.outer and at.holds([condition]) is not True for condition in site.conditions):
        return False
    if any(condition.kind is Kind.TRY and not condition.outer for condition in site.conditions):
        return False
    served = package.patches_beside(site) if site.function else package.patches_in(site.path)
    if any(at.lacks_family(patch.family) for patch in served):
        served = [patch for patch in served if patch.family and site.function is None]
    elif site.function:
        return False
    return any(patch.target and applies(patch, at) for patch in served)


def _only_serves_absent_families(site: ScannedImport, package: Package, at: Releases) -> bool:
    if site.function:
        served = package.patches_beside(site)
    else:
        served = [*package.patches_in(site.path), *package.patches_replaced_from(site.path)]
    families = {patch.family for patch in served if patch.target}
    return bool(families) and all(map(at.lacks_family, families))
