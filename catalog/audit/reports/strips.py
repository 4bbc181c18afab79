"""How each of a package's features fares on one model, over the releases of transformers."""

from collections.abc import Sequence
from enum import StrEnum

from catalog.audit.checking import check_package
from catalog.audit.execution.circumstances import applies
from catalog.audit.execution.reach import patches_served, reach_of
from catalog.audit.findings import Finding, FindingKind, Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.domain.scan import ScannedImport, ScannedPatch
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex

_SILENCING = (FindingKind.NO_EFFECT, FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET)


class StripOutcome(StrEnum):
    """How one feature fares with one release."""

    CLEAN = "no known error"
    SILENT = "silently does nothing"
    ERROR = "error"
    UNDECLARED = "undeclared"


def outcomes(
    package: Package, family: str, index: SymbolIndex, releases: Sequence[str]
) -> dict[str, list[StripOutcome]]:
    """Return each feature's outcome in each release. One with no resolved patch of the family has none."""
    patches: dict[str, list[ScannedPatch]] = {}
    for patch in package.patches:
        if patch.target and family in (patch.families or [family]) and (feature := package.feature_of(patch)):
            patches.setdefault(feature.id, []).append(patch)
    # Patches on shared code count along, but only for a feature that is for this model.
    patches = {feature: own for feature, own in patches.items() if any(each.families for each in own)}
    found: dict[str, list[StripOutcome]] = {feature: [] for feature in patches}
    for release in releases if patches else ():
        at = Releases(index, {TRANSFORMERS: release})
        if not package.supports(TRANSFORMERS, release):
            here = dict.fromkeys(patches, StripOutcome.UNDECLARED)
        else:
            alarms = [
                each
                for each in (finding.alone for finding in check_package(package, at))
                if each.severity is not Severity.NOTE and (not each.families or family in each.families)
            ]
            here = {feature: _outcome(own, alarms, package, at) for feature, own in patches.items()}
        for key, outcome in here.items():
            found[key].append(outcome)
    return found


def _outcome(
    patches: list[ScannedPatch], alarms: list[Finding], package: Package, at: Releases
) -> StripOutcome:
    """Return the outcome for one feature's patches. It is taken to be on, so its option excuses no error."""
    own = [each for each in alarms if _concerns(each, patches, package)]
    limit = reach_of(next(each for each in patches if each.families), package).limit
    if any(each.is_error and each.limit in ("", limit) for each in own):
        return StripOutcome.ERROR
    silenced = [
        served
        for each in own
        if each.site and each.kind in _SILENCING
        for served in patches_served(each.site, package)
    ]
    works = any(applies(patch, at) and patch not in silenced for patch in patches if patch.families)
    return StripOutcome.CLEAN if works else StripOutcome.SILENT


def _concerns(finding: Finding, patches: list[ScannedPatch], package: Package) -> bool:
    """Whether a finding is on the way to one of the patches, or stops the package as it is imported."""
    if finding.site is None:
        return False
    is_on_import = finding.stops and isinstance(finding.site, ScannedImport) and finding.site.is_eager
    return is_on_import or any(patch in patches for patch in patches_served(finding.site, package))
