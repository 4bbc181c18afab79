"""Which packages, recipes, releases and families the benchmark runs. Both of its interpreters read this."""

from dataclasses import dataclass

RELEASES = ("4.44.2", "4.47.1", "4.50.3", "4.52.4", "4.56.2", "5.5.4", "5.14.1", "5.26.0")

TEXT = ("llama", "mistral", "mixtral", "gemma", "gemma2", "phi3", "qwen2", "qwen3", "qwen3_moe")
MORE_TEXT = ("glm4", "olmo2", "granite", "smollm3")
QWEN_VISION = ("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "glm4v")
VISION = ("llava", "paligemma", "gemma3", "mllama", *QWEN_VISION)


@dataclass(frozen=True)
class Trial:
    package: str
    # Names in `runs_recipes.RECIPES`.
    recipes: tuple[str, ...]
    families: tuple[str, ...]


TRIALS = (
    *(
        Trial(f"liger-kernel=={version}", ("liger", "liger-instance"), TEXT + MORE_TEXT + VISION)
        for version in ("0.3.1", "0.5.5", "0.6.2", "0.6.4", "0.7.0", "0.8.0")
    ),
    *(
        Trial(f"verl=={version}", ("verl", "verl-worker"), ("llama", "qwen3", "gemma2", *QWEN_VISION))
        for version in ("0.3.0.post1", "0.5.0", "0.6.1", "0.7.0")
    ),
    Trial("adapters==1.3.0", ("adapters",), ("llama", "mistral")),
    Trial("densemixer==1.0.1", ("densemixer",), ("olmoe", "qwen2_moe", "qwen3_moe")),
    Trial("fschat==0.2.36", ("fastchat",), ("llama",)),
    Trial("llamafactory==0.9.2", ("longlora",), ("llama",)),
    Trial("ring-flash-attn==0.1.8", ("ring",), ("llama", "qwen3")),
)

# Crashes that say nothing about the release of transformers: the package's name, words of the error, why.
LEFT_OUT = (
    ("adapters", "from 'huggingface_hub'", "another library changed"),
    ("liger-kernel", "local variable 'shift_labels'", "its own bug, in every release"),
    ("liger-kernel", "too many indices for tensor", "its own bug, in the releases that the code is for"),
    ("liger-kernel", "cross_entropy() got an unexpected keyword argument 'pixel_values'", "its own bug"),
    # It gives an instance of the whole Mllama model the forward pass that is meant for the text model.
    ("liger-kernel", "keyword argument 'full_text_row_masked_out_mask'", "its own bug"),
    ("liger-kernel", "'MllamaForConditionalGeneration' object has no attribute 'model'", "its own bug"),
    ("verl", "expand(torch.LongTensor", "the recipe's positions, which the unpatched cell does not get"),
)
