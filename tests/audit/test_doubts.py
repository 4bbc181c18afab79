"""Differences that upstream's calls, or the package's own, make harmless."""

import pytest

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, of_kind, package, replacing

OPT = "transformers.models.opt.modeling_opt"


def severities(kind, index, release, zorb):
    return [each.severity for each in of_kind(kind, index, release, zorb)]


def newest(index, library, text):
    at = Releases(index, {library: index.releases(library)[-1]})
    return [(each.kind, each.severity) for each in check_package(package(index, text), at)]


def test_a_renamed_parameter_among_few_goes_by_position(index):
    parameters = "self, attention_mask, past_key_values_length=0, position_ids=None"
    zorb = replacing(index, f"{OPT}.OPTLearnedPositionalEmbedding.forward", "pass", parameters=parameters)
    assert severities("signature", index, "5.27.1", zorb) == ["note"]


def test_generate_passes_logits_to_keep_only_to_those_that_take_it(index):
    head = f"{LLAMA}.LlamaForCausalLM.forward"
    names = [name for name in index.lookup(head, "4.45.2").signature.bound.labels if "logits" not in name]
    zorb = replacing(index, head, "pass", parameters="self, " + ", ".join(f"{name}=None" for name in names))
    assert severities("signature", index, "4.45.2", zorb) == ["note"]


def test_a_required_parameter_that_the_original_now_takes_in_kwargs(index):
    owner = "transformers.quantizers.quantizer_finegrained_fp8.FineGrainedFP8HfQuantizer"
    parameters = "self, model, device_map, keep_in_fp32_modules=None, **kwargs"
    zorb = replacing(index, f"{owner}._process_model_before_weight_loading", "pass", parameters=parameters)
    assert severities("signature", index, "4.55.4", zorb) == ["note"]


@pytest.mark.parametrize(("body", "expected"), [("pass", []), ("super().forward(x)", ["error"])])
def test_a_swapped_layer_calls_the_attention_unless_its_forward_is_upstreams(index, body, expected):
    text = f"""
        import {LLAMA} as m
        class Layer(m.LlamaDecoderLayer):
            def __init__(self, *args, **kwargs):
                super().__init__(*args, **kwargs)
            def forward(self, x, *args, **kwargs):
                {body}
        def attend(self, hidden_states): ...
        m.LlamaDecoderLayer = Layer
        m.LlamaAttention.forward = attend
    """
    found = severities("signature", index, "4.48.0", package(index, text))
    assert [each for each in found if each != "note"] == expected


@pytest.mark.parametrize(("body", "expected"), [("self._dequantize(1, 2)", []), ("pass", ["error"])])
def test_a_private_method_that_its_own_class_calls(index, body, expected):
    text = f"""
        from transformers import cache_utils
        class Mine(cache_utils.HQQQuantizedCache):
            def _dequantize(self, values, outliers): ...
            def restore(self):
                {body}
        cache_utils.HQQQuantizedCache = Mine
    """
    assert severities("signature", index, "4.44.2", package(index, text)) == expected


def test_a_branch_on_a_keyword_that_upstream_has_renamed(index):
    zorb = replacing(
        index,
        f"{LLAMA}.LlamaForCausalLM.prepare_inputs_for_generation",
        "if past_key_values is not None:\n    return self.model.layers[0].self_attn.num_heads",
        parameters="self, input_ids, past_key_values=None, **kwargs",
    )
    assert severities("missing-attribute", index, "4.48.0", zorb) == ["error"]
    assert severities("missing-attribute", index, "5.27.1", zorb) == []


@pytest.mark.parametrize(("method", "expected"), [("_update_causal_mask", []), ("forward", ["error"])])
def test_an_import_in_a_replacement_for_something_that_is_gone(index, method, expected):
    zorb = replacing(index, f"{LLAMA}.LlamaModel.{method}", f"from {LLAMA} import LlamaSdpaAttention")
    assert severities("missing-import", index, "4.57.6", zorb) == expected


@pytest.mark.parametrize(
    ("name", "severity"), [("is_hccl_available", "note"), ("is_zorb_available", "error")]
)
def test_a_name_that_a_device_plug_in_adds_to_torch(index, name, severity):
    text = f"from torch.distributed import {name}\nimport {LLAMA} as m\nm.LlamaMLP = Gate"
    assert newest(index, "torch", text) == [("missing-import", severity)]


def test_an_option_that_torch_added(index):
    text = """
        import torch.distributed as dist
        def mine(output, input, op=None, group=None, async_op=False): ...
        dist.reduce_scatter_tensor = mine
    """
    assert [each for each in newest(index, "torch", text) if each[0] == "signature"] == [
        ("signature", "note")
    ]


def test_a_setting_that_other_classes_declare(index):
    text = """
        from vllm.model_executor.models.kimi_k25 import KimiK25ForConditionalGeneration as Model
        Model.packed_modules_mapping = {"qkv": ["q", "k", "v"]}
    """
    zorb = package(index, text)
    assert [each.target for each in zorb.patches]
    assert check_package(zorb, Releases(index, {"vllm": "0.33.0"})) == []
