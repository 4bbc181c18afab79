"""Which upstream code calls what a package patches, and whether the package replaces that too."""

import re

from catalog.audit.package import Package, per_package
from catalog.audit.sites import name_of
from catalog.domain.insides import RESULT, Action, Routine
from catalog.domain.scan import ScannedPatch
from catalog.domain.vocabulary import Component
from catalog.resolve.components import component_of

# The part of a model that calls each other part.
_CALLED_BY = {
    Component.ATTENTION: Component.LAYER,
    Component.MLP: Component.LAYER,
    Component.EXPERTS: Component.LAYER,
    Component.ROPE: Component.MODEL,
    Component.LAYER: Component.MODEL,
}
_INNER_PART = re.compile(r"(.+?)(?:SdpaAttention|FlashAttention2|Attention|DecoderLayer|MLP)(?:\.forward)?")


def is_called_by_a_model(patch: ScannedPatch) -> bool:
    """Whether it is on an inner part, which upstream's own models call with every argument."""
    return _part_of(name_of(patch).removesuffix(".forward")) in _CALLED_BY


def model_around(patch: ScannedPatch) -> str | None:
    """Return the base model of a patched part, as `LlamaModel` for `LlamaMLP`. It may not exist."""
    match = _INNER_PART.fullmatch(name_of(patch))
    return f"{match[1]}Model" if match else None


def is_given_every_argument(patch: ScannedPatch) -> bool:
    """Whether it is the `forward` of an inner part or a base model. Users call a head as they like."""
    name = name_of(patch)
    is_base_model = name.endswith("Model.forward") and "For" not in name.split(".")[-2]
    return is_base_model or (name.endswith(".forward") and is_called_by_a_model(patch))


def has_its_caller_replaced(patch: ScannedPatch, package: Package) -> bool:
    """Whether it is a part's `forward`, and the package also replaces that of the part above it."""
    owner = (patch.target or "").removesuffix(".forward")
    caller = Component.MODEL if owner.endswith("PositionalEmbedding") else _CALLED_BY.get(_part_of(owner))
    return owner != patch.target and (owner.rpartition(".")[0], caller) in _rewritten_parts(package)


def _part_of(owner: str) -> Component:
    """Return a class's place in a model. A `CrossAttentionDecoderLayer` is a layer, whatever it holds."""
    if owner.endswith(("DecoderLayer", "EncoderLayer")):
        return Component.LAYER
    return Component.MODEL if owner.endswith("Stack") else component_of(owner)


@per_package
def _rewritten_parts(package: Package) -> frozenset[tuple[str, Component]]:
    """Return the module and part of each class whose `forward` the package replaces without calling it."""
    found = set()
    for patch in package.patches:
        routines = package.routines_of(patch)
        has_forward = any(method.name == "forward" for each in routines for method in each.methods)
        owner = (patch.target or "").removesuffix(".forward")
        if (has_forward or owner != patch.target) and not any(map(_calls_original_forward, routines)):
            # A head only calls its base model.
            part = Component.OTHER if "For" in owner.rpartition(".")[2] else _part_of(owner)
            found.add((owner.rpartition(".")[0], part))
    return frozenset(found)


def _calls_original_forward(routine: Routine) -> bool:
    """Whether a replacement calls the original. Of a class, only a call of `forward` counts."""
    if not routine.methods:
        return routine.delegates
    return any(use.action is Action.CALL and use.route.endswith(f"{RESULT}.forward") for use in routine.uses)
