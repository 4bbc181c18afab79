"""Which model a string, a class or an identifier in a project's code names."""

import re
from functools import cache

from catalog.resolve.families import FamilyNames, family_key
from catalog.scanner.code.spelling import is_class_name
from catalog.scanner.state.values import Ref, Unknown, Value, text_of
from catalog.upstream.families import family_of
from catalog.upstream.index import SymbolIndex

# Families whose names code mostly uses in their everyday sense.
_EVERYDAY = frozenset(
    {"align", "arctic", "bark", "beam", "bit", "canary", "clip", "codegen", "ctrl", "dit", "dream", "funnel"}
    | {"encoder_decoder", "git", "led", "mamba", "mamba2", "mega", "minimax", "nat", "openai", "opt", "radio"}
    | {"rag", "realm", "resnet", "sam", "sew", "solar", "timm_backbone", "timm_wrapper", "valley"}
    | {"van", "vit"}
)
_MODEL_TYPE = re.compile(r"[a-z][a-z0-9]{1,30}(_[a-z0-9]{1,30}){0,6}")
# Projects also say `model_type` for a model's task, role or format.
_NO_MODEL_TYPE = re.compile(
    r"(^|_)(model|models|lm|llm|vlm|mllm|causal|seq2seq|encoder|decoder|default|auto|none|unknown|custom|base"
    r"|actor|critic|reward|policy|ref|value|draft|text|vision|audio|image|video|embedding|reranker|chat"
    r"|hf|huggingface|transformers|vllm|sglang|megatron|torch|pytorch|onnx|gguf|lora|dense)$"
    r"|^(moe|mtp|eagle\d?|medusa|transformer|unet|vae|classifier|classification|diffusion|multimodal)$"
)
_CAMEL_CASE = re.compile(r"[A-Z]\w*[a-z]\w*")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_WHOLE_MODEL = re.compile(r"For[A-Z]|(Model|Config|Tokenizer|TokenizerFast|Processor|Cache|Output\w*)$")


class Naming:
    """Tells the family that a name in a project's code stands for."""

    def __init__(self, index: SymbolIndex, families: FamilyNames) -> None:
        self._index, self._families = index, families
        self.of_model_type = cache(families.of_model_type)
        self.of_path = cache(self._of_path)
        self.of_class = cache(self._of_class)
        self.in_identifier = cache(self._in_identifier)
        self.is_brand = cache(families.is_brand)
        self._packages = index.families()

    def of_value(self, value: Value | None) -> str | None:
        """Return the family of an upstream class, or of a string that is a model type or a class's name."""
        if type(value) is Ref:
            return self.of_class(value.dotted)
        text = text_of(value) or ""
        return self.of_class(text) or (self.of_model_type(text) if _is_word(text) else None)

    def is_distinctive(self, value: Value | None) -> bool:
        """Whether the value can only mean a model: `"qwen2"` and `CLIPModel` do, and `"clip"` does not."""
        family = self.of_value(value)
        return family is not None and not (family in _EVERYDAY and (text_of(value) or "").islower())

    def new_family(self, model_type: str) -> str | None:
        """Return the name of the family for a `model_type` that no fixture knows, if it can be one."""
        name = model_type.lower().replace("-", "_").replace(".", "_")
        is_class = bool(_WHOLE_MODEL.search(model_type))
        return name if _MODEL_TYPE.fullmatch(name) and not (is_class or _NO_MODEL_TYPE.search(name)) else None

    def is_known(self, family: str) -> bool:
        return self.of_model_type(family) is not None

    def is_in_transformers(self, family: str | None) -> bool:
        return family in self._packages

    def class_path(self, name: str, family: str | None) -> str | None:
        """Return where transformers defines a family's class of this bare name, if it ever did."""
        paths = self._index.classes_named(name) if family else ()
        return next((path for path in paths if family_of(path) == family), None)

    def _of_path(self, dotted: str) -> str | None:
        if dotted.startswith("transformers."):
            return self._index.family_behind(dotted)
        return self._families.of_path(dotted)

    def _of_class(self, name: str) -> str | None:
        """Return the family of a class, given by its bare name or its dotted path."""
        last = name.rpartition(".")[2]
        if not (is_class_name(last) and last.isidentifier()):
            return None
        if name.startswith(("transformers.", "vllm.", "sglang.")):
            return self.of_path(name)
        is_foreign = name.startswith(("torch.", "diffusers.", "megatron.", "peft."))
        return None if is_foreign or len(last) < 5 else self._families.of_class(last)

    def _in_identifier(self, identifier: str) -> str | None:
        """Return the family that neighbouring words spell, the longest first: `qwen3_moe`, not `qwen3`."""
        words = _WORD.findall(identifier)[:12]
        runs = [(start, end) for start in range(len(words)) for end in range(start + 1, len(words) + 1)]
        for start, end in sorted(runs, key=lambda run: -len("".join(words[slice(*run)]))):
            family = self.of_model_type("".join(words[start:end]))
            # What follows may belong to the name of a model that is not known: `qwen9`, `llama_v7`.
            if family and not re.match(r"[vV]?\d", "".join(words[end:])):
                return family
        return None

    def stands_alone(self, family: str) -> bool:
        """Whether the family's name means just that family, even as a word in a function's name."""
        key = family_key(family)
        is_brand = self.is_brand(family) and key.isalpha()
        return family not in _EVERYDAY and not is_brand and (len(key) > 5 or not key.isalpha())


def class_name(kind: Value) -> str:
    """Return an upstream class's dotted name, or else its bare name. Empty if not even that is known."""
    if type(kind) is Ref:
        return kind.dotted
    name = kind.name.rpartition(".")[2] if type(kind) is Unknown and kind.shared else text_of(kind) or ""
    return name if is_class_name(name) and name.isidentifier() else ""


def is_part(name: str) -> bool:
    """Whether a class's name is that of a sub-module, and not of a whole model or of its config."""
    return not _WHOLE_MODEL.search(name.rpartition(".")[2])


def looks_like_a_class(text: str) -> bool:
    return bool(_CAMEL_CASE.fullmatch(text))


def _is_word(text: str) -> bool:
    return 1 < len(text) < 60 and " " not in text and "/" not in text and text[0].isalpha()
