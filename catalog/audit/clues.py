"""Match an error message to the sites and findings that could be behind it."""

from catalog.audit.findings import Finding, FindingKind
from catalog.audit.sites import Site, UseSite, name_of
from catalog.domain.insides import Action
from catalog.domain.scan import ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.formats.pastes.facts import Clue, Symptom


def is_about(clue: Clue, site: Site) -> bool:
    """Whether a line could raise an error at all. `explains` decides."""
    if isinstance(site, UseSite):
        if clue.symptom.is_of_a_call:
            return site.use.action is Action.CALL and (
                not clue.parameter or clue.parameter in site.use.keywords
            )
        return site.use.action is Action.READ and site.route.endswith(f".{clue.name.rpartition('.')[2]}")
    if clue.symptom.is_of_a_call:
        return isinstance(site, ScannedPatch) and could_raise(site, clue)
    return f".{clue.name}." in f".{name_of(site)}."


def explains(finding: Finding, clue: Clue) -> bool:
    site = finding.site
    if site is None or not clue.symptom.is_traceable:
        return False
    names_it = not clue.parameter or clue.parameter in finding.names
    if finding.kind is FindingKind.BAD_CALL and isinstance(site, UseSite):
        called = (finding.cause, f"{site.use.own_name}.__init__")
        return clue.symptom.is_of_a_call and names_it and any(_ends_with(each, clue.name) for each in called)
    if finding.kind is FindingKind.MISSING_ATTRIBUTE:
        return not clue.symptom.is_of_a_call and _ends_with(finding.cause, clue.name)
    if clue.symptom.is_of_a_call:
        # A replacement that copies the original's name raises under that name.
        is_original = bool(clue.parameter) and "." in clue.name and _ends_with(finding.cause, clue.name)
        return finding.kind is FindingKind.SIGNATURE and names_it and (is_original or is_about(clue, site))
    return finding.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET) and is_about(clue, site)


def _ends_with(dotted: str, name: str) -> bool:
    """An error gives a class without its module, and the catalog may know it by another path."""
    return f".{dotted}".endswith("." + ".".join(name.split(".")[-2:]))


def could_raise(patch: ScannedPatch, clue: Clue) -> bool:
    """Whether the replacement has the name that an error gives, and parameters that allow that error."""
    if not _is_called(patch, clue.name):
        return False
    if patch.replacement_params is None or clue.symptom is Symptom.MEMBER:
        return True
    parameters = Signature.parse(patch.replacement_params).parameters
    kinds = {each.kind for each in parameters}
    named = [each for each in parameters if each.name == clue.parameter]
    if clue.symptom is Symptom.KEYWORD:
        return not named and ParameterKind.VAR_KEYWORD not in kinds
    if clue.symptom is Symptom.REQUIRED:
        return not clue.parameter or any(not each.has_default for each in named)
    return ParameterKind.VAR_POSITIONAL not in kinds


def _is_called(patch: ScannedPatch, name: str) -> bool:
    """Python before 3.10 gives only the last part of a qualified name."""
    defined = patch.replacement_name or patch.replacement or ""
    return f".{defined}".endswith(f".{name.removesuffix('.__init__')}")
