"""How each package's users apply its patches, with default options. Needs torch and transformers."""

import inspect
import os
from importlib import import_module
from types import SimpleNamespace

import torch
import transformers

from tests.benchmarks import runs_stand_ins as stand_ins
from tests.benchmarks.runs_plan import VISION


class Recipe:
    # Imported once, before any family is tried.
    module = ""
    # Libraries that the package imports and its patches never call.
    unused = ()
    attention = "eager"
    stages = ("forward", "train", "generate")

    def load(self):
        stand_ins.provide_empty(*self.unused)
        self.loaded = import_module(self.module)

    def covers(self, family):
        return True

    def patch_library(self, family):
        """Apply what comes before the model is built."""

    def patch_model(self, model):
        """Apply what comes after."""

    def adapt(self, inputs):
        """Return the inputs as the package would pass them."""
        return inputs


class Liger(Recipe):
    module = "liger_kernel.transformers.monkey_patch"

    def load(self):
        super().load()
        stand_ins.replace_liger_kernels()

    def covers(self, family):
        return family in self.loaded.MODEL_TYPE_TO_APPLY_LIGER_FN

    def patch_library(self, family):
        self.loaded._apply_liger_kernel(family)


class LigerInstance(Liger):
    """What `Trainer` does for `use_liger_kernel=True`."""

    def patch_library(self, family):
        pass

    def patch_model(self, model):
        self.loaded._apply_liger_kernel_to_instance(model=model)


class Verl(Recipe):
    module = "verl.models.transformers.monkey_patch"
    unused = ("ray", "tensordict", "pandas", "omegaconf", "codetiming", "pkg_resources", "flash_attn")
    attention = "flash_attention_2"
    # It generates with an inference engine, never with the patched model.
    stages = ("forward", "train")

    def covers(self, family):
        return family not in VISION or f'"{family}"' in inspect.getsource(self.loaded)

    def patch_library(self, family):
        # Its code for images defines some of its names only where flash attention is installed.
        transformers.utils.is_flash_attn_2_available = lambda: True
        transformers.utils.is_flash_attn_greater_or_equal_2_10 = lambda: True
        transformers.utils.is_flash_attn_greater_or_equal = lambda version: True
        utilities = import_module("transformers.modeling_flash_attention_utils")
        utilities.flash_attn_func = utilities.flash_attn_varlen_func = stand_ins.attend

    def patch_model(self, model):
        self.loaded.apply_monkey_patch(model, ulysses_sp_size=1)

    def adapt(self, inputs):
        positions = torch.arange(inputs["input_ids"].shape[1])[None]
        if "image_grid_thw" in inputs:
            # Three rows place a token in the image. Later releases put the text's own row first.
            has_text_row = hasattr(import_module("verl.models.transformers.qwen2_vl"), "process_position_ids")
            positions = positions.expand(3 + has_text_row, 1, -1)
        return inputs | {"position_ids": positions, "attention_mask": None, "use_cache": False}


class VerlWorker(Verl):
    """Its workers import this before they build a model. `Verl` doesn't, to reach the crashes behind it."""

    module = "verl.utils.model"

    def covers(self, family):
        return False


class Adapters(Recipe):
    module = "adapters"

    def patch_model(self, model):
        self.loaded.init(model)


class DenseMixer(Recipe):
    module = "densemixer"

    def load(self):
        os.environ["DENSEMIXER_ENABLED"] = "1"
        super().load()


class FastChat(Recipe):
    """What loading a model on an Apple GPU applies."""

    module = "fastchat.model.monkey_patch_non_inplace"
    unused = ("peft", "accelerate")

    def patch_library(self, family):
        self.loaded.replace_llama_attn_with_non_inplace_operations()


class LongLora(Recipe):
    module = "llamafactory.model.model_utils.longlora"
    unused = ("peft", "accelerate", "datasets", "trl", "omegaconf")

    def patch_model(self, model):
        self.loaded.configure_longlora(model.config, SimpleNamespace(shift_attn=True), is_trainable=True)

    def adapt(self, inputs):
        # It splits the sequence into four groups.
        return {name: tensor[:, :4] for name, tensor in inputs.items()}


class Ring(Recipe):
    module = "ring_flash_attn.adapters.hf_adapter"
    unused = ("flash_attn",)
    attention = "flash_attention_2"
    stages = ("forward", "train")

    def patch_library(self, family):
        # A ring of one process, which needs no process group.
        self.loaded.dist = SimpleNamespace(get_world_size=lambda group: 1, get_rank=lambda group: 0)
        self.loaded.llama3_flash_attn_varlen_func = stand_ins.attend
        self.loaded.substitute_hf_flash_attn(None, heads_k_stride=1)

    def adapt(self, inputs):
        self.loaded.update_ring_flash_attn_params(torch.tensor([0, inputs["input_ids"].shape[1]]), None)
        return inputs | {"attention_mask": None}


RECIPES = {
    "liger": Liger,
    "liger-instance": LigerInstance,
    "verl": Verl,
    "verl-worker": VerlWorker,
    "adapters": Adapters,
    "densemixer": DenseMixer,
    "fastchat": FastChat,
    "longlora": LongLora,
    "ring": Ring,
}
