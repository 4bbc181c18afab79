"""The replacement cannot take a call that fits the original."""

from packaging.version import Version

from catalog.audit.execution.callers import has_its_caller_replaced
from catalog.audit.execution.circumstances import applies, families_changed, when
from catalog.audit.findings import Finding, FindingKind, Severity, finding_at
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.audit.signatures.calls import Mismatch
from catalog.audit.signatures.fitting import mismatch_of, parameters_ever
from catalog.audit.sites import name_of
from catalog.audit.use_sites import METHOD
from catalog.domain.conditions import Kind
from catalog.domain.names import library_of
from catalog.domain.scan import ScannedPatch
from catalog.domain.signature import ParameterKind, Signature
from catalog.upstream.families import TRANSFORMERS, family_of
from catalog.upstream.index import SymbolIndex
from catalog.upstream.symbols import Span

_REWRITTEN_MEMBERS = 5
_FEW_PARAMETERS = 3
_TORCH = "torch"
_SUBMODULE = "submodule"
_BASE_FORWARD = "Model.forward"
# `generate` looks at the signature before it passes these.
_PASSED_IF_TAKEN = {"num_logits_to_keep", "logits_to_keep"}
# Where a replacement of such a method has this parameter, upstream sees that and calls it in an older way.
_OLDER_FORMS = {"_set_gradient_checkpointing": "value"}
_OUTCOMES = {
    Severity.ERROR: "raises TypeError",
    Severity.WARNING: "may raise TypeError",
    Severity.NOTE: "could raise TypeError, though such a difference is usually deliberate",
}


def check(patch: ScannedPatch, package: Package, at: Releases) -> Finding | None:
    """Return a finding if the replacement's parameters do not fit the original's in this release."""
    mismatch = mismatch_of(patch, at)
    if not mismatch or not applies(patch, at) or _has_fitting_variant(patch, package, at):
        return None
    name, replacement = name_of(patch), Signature.parse(patch.replacement_params or "")
    if _OLDER_FORMS.get(name.rpartition(".")[2]) in replacement.names:
        return None
    severity = _severity(mismatch, patch, package, at)
    if severity is Severity.WARNING and _is_swapped_by_an_earlier_branch(patch, package, at):
        severity = Severity.NOTE
    if severity is Severity.NOTE and patch.idiom == METHOD:
        return None
    names = tuple(dict.fromkeys((*mismatch.no_room_for, *mismatch.lacks, *mismatch.requires)))
    return finding_at(
        patch,
        package,
        FindingKind.SIGNATURE,
        severity,
        f"The replacement {_complaints(mismatch, at.label(name))}, so a call of {name} "
        f"{_OUTCOMES[severity]}. The patch is applied {when(patch, at)}.",
        cause=patch.target or name,
        library=library_of(name),
        families=families_changed(patch),
        name=names[0],
        names=names,
    )


def _has_fitting_variant(patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether the code offers several spellings of one replacement, and one of them fits."""
    return any(
        other.target == patch.target
        and (other.line > patch.line or _is_examined(patch))
        and (_is_examined(patch) or set(other.conditions) <= set(patch.conditions))
        and mismatch_of(other, at) == Mismatch()
        and applies(other, at)
        for other in package.patches_beside(patch)
    )


def _is_swapped_by_an_earlier_branch(patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether a walk over a model has already exchanged this class, so that a later branch gets others."""
    if Kind.UNKNOWN not in (each.kind for each in patch.conditions if not each.outer):
        return False
    return any(
        other.idiom == _SUBMODULE
        and other.line < patch.line
        and name_of(patch) in (name_of(other), f"{name_of(other)}.forward")
        and at.holds(each for each in other.conditions if each not in patch.conditions)
        for other in package.patches_beside(patch)
    )


def _is_examined(patch: ScannedPatch) -> bool:
    """Whether the code inspects upstream in some way before it applies the patch."""
    return any(leaf.kind is Kind.CHECKED for condition in patch.conditions for leaf in condition.leaves())


def _severity(mismatch: Mismatch, patch: ScannedPatch, package: Package, at: Releases) -> Severity:
    """Return how grave a mismatch is, by how likely upstream is to make a call that fails.

    The index has no calls. But where upstream changed a method's parameters, its calls changed too.
    """
    name = name_of(patch)
    if has_its_caller_replaced(patch, package) or _is_own_helper(patch, package):
        return Severity.NOTE
    if mismatch.may_be_passed_on or (mismatch.only_renamed and _is_called_by_position(name, at)):
        return Severity.NOTE
    if _is_renamed_on_purpose(mismatch, patch, at) or _is_passed_to_its_siblings(mismatch, patch, at):
        return Severity.NOTE
    elsewhere = _mismatches_by_span(patch, at)
    better = [span for span, found in elsewhere.items() if not mismatch.names <= found.names]
    if not better:
        # A package that gives a function parameters of its own also replaces what calls it.
        calls_it_itself = not mismatch.no_room_for and len(package.patches_beside(patch)) > 1
        return Severity.ERROR if mismatch.certain and not calls_it_itself else Severity.NOTE
    is_method = at.symbol(name).kind == "function" and at.symbol(name.rpartition(".")[0]).kind == "class"
    if is_method and _has_its_class_rewritten(patch, package):
        return Severity.NOTE
    if _is_behind_its_head(mismatch, patch, package, at):
        return Severity.NOTE
    if mismatch.certain:
        return Severity.ERROR
    if mismatch.names <= _PASSED_IF_TAKEN:
        return Severity.NOTE
    if not (is_method or mismatch.requires):
        return Severity.WARNING if _lacks_a_newer_option(better, patch, package, at) else Severity.NOTE
    if all(elsewhere.values()):
        # The package has its own way to call a head that never fitted. Upstream's code calls the rest.
        return Severity.NOTE if "For" in name.split(".")[-2] else Severity.WARNING
    return Severity.WARNING if _is_examined(patch) else Severity.ERROR


def _is_renamed_on_purpose(mismatch: Mismatch, patch: ScannedPatch, at: Releases) -> bool:
    """Whether a head takes all that it lacks under shorter names, which no release has had.

    Upstream could never call it by those, so the package does: `position_ids` for `decoder_position_ids`.
    """
    name = name_of(patch)
    if mismatch.certain or mismatch.requires or "For" not in name.split(".")[-2]:
        return False
    own = Signature.parse(patch.replacement_params or "").names - parameters_ever(at.index, name)
    return all(any(lacked.endswith(f"_{each}") for each in own) for lacked in mismatch.lacks)


def _is_passed_to_its_siblings(mismatch: Mismatch, patch: ScannedPatch, at: Releases) -> bool:
    """Whether a hook only requires what the original gets in `**kwargs`, as another class's hook shows."""
    name, original = name_of(patch), at.signature(name_of(patch))
    if mismatch.lacks or mismatch.no_room_for or not (original and _is_private(name)) or family_of(name):
        return False
    if all(each.kind is not ParameterKind.VAR_KEYWORD for each in original.parameters):
        return False
    folder, *_, method = (at.symbol(name).canonical or name).rsplit(".", 3)
    library = library_of(name)
    places = at.index.places_named(method, library, at.version(library))
    siblings = (at.signature(each) for each in places if each.rsplit(".", 3)[0] == folder)
    return any(
        mismatch.names <= {each.name for each in sibling.parameters if not each.has_default}
        for sibling in siblings
        if sibling
    )


def _is_called_by_position(name: str, at: Releases) -> bool:
    """Whether upstream passes a function's arguments by position: it is private, or they are few."""
    signature = at.signature(name)
    return _is_private(name) or (signature is not None and len(signature.bound.labels) <= _FEW_PARAMETERS)


def _is_private(name: str) -> bool:
    attribute = name.rpartition(".")[2]
    return attribute.startswith("_") and not attribute.startswith("__")


def _is_own_helper(patch: ScannedPatch, package: Package) -> bool:
    """Whether it is a private method of a replacement class, which that class calls itself."""
    name = name_of(patch)
    if patch.idiom != METHOD or not _is_private(name):
        return False
    owner, _, method = name.rpartition(".")
    swaps = (each for each in package.patches_beside(patch) if name_of(each) == owner)
    return any(method in routine.called_here for each in swaps for routine in package.routines_of(each))


def _mismatches_by_span(patch: ScannedPatch, at: Releases) -> dict[Span, Mismatch]:
    """Return the replacement's mismatch with each signature that the original has had."""
    name = name_of(patch)
    spans = [*at.index.history(name), *at.index.history(f"{name}.__init__")]
    found = {span: mismatch_of(patch, at.moved(library_of(name), span.first)) for span in spans}
    return {span: mismatch for span, mismatch in found.items() if mismatch is not None}


def _has_its_class_rewritten(patch: ScannedPatch, package: Package) -> bool:
    """Whether it is a private method of a class that the package largely replaces."""
    owner = name_of(patch).rpartition(".")[0]
    if not _is_private(name_of(patch)):
        return False
    members = {each.target for each in package.patches_beside(patch) if name_of(each).startswith(f"{owner}.")}
    return len(members) >= _REWRITTEN_MEMBERS


def _is_behind_its_head(mismatch: Mismatch, patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether `XModel.forward` is called by a replaced `XFor….forward` that lacks the same keywords.

    That caller cannot pass them on, and has the finding itself.
    """
    name = name_of(patch)
    if not name.endswith(_BASE_FORWARD) or mismatch.certain or mismatch.requires:
        return False
    head = f"{name.removesuffix(_BASE_FORWARD)}For"
    return any(
        name_of(other).startswith(head)
        and name_of(other).endswith(".forward")
        and set(other.conditions) <= set(patch.conditions)
        and mismatch.names <= set((mismatch_of(other, at) or Mismatch()).lacks)
        for other in package.patches_beside(patch)
    )


def _lacks_a_newer_option(better: list[Span], patch: ScannedPatch, package: Package, at: Releases) -> bool:
    """Whether a function or constructor gained an option that the package's authors could not have seen.

    Most such options are never passed, so one that they saw and left out is harmless. `better` holds the
    spans of releases that the replacement fits better.
    """
    if patch.replacement_params == "":
        return False  # a stub that only answers yes or no
    if patch.library == _TORCH or _has_its_wrapper_replaced(patch, package):
        return False  # torch adds options for its users, and seldom passes them itself
    if patch.library != TRANSFORMERS:
        return True
    seen, here = _newest_family(package, at.index), Version(at.versions[TRANSFORMERS])
    earlier = [span for span in better if Version(span.last) < here]
    return any((at.index.position(TRANSFORMERS, span.last) or 0) >= seen for span in earlier)


def _has_its_wrapper_replaced(patch: ScannedPatch, package: Package) -> bool:
    """Whether it is `_name` or `_name_variant`, and the package also replaces the public `name` beside it."""
    module, _, function = name_of(patch).rpartition(".")
    public = f"{module}.{function.removeprefix('_')}_"
    return _is_private(function) and any(
        public.startswith(f"{name_of(each)}_") for each in package.patches_beside(patch) if each.target
    )


def _complaints(mismatch: Mismatch, release: str) -> str:
    parts = [
        (mismatch.no_room_for, "has no position for {}, which {} requires"),
        (mismatch.lacks, "does not take {}, which {} has"),
        (mismatch.requires, "requires {}, which {} does not have"),
    ]
    return ", and ".join(text.format(", ".join(names), release) for names, text in parts if names)


@per_package
def _newest_family(package: Package, index: SymbolIndex) -> int:
    """Return the position of the release that brought the newest family which the package patches."""
    families = {patch.family for patch in package.patches if patch.family and patch.library == TRANSFORMERS}
    histories = (index.history(f"{TRANSFORMERS}.models.{family}") for family in families)
    firsts = (next((span.first for span in spans if span.exists), None) for spans in histories)
    return max((index.position(TRANSFORMERS, first) or 0 for first in firsts if first), default=0)
