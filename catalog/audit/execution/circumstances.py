"""When a line runs, for which models, and what becomes of an error that it raises."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from catalog.audit.findings import Severity
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.audit.sites import Site
from catalog.domain.conditions import Condition, Handler, Kind
from catalog.domain.scan import Part, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Scope
from catalog.upstream.families import TRANSFORMERS, family_of

_CHOICES = (Kind.OPTION, Kind.FAMILY, Kind.VERSION)
_SHOWN_SWITCHES = 3
# A name in torch for a kind of device, or for its library of collectives, that another package brings.
_OF_A_PLUG_IN = re.compile(
    r"torch\.(.*[._]|.*ProcessGroup)?(npu|hpu|mlu|musa|xla|gcu|sdaa|hccl|cncl|mccl|eccl)([._]|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class ErrorOutcome:
    """How grave an error at some line is, and a sentence on why it is less than an error."""

    severity: Severity
    remark: str = ""


def can_run(site: Site, at: Releases) -> bool:
    """Whether no condition of the site is known to be false with these releases."""
    return at.holds(site.conditions) is not False


def applies(patch: ScannedPatch, at: Releases) -> bool:
    """Whether a patch can run, and is not for a family that the release lacks."""
    return can_run(patch, at) and not is_for_absent_family(patch, at)


def is_for_absent_family(patch: ScannedPatch, at: Releases) -> bool:
    """Whether the release lacks all of the patch's families, or the one that its target lies in."""
    absent = set(filter(at.lacks_family, patch.families))
    return bool(absent) and (absent == set(patch.families) or family_of(patch.target or "") in absent)


def families_of(patches: Iterable[ScannedPatch]) -> set[str | None]:
    """Return the families of all these patches, with None if one of them is on shared code."""
    return {family for patch in patches for family in patch.families or (None,)}


def is_process_wide(patch: ScannedPatch) -> bool:
    return patch.scope is Scope.PROCESS


def error_outcome(site: Site, error: type[Exception], missing: str, at: Releases) -> ErrorOutcome | None:
    """Return what becomes of an error at this line, or None if the code has a fallback for it."""
    handlers = {condition.value for condition in site.conditions if condition.catches(error)}
    if Handler.FALLBACK in handlers:
        return None
    if _OF_A_PLUG_IN.match(missing) and not at.index.ever_existed(missing):
        return ErrorOutcome(Severity.NOTE, " But the plug-in for that device may add the name to torch.")
    if public := _public_twin(missing, at):
        return ErrorOutcome(
            Severity.NOTE, f" But the library may register {public} under that path as it loads."
        )
    if Handler.SWALLOW in handlers:
        # Looking for a name that no release has is a probe for a fork or a preview.
        is_probe = not at.index.ever_existed(missing)
        remark = " A try swallows the error, and the rest of its block is skipped."
        return ErrorOutcome(Severity.NOTE if is_probe else Severity.WARNING, remark)
    if any(condition.kind is Kind.EXCEPT and not condition.names for condition in site.conditions):
        return ErrorOutcome(Severity.WARNING, " The line is reached only after another error.")
    if any(each.kind is Kind.CHECKED and not (each.outer or each.value) for each in site.conditions):
        return ErrorOutcome(
            Severity.WARNING, " It stands under a test of upstream that could not be evaluated."
        )
    return ErrorOutcome(Severity.ERROR)


def _public_twin(missing: str, at: Releases) -> str | None:
    """Return `a.b.c` for a module `a._b.c` that no release has as a file.

    A package that became public keeps its private paths alive in `sys.modules`, where the index cannot look.
    """
    package, _, module = missing.rpartition(".")
    parent, _, private = package.rpartition(".")
    if not private.startswith("_"):
        return None
    public = f"{parent}.{private[1:]}.{module}"
    return public if at.symbol(public).kind == "module" and not at.index.ever_existed(missing) else None


def switches(site: Site, at: Releases | None = None) -> list[str]:
    """Return the last few conditions that are up to the user: options, the model, and open versions."""
    texts = [
        f"({condition.text})" if len(condition.terms) > 1 else condition.text
        for condition in site.conditions
        if _is_choice(condition) and (at is None or at.holds([condition]) is None)
    ]
    return list(dict.fromkeys(texts))[-_SHOWN_SWITCHES:]


def when(site: Site, at: Releases | None = None) -> str:
    """Return when a line runs, as in `on import` or `when apply_patch runs, only if rope is on`."""
    timing = f"when {site.function} runs" if site.function else "on import"
    choices = switches(site, at)
    return f"{timing}, only if {' and '.join(choices)}" if choices else timing


def tested_families(site: Site) -> frozenset[str]:
    """Return the families that the code tests for before it reaches this line."""
    return next(filter(None, map(_implied_families, reversed(site.conditions))), frozenset())


def families_changed(patch: ScannedPatch) -> frozenset[str]:
    """Return the families that the patch reaches. Shared code reaches all, whichever it was changed for."""
    is_shared = is_process_wide(patch) and patch.library == TRANSFORMERS and not _has_own_family(patch)
    return tested_families(patch) if is_shared else frozenset(patch.families) or tested_families(patch)


def _has_own_family(patch: ScannedPatch) -> bool:
    """Whether its target lies in a family, or is one's top-level export or entry in a registry."""
    target = patch.target or ""
    return bool(family_of(target)) or target.count(".") == 1 or target.endswith("]")


def families_stopped(site: Site, package: Package, own: str | None) -> frozenset[str]:
    """Return the families that an error at this line stops. Empty stands for all.

    On import it stops every model, and in a function all that the function patches.
    """
    if tested := tested_families(site):
        return tested
    if site.function is None and not _is_loaded_on_demand(site):
        return frozenset()
    served = (
        package.patches_needing(site) if isinstance(site, ScannedImport) else package.patches_beside(site)
    )
    beside = families_of(patch for patch in served if patch.target)
    if beside == {None} or (own is None and None in beside):
        return frozenset()
    return frozenset(filter(None, {own, *beside}))


def _is_loaded_on_demand(site: Site) -> bool:
    """Whether its file holds replacements, and no patching file imports it at the top."""
    return isinstance(site, ScannedImport) and site.part is Part.REPLACEMENT and not site.loaded_by


def _implied_families(condition: Condition) -> frozenset[str]:
    """Return the families of which the model must be one for a condition to hold. Empty if any will do."""
    if condition.kind is Kind.FAMILY:
        return frozenset(condition.names)
    inner = list(map(_implied_families, condition.terms))
    if condition.kind is Kind.ALL:
        return next(filter(None, reversed(inner)), frozenset())
    return frozenset().union(*inner) if condition.kind is Kind.ANY and all(inner) else frozenset()


def _is_choice(condition: Condition) -> bool:
    kinds = [leaf.kind for leaf in condition.leaves()]
    return 0 < len(kinds) <= _SHOWN_SWITCHES and set(kinds).issubset(_CHOICES)
