"""Match an error message to the sites and findings that could be behind it."""

import re

from catalog.audit.findings import Finding, FindingKind
from catalog.audit.sites import Site, name_of
from catalog.domain.scan import ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.formats.pastes.facts import Clue, Symptom


def is_about(clue: Clue, site: Site) -> bool:
    if clue.symptom.is_of_a_call:
        return isinstance(site, ScannedPatch) and could_raise(site, clue)
    return f".{clue.name}." in f".{name_of(site)}."


def explains(finding: Finding, clue: Clue) -> bool:
    if finding.site is None or not clue.symptom.is_traceable or not is_about(clue, finding.site):
        return False
    if clue.symptom.is_of_a_call:
        return finding.kind is FindingKind.SIGNATURE and _mentions(finding.message, clue.parameter)
    return finding.kind in (FindingKind.MISSING_IMPORT, FindingKind.MISSING_TARGET)


def _mentions(message: str, parameter: str) -> bool:
    return not parameter or parameter in re.findall(r"\w+", message)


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
