"""Match an error message to the sites and findings that could be behind it."""

from catalog.audit.findings import Finding, FindingKind, Site
from catalog.audit.package import name_of
from catalog.domain.scan import ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.formats.pastes.facts import Clue, Symptom

CALL_SYMPTOMS = (Symptom.KEYWORD, Symptom.POSITIONS, Symptom.REQUIRED)


def is_about(clue: Clue, site: Site) -> bool:
    if clue.symptom in CALL_SYMPTOMS:
        return isinstance(site, ScannedPatch) and could_raise(site, clue)
    return f".{clue.name}." in f".{name_of(site)}."


def explains(finding: Finding, clue: Clue) -> bool:
    if finding.site is None or clue.symptom is Symptom.NAMED or not is_about(clue, finding.site):
        return False
    if clue.symptom in CALL_SYMPTOMS:
        return finding.kind is FindingKind.SIGNATURE and clue.parameter in finding.message
    return finding.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET)


def could_raise(patch: ScannedPatch, clue: Clue) -> bool:
    """Whether the replacement has the name that a TypeError gives, and parameters that allow that error."""
    if not _is_called(patch, clue.name):
        return False
    if patch.replacement_params is None:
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
    """A qualified name (`apply.forward`, `Slim.__init__`) must also fit where the replacement is defined."""
    *outer, last = name.removesuffix(".__init__").split(".")
    if last != patch.replacement:
        return False
    defined_elsewhere = patch.replacement_path != patch.path and not (outer and outer[-1][:1].isupper())
    return not outer or defined_elsewhere or outer[-1] in (patch.function or "").split(".")
