"""What going from one release of a library to another does to the patches of one package."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from catalog.audit.checking import check_package
from catalog.audit.checks.changed_body import leaves_original_behind
from catalog.audit.execution.circumstances import applies, families_changed
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.reports.since import new_findings
from catalog.audit.sites import UseSite, name_of
from catalog.domain.conditions import Handler, Kind
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedImport, ScannedPatch
from catalog.upstream.changes import NameChange, NameChangeKind, body_changed_in, change_of, is_unknown
from catalog.upstream.index import SymbolIndex


class Effect(StrEnum):
    """What a change does to a line of patching code, the gravest first."""

    BREAKS = "breaks"
    SILENCES = "silences"
    MAY_BREAK = "may-break"
    LEAVES_BEHIND = "leaves-behind"
    TOUCHES = "touches"

    @property
    def verb(self) -> str:
        return self.value.replace("-", " ")

    @property
    def rank(self) -> int:
        """Its place in the order of effects. Lower is graver."""
        return list(Effect).index(self)

    @property
    def is_failure(self) -> bool:
        return self in (Effect.BREAKS, Effect.SILENCES)


@dataclass(frozen=True)
class PackageImpact:
    """What a change of release does to one package."""

    package: Package
    findings: list[Finding]
    """The new ones, the gravest first."""
    changes: dict[str, NameChange]
    """The names that it patches or imports and that differ, whether or not that does harm."""
    unknown_names: set[str]
    """Those that the index cannot judge in one of the two releases."""
    old_errors: int
    """The errors that both releases have."""

    @property
    def counts(self) -> Counter[tuple[Effect, bool]]:
        """The number of findings by effect, and by whether they arise by default."""
        return Counter((effect_of(each), each.by_default) for each in self.findings)


def effect_of(finding: Finding) -> Effect:
    """Return what a new finding means for its line."""
    if finding.is_error:
        return Effect.BREAKS
    if finding.kind is FindingKind.CHANGED_BODY:
        return Effect.LEAVES_BEHIND
    if finding.severity is Severity.NOTE:
        return Effect.TOUCHES
    # A patch whose target is gone is never applied, whatever becomes of the error.
    if finding.kind in (FindingKind.NO_EFFECT, FindingKind.MISSING_TARGET) or _is_swallowed(finding):
        return Effect.SILENCES
    return Effect.MAY_BREAK


def impact_on(package: Package, index: SymbolIndex, library: str, old: str, new: str) -> PackageImpact:
    """Return what going from `old` to `new` does to a package, whatever range it declares."""
    before, at = Releases(index, {library: old}), Releases(index, {library: new})
    present = [each.alone for each in check_package(package, at) if each.kind is not FindingKind.CHANGED_BODY]
    findings = new_findings(present, at, check_package(package, before), before)
    findings += _left_behind(package, at, library, old, new)
    findings.sort(
        key=lambda each: (effect_of(each).rank, not each.by_default, each.path or "", each.line or 0)
    )
    named = (site for site in package.sites if isinstance(site, ScannedPatch | ScannedImport))
    sites = [site for site in named if library_of(name_of(site)) == library]
    patched = {name_of(site) for site in sites if isinstance(site, ScannedPatch)}
    names = set(map(name_of, sites))
    changes = {
        name: change
        for name in sorted(names)
        if (change := change_of(index, name, old, new))
        and (name in patched or change.change is NameChangeKind.REMOVED)
    }
    unknown = {name for name in names if is_unknown(index, name, old, new)}
    old_errors = sum(each.is_error for each in present) - sum(each.is_error for each in findings)
    return PackageImpact(package, findings, changes, unknown, old_errors)


def _left_behind(package: Package, at: Releases, library: str, old: str, new: str) -> list[Finding]:
    """Return a note for each replaced function whose body differs between the two releases.

    The audit compares with the newest release that a package could have known, which takes a date.
    """
    built, written = at.index.built_on(library, new), package.scan.source.date
    if built and written and built <= written and package.supports(library, new):
        return []  # it may well have been written against the new body
    found = {
        (patch.path, patch.line, name): finding_at(
            patch,
            package,
            FindingKind.CHANGED_BODY,
            Severity.NOTE,
            f"{library} {new} has another body for {name} than {old}. "
            "The replacement does not call the original, so it lacks whatever changed.",
            cause=name,
            families=families_changed(patch),
        )
        for patch in package.patches
        if patch.target
        and library_of(name := name_of(patch)) == library
        and body_changed_in(at.index, name, old, new)
        and leaves_original_behind(patch, package)
        and applies(patch, at)
    }
    return list(found.values())


def _is_swallowed(finding: Finding) -> bool:
    """Whether a `try` swallows the finding's error."""
    site = finding.site
    if site is None or finding.kind is FindingKind.SIGNATURE:
        return False
    # A replacement is called long after the `try` around its patch has ended.
    conditions = site.own_conditions if isinstance(site, UseSite) and site.patch else site.conditions
    return any(each.kind is Kind.TRY and each.value == Handler.SWALLOW for each in conditions)
