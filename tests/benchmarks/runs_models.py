"""Build a tiny model of a family with random weights, and an input for it. Needs torch and transformers."""

import copy
import importlib
import inspect

import torch
import transformers

IMAGE, VIDEO, IMAGE_START, IMAGE_END = 120, 121, 122, 123
WORDS = [5, 6, 7, 8, 9, 10]
TEXT = {
    "vocab_size": 128,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
HEAD = {"head_dim": 16}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2}
TOWER = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 8,
    "patch_size": 4,
}
GRID_TOWER = {"depth": 2, "hidden_size": 32, "num_heads": 2, "patch_size": 4, "spatial_merge_size": 2}
WIDE_GRID_TOWER = GRID_TOWER | {"intermediate_size": 48, "out_hidden_size": 32}
GRID_TOKENS = {"image_token_id": IMAGE, "video_token_id": VIDEO, "vision_start_token_id": IMAGE_START}
MROPE = {"rope_scaling": {"type": "default", "rope_type": "default", "mrope_section": [2, 3, 3]}}

# What a family's config needs beyond TEXT. Only settings that the real config has may be given: any other
# would become an attribute, and hide a crash.
TEXT_SETTINGS = {
    "gemma": HEAD,
    "gemma2": HEAD,
    "glm4": HEAD,
    "qwen3": HEAD,
    "olmoe": EXPERTS,
    "qwen2_moe": EXPERTS | {"moe_intermediate_size": 16, "shared_expert_intermediate_size": 16},
    "qwen3_moe": EXPERTS | {"moe_intermediate_size": 16},
}
VISION_SETTINGS = {
    "llava": {
        "text_config": TEXT | {"model_type": "llama"},
        "vision_config": TOWER | {"model_type": "clip_vision_model"},
        "image_token_index": IMAGE,
        "image_seq_length": 4,
    },
    "paligemma": {
        "text_config": TEXT | HEAD | {"model_type": "gemma"},
        "vision_config": TOWER | {"model_type": "siglip_vision_model"},
        "image_token_index": IMAGE,
        "projection_dim": 32,
        "hidden_size": 32,
    },
    "gemma3": {
        "text_config": TEXT | HEAD,
        "vision_config": TOWER,
        "image_token_index": IMAGE,
        "mm_tokens_per_image": 4,
    },
    "mllama": {
        "text_config": TEXT | {"cross_attention_layers": [1], "rope_scaling": {"rope_type": "default"}},
        "vision_config": {key: value for key, value in TOWER.items() if key != "num_attention_heads"}
        | {"attention_heads": 2, "num_global_layers": 1}
        | {"intermediate_layers_indices": [0], "vision_output_dim": 64},
        "image_token_index": IMAGE,
    },
    "qwen2_vl": {"text_config": TEXT | MROPE, "vision_config": GRID_TOWER | {"embed_dim": 32}, **GRID_TOKENS},
    "qwen2_5_vl": {
        "text_config": TEXT | MROPE,
        "vision_config": WIDE_GRID_TOWER | {"fullatt_block_indexes": [1], "window_size": 16},
        **GRID_TOKENS,
    },
    "qwen3_vl": {
        "text_config": TEXT | HEAD | MROPE,
        "vision_config": WIDE_GRID_TOWER | {"deepstack_visual_indexes": [0], "num_position_embeddings": 16},
        **GRID_TOKENS,
    },
    "glm4v": {
        "text_config": TEXT | MROPE,
        "vision_config": WIDE_GRID_TOWER | {"image_size": 16},
        "image_token_id": IMAGE,
        "video_token_id": VIDEO,
        "image_start_token_id": IMAGE_START,
        "image_end_token_id": IMAGE_END,
    },
}


def model_class(family):
    """Return the family's class with a language-model head. Raises if the release lacks the family."""
    module = importlib.import_module(f"transformers.models.{family}.modeling_{family}")
    stem = type_of_config(family).__name__.removesuffix("Config")
    return getattr(
        module, stem + ("ForConditionalGeneration" if family in VISION_SETTINGS else "ForCausalLM")
    )


def type_of_config(family):
    return transformers.CONFIG_MAPPING[family]


def tiny_config(family):
    kind = type_of_config(family)
    settings = copy.deepcopy(VISION_SETTINGS.get(family) or TEXT | TEXT_SETTINGS.get(family, {}))
    if family in ("qwen2_vl", "qwen2_5_vl", "glm4v") and transformers.__version__.startswith("4."):
        # Their first published configs keep the text settings at the top, which makes them attributes.
        settings |= settings.pop("text_config")
    return kind(**settings)


def tiny_model(family, attention):
    torch.manual_seed(0)
    config = tiny_config(family)
    config._attn_implementation = attention
    if hasattr(config, "text_config"):
        config.text_config._attn_implementation = attention
    if hasattr(config, "vision_config"):
        config.vision_config._attn_implementation = "eager"
    return model_class(family)(config)


def tiny_input(family):
    """Return the keywords for one short sequence, which holds an image if the family can see."""
    tokens, extra = WORDS, {}
    if family in ("llava", "paligemma", "gemma3"):
        tokens, extra = [IMAGE] * 4 + WORDS, {"pixel_values": torch.rand(1, 3, 8, 8)}
    elif family == "mllama":
        tokens = [IMAGE, *WORDS]
        extra = {
            "pixel_values": torch.rand(1, 1, 4, 3, 8, 8),
            "aspect_ratio_ids": torch.ones(1, 1, dtype=torch.long),
            "aspect_ratio_mask": torch.ones(1, 1, 4, dtype=torch.long),
            "cross_attention_mask": torch.ones(1, len(tokens), 1, 4, dtype=torch.long),
        }
    elif family in VISION_SETTINGS:
        tokens = [IMAGE_START, *[IMAGE] * 4, IMAGE_END, *WORDS]
        extra = {"pixel_values": torch.rand(16, 3 * 2 * 4 * 4), "image_grid_thw": torch.tensor([[1, 4, 4]])}
    ids = torch.tensor([tokens])
    # The processors add these where the model takes them.
    if family in ("paligemma", "gemma3"):
        extra["token_type_ids"] = (ids == IMAGE if family == "gemma3" else ids != IMAGE).long()
    if "mm_token_type_ids" in inspect.signature(model_class(family).forward).parameters:
        extra["mm_token_type_ids"] = (ids == IMAGE).long()
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids), **extra}
