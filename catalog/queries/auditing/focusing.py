"""From a model's name or config to the focus of an audit."""

from dataclasses import replace

from catalog.audit.stacks.focus import Focus
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import ModelConfig, Paste
from catalog.queries.search.model_names import NamedModel, catalogued_model, named_model
from catalog.upstream.index import SymbolIndex


def focus_of_paste(paste: Paste, index: SymbolIndex) -> Focus:
    """Return the focus on the model of a pasted config.json, or else on that of a training config."""
    if paste.model:
        return _focus_on_model(paste.model, index)
    name = paste.config.model if paste.config else ""
    # A local copy is usually named as on the Hub, and a checkpoint's folder stands below that.
    names = [name, *reversed(name.strip("/").split("/"))]
    models = sorted(filter(None, map(named_model, names[:4])), key=lambda each: each.guessed)
    return _focus(models[0] if models else None, index)


def focus_on(name: str, index: SymbolIndex) -> Focus:
    """Return the focus on a model's name, an architecture or a family. Empty text means all models."""
    name = name.strip()
    focus = _focus(named_model(name), index) or _known_model(name, index)
    if name and not focus:
        raise InputError(
            f"{name[:100]!r} is no architecture or family that the catalog knows, nor a known model's name. "
            "Give a Hub id, or spell it as config.json does, such as LlamaForCausalLM or llama."
        )
    return focus


def _focus(model: NamedModel | None, index: SymbolIndex) -> Focus:
    if model is None:
        return Focus()
    is_remote = bool(model.family) and model.family not in index.families()
    read_as = model.checkpoint.matched if model.checkpoint else ""
    return Focus(model.name, model.family, read_as=read_as, guessed=model.guessed, is_remote_family=is_remote)


def _known_model(name: str, index: SymbolIndex) -> Focus:
    """Return the focus on an architecture or a family as config.json names it. Nothing is guessed."""
    if focus := _focus(catalogued_model(name), index):
        return focus
    family = name.lower().replace("-", "_")
    if family in index.families():
        return Focus(family, family)
    defined = index.model_classes().get(name)
    return Focus(name, defined.family) if defined else Focus()


def _focus_on_model(model: ModelConfig, index: SymbolIndex) -> Focus:
    by_name, by_type = _known_model(model.architecture, index), _known_model(model.model_type, index)
    focus = by_name if by_name.family else by_type or by_name
    return replace(focus, remote_code=model.remote_code or not focus)
