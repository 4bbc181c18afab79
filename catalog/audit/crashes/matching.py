"""Match an error message to the sites and findings that could be behind it."""

from catalog.audit.findings import Finding, FindingKind
from catalog.audit.sites import Site, UseSite, name_of
from catalog.domain.insides import Action
from catalog.domain.scan import ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.formats.pastes.facts import ParsedError, Symptom


def is_about(error: ParsedError, site: Site) -> bool:
    """Whether a site could raise this error in any release. `explains` decides for one finding."""
    if isinstance(site, UseSite):
        if error.symptom.is_of_a_call:
            return site.use.action is Action.CALL and (
                not error.parameter or error.parameter in site.use.keywords
            )
        return site.use.action is Action.READ and site.route.endswith(f".{error.name.rpartition('.')[2]}")
    if error.symptom.is_of_a_call:
        return isinstance(site, ScannedPatch) and could_raise(site, error)
    return f".{error.name}." in f".{name_of(site)}."


def explains(finding: Finding, error: ParsedError) -> bool:
    """Whether a finding would raise this error."""
    site = finding.site
    if site is None or not error.symptom.is_traceable:
        return False
    names_it = not error.parameter or error.parameter in finding.names
    if finding.kind is FindingKind.BAD_CALL and isinstance(site, UseSite):
        called = (finding.cause, f"{site.use.own_name}.__init__")
        return (
            error.symptom.is_of_a_call and names_it and any(_ends_with(each, error.name) for each in called)
        )
    if finding.kind is FindingKind.MISSING_ATTRIBUTE:
        return not error.symptom.is_of_a_call and _ends_with(finding.cause, error.name)
    if error.symptom.is_of_a_call:
        # A replacement that copies the original's name raises under that name.
        is_original = bool(error.parameter) and "." in error.name and _ends_with(finding.cause, error.name)
        return finding.kind is FindingKind.SIGNATURE and names_it and (is_original or is_about(error, site))
    return finding.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET) and is_about(error, site)


def _ends_with(dotted: str, name: str) -> bool:
    """Whether a dotted name ends in the last two parts of the name that an error gives.

    An error gives a class without its module, and the catalog may know it by another path.
    """
    return f".{dotted}".endswith("." + ".".join(name.split(".")[-2:]))


def could_raise(patch: ScannedPatch, error: ParsedError) -> bool:
    """Whether the replacement has the name that an error gives, and parameters that allow that error."""
    if not _is_named(patch, error.name):
        return False
    if patch.replacement_params is None or error.symptom is Symptom.MEMBER:
        return True
    parameters = Signature.parse(patch.replacement_params).parameters
    kinds = {each.kind for each in parameters}
    named = [each for each in parameters if each.name == error.parameter]
    if error.symptom is Symptom.KEYWORD:
        return not named and ParameterKind.VAR_KEYWORD not in kinds
    if error.symptom is Symptom.REQUIRED:
        return not error.parameter or any(not each.has_default for each in named)
    return ParameterKind.VAR_POSITIONAL not in kinds


def _is_named(patch: ScannedPatch, name: str) -> bool:
    """Whether the replacement has this name. Python before 3.10 gives only the last part of it."""
    defined = patch.replacement_name or patch.replacement or ""
    return f".{defined}".endswith(f".{name.removesuffix('.__init__')}")
