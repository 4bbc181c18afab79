"""Which part of a model a name belongs to."""

import re
from functools import lru_cache

from catalog.domain.vocabulary import Component

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")

# Each pattern is matched against a name's words, joined by spaces. The first match wins.
_PARTS = [
    (Component.ROPE, r"rotary|rope|mrope|rotate half"),
    (Component.NORM, r"norm|layernorm|rmsnorm|termsnorm"),
    (Component.LOSS, r"loss|cross entropy"),
    (Component.ATTENTION, r"attention|attn|sdpa|masks?|masking|unpad|delta net|delta rule|mixer|conv 1 d fn"),
    (Component.MLP, r"mlp|feed forward|ffn|swiglu|geglu"),
    (Component.EXPERTS, r"experts?|router|moe$|mo e$|moe block|mo e block|top k gating|moe gate"),
    (Component.LAYER, r"layer$|block$"),
]
_LOADING = (
    r"pretrained|load|loader|loading|from config|init(ialize)? weights|init context|missing keys|tied"
    r"|device map|quantiz\w+|bitsandbytes|bits and bytes|mxfp|fp 8|conversion|safe open|safe save|renaming"
    r"|dynamic module|no split|allocator|balanced memory|param buffer|state dict"
)
_TRAINER = r"trainer|training|accelerator|optimizer|optimization|checkpointing|checkpoint$|collator"
_MODEL = r"model|causal lm|generation|lm head|encoder|decoder|transformer|embeddings|projector|classification"

_RULES = [
    (component, re.compile(rf"\b(?:{pattern})\b"))
    for component, pattern in [*_PARTS, (Component.LOADING, _LOADING), (Component.TRAINER, _TRAINER)]
]
_WHOLE_MODEL = re.compile(rf"\b(?:{_MODEL})\b")
_MODEL_OBJECT = re.compile(r"(?:^|[._])model\.(?:forward|generate)$")
_TRAINING_LOOP = re.compile(r"(?:^|\.)(?:\w*Trainer|Accelerator)(?:\.|$)")


@lru_cache(maxsize=4096)
def component_of(name: str) -> Component:
    """Return the part of a model that a target belongs to, or the written name where there is no target.

    The attribute speaks first, then its owner: `LlamaModel._update_causal_mask` is attention,
    and `LlamaModel.forward` is the model.
    """
    if _TRAINING_LOOP.search(name):
        return Component.TRAINER
    path, _, key = name.partition("[")
    parts = path.split(".")[-2:]
    # A family's module says nothing about the part: `modeling_mixtral.helper` is no expert.
    if ".models." in name:
        parts = [part for part in parts[:-1] if not part.islower()] + parts[-1:]
    phrases = [_words(part) for part in reversed(parts)] + [_words(key)]
    for phrase in phrases:
        for component, rule in _RULES:
            if rule.search(phrase):
                return component
    classes = [_words(part) for part in parts if not part.islower()]
    is_model = any(map(_WHOLE_MODEL.search, classes)) or _MODEL_OBJECT.search(name)
    return Component.MODEL if is_model else Component.OTHER


def _words(identifier: str) -> str:
    return " ".join(_WORD.findall(identifier)).lower()
