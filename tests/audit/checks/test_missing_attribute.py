"""Reads of attributes that an object lacks in a release."""

import pytest

from catalog.audit.advice.other_releases import with_ways_out
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, QWEN_VL, ListScanStore, of_kind, package, replacing

# `num_heads` is there up to 4.47.1.
ATTENTION = f"{LLAMA}.LlamaAttention.forward"
# In 4.52 the text model, with `embed_tokens`, moved one level down.
HEAD = f"{QWEN_VL}.Qwen2_5_VLForConditionalGeneration.forward"


def missing(index, release, zorb):
    return [
        (each.severity, each.line, each.name) for each in of_kind("missing-attribute", index, release, zorb)
    ]


def test_an_attribute_of_self_that_other_releases_have_is_an_error(index):
    zorb = replacing(index, ATTENTION, "x = self.head_dim\nreturn self.num_heads")
    [finding] = of_kind("missing-attribute", index, "4.48.0", zorb)
    assert (finding.severity, finding.path, finding.line) == ("error", "zorb/patch.py", 4)
    assert (finding.name, finding.target, finding.families) == ("num_heads", ATTENTION, {"llama"})
    assert "LlamaAttention has no attribute num_heads" in finding.message
    assert missing(index, "4.47.1", zorb) == []


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("return self.model.embed_tokens(1)", 3),
        ("inner = self.model\nreturn inner.embed_tokens", 4),
        ("if inputs_embeds is None:\n    return self.model.embed_tokens", 4),
        ("return getattr(self.model, 'embed_tokens')", 3),
        ("def helper(base):\n    return base.embed_tokens\nreturn helper(self.model)", 4),
    ],
)
def test_a_chain_is_followed(index, body, line):
    zorb = replacing(index, HEAD, body, parameters="self, inputs_embeds=None, **kwargs")
    assert missing(index, "4.52.4", zorb) == [("error", line, "embed_tokens")]
    assert missing(index, "4.51.3", zorb) == []


def test_a_helper_in_another_file_has_the_line(index):
    zorb = replacing(
        index,
        ATTENTION,
        "return width(self)",
        before="from zorb.shapes import width",
        shapes="def width(module):\n    return module.num_heads",
    )
    [finding] = of_kind("missing-attribute", index, "4.48.0", zorb)
    assert (finding.path, finding.line, finding.target) == ("zorb/shapes.py", 2, ATTENTION)


def test_the_items_of_a_list_have_their_class(index):
    zorb = replacing(
        index, f"{LLAMA}.LlamaModel.forward", "for each in self.layers:\n    each.self_attn.num_heads"
    )
    assert missing(index, "4.48.0", zorb) == [("error", 4, "num_heads")]


def test_an_attribute_that_a_base_class_only_sets_on_resizing_is_missing(index):
    target = "transformers.models.gemma3.modeling_gemma3.Gemma3ForConditionalGeneration.forward"
    zorb = replacing(index, target, "return self.vocab_size")
    assert missing(index, "4.52.4", zorb) == [("error", 3, "vocab_size")]


def test_an_attribute_that_only_a_former_subclass_had_is_missing_once_that_is_gone(index):
    zorb = replacing(
        index, f"{QWEN_VL}.Qwen2_5_VLAttention.forward", "return self._flash_attn_uses_top_left_mask"
    )
    assert missing(index, "4.52.4", zorb) == []
    assert missing(index, "4.53.0", zorb) == [("error", 3, "_flash_attn_uses_top_left_mask")]


def test_a_class_test_in_the_patching_code_gives_the_class(index):
    zorb = package(
        index,
        f"""
        import {LLAMA} as m
        def apply(model=None):
            m.LlamaMLP = Gate
            if model is not None and isinstance(model.block, m.LlamaAttention):
                part = model.block
                print(part.num_heads)
            print(model.block.num_heads)
        """,
    )
    [finding] = of_kind("missing-attribute", index, "4.48.0", zorb)
    assert (finding.line, finding.target, finding.by_default) == (6, None, False)
    assert finding.message.endswith("only if model is given.")


def test_an_annotation_gives_the_class(index):
    parameters = "self, past: Cache = None, **kwargs"
    before = "from transformers import Cache"
    zorb = replacing(
        index, ATTENTION, "return past.get_usable_length(1)", before=before, parameters=parameters
    )
    assert missing(index, "4.55.4", zorb) == [("error", 3, "get_usable_length")]
    assert missing(index, "4.50.3", zorb) == []


def test_a_result_that_is_no_longer_a_tensor(index):
    zorb = replacing(
        index, f"{QWEN_VL}.Qwen2_5_VLModel.forward", "seen = self.visual(1, 2)\nreturn seen.shape"
    )
    assert missing(index, "5.3.0", zorb) == [("error", 4, "shape")]
    assert missing(index, "4.57.6", zorb) == []


def test_a_name_of_a_module_that_is_read_at_run_time(index):
    zorb = replacing(index, ATTENTION, "return m.LlamaSdpaAttention", before=f"import {LLAMA} as m")
    assert missing(index, "4.48.0", zorb) == [("error", 3, "LlamaSdpaAttention")]


def test_the_methods_of_a_subclass_that_is_put_in_place(index):
    text = f"""
        import {LLAMA} as m
        class Mine(m.LlamaAttention):
            def __init__(self, config, layer_idx):
                super().__init__(config, layer_idx)
                self.hidden_size = config.hidden_size
            def forward(self, *args, **kwargs):
                return self.hidden_size * self.heads()
            def heads(self):
                return self.num_heads
        m.LlamaAttention = Mine
        """
    assert missing(index, "4.48.0", package(index, text)) == [("error", 9, "num_heads")]


def test_the_methods_of_a_class_that_is_swapped_in(index):
    text = f"""
        from {LLAMA} import LlamaAttention
        class Mine:
            def forward(self, *args, **kwargs):
                return self.num_heads
        def apply(model):
            for module in model.modules():
                if isinstance(module, LlamaAttention):
                    module.__class__ = Mine
        """
    assert missing(index, "4.48.0", package(index, text)) == [("error", 4, "num_heads")]


def test_an_object_without_a_known_class_is_told_by_what_is_read_on_it(index):
    text = """
        from types import MethodType
        def forward(self, **kwargs):
            return self.visual, self.rope_deltas, self.get_rope_index, self.model.embed_tokens
        def apply(model):
            if model.config.model_type == "qwen2_5_vl":
                model.inner.forward = MethodType(forward, model.inner)
        """
    assert ("error", 3, "embed_tokens") in missing(index, "4.52.4", package(index, text))


def test_an_attribute_that_no_release_has_is_only_a_note(index):
    assert missing(index, "4.48.0", replacing(index, ATTENTION, "return self.nmu_heads")) == [
        ("note", 3, "nmu_heads")
    ]


def test_a_key_that_a_config_no_longer_declares_is_a_warning(index):
    zorb = replacing(index, ATTENTION, "return self.config.rope_theta, self.config.my_own_key")
    assert missing(index, "5.3.0", zorb) == [("warning", 3, "rope_theta")]


QUIET = {
    "hasattr": "if hasattr(self, 'num_heads'):\n    return self.num_heads",
    "a conditional expression": "return self.num_heads if hasattr(self, 'num_heads') else 1",
    "an early exit": "if not hasattr(self, 'rotary_emb'):\n    return 1\nreturn self.num_heads",
    "a flag": "is_old = hasattr(self, 'rotary_emb')\nif is_old:\n    return self.num_heads",
    "a default": "return getattr(self, 'num_heads', 1)",
    "a fallback for a default": "size = getattr(self, 'scaling', None)\nif size is None:\n    self.num_heads",
    "a try": "try:\n    return self.num_heads\nexcept AttributeError:\n    return self.hidden_size",
    "a version test": "import transformers\nif transformers.__version__ < '4.48':\n    self.num_heads",
    "a test that speaks of releases": "if kwargs['cache'].is_legacy:\n    return self.num_heads",
    "set by the replacement": "self.num_heads = 2\nreturn self.num_heads",
    "set by the package": "kwargs['block'].num_heads = 2\nreturn self.num_heads",
    "an unknown class": "return kwargs['block'].num_heads",
    "another object by the same name": "self = kwargs['block']\nreturn self.num_heads",
    "set from outside by upstream": "return self._gradient_checkpointing_func",
    "torch's own": "return self.training, self._forward_hooks, self.q_proj.weight, self.register_buffer",
    "an argument that upstream always passes": "if position_embeddings is None:\n    self.rotary_emb",
}


@pytest.mark.parametrize("case", QUIET)
def test_stays_quiet_for(index, case):
    zorb = replacing(index, ATTENTION, QUIET[case], parameters="self, position_embeddings=None, **kwargs")
    assert missing(index, "4.48.0", zorb) == []


def test_a_try_for_another_error_is_no_guard(index):
    zorb = replacing(index, ATTENTION, "try:\n    return self.num_heads\nexcept KeyError:\n    pass")
    assert missing(index, "4.48.0", zorb) == [("error", 4, "num_heads")]


def test_a_part_that_the_package_swaps_has_no_known_attributes(index):
    before = f"import {LLAMA} as m; m.LlamaAttention = Mine"
    zorb = replacing(index, f"{LLAMA}.LlamaDecoderLayer.forward", "self.self_attn.num_heads", before=before)
    assert missing(index, "4.48.0", zorb) == []


def test_a_replacement_that_nothing_calls_any_more_is_not_read(index):
    zorb = replacing(index, f"{LLAMA}.LlamaModel._update_causal_mask", "self.layers[0].self_attn.num_heads")
    assert missing(index, "4.48.0", zorb) == [("error", 3, "num_heads")]
    assert missing(index, "4.57.6", zorb) == []


def test_a_class_decorator_adds_only_its_own_attributes(index):
    experts = "transformers.models.mixtral.modeling_mixtral.MixtralExperts.forward"
    assert missing(index, "5.27.1", replacing(index, experts, "self.config, self.has_gate")) == []
    assert missing(index, "5.27.1", replacing(index, ATTENTION, "self.num_heads")) == [
        ("error", 3, "num_heads")
    ]


def test_a_release_in_which_the_class_is_unknown_is_no_way_out(index):
    zorb = replacing(index, ATTENTION, "self.rotary_emb.dim")
    at = Releases(index, {"transformers": "4.47.1"})
    [finding] = with_ways_out(
        of_kind("missing-attribute", index, "4.47.1", zorb), zorb, at, ListScanStore(zorb)
    )
    assert finding.name == "dim"
    assert finding.absent_in[-1][1] == "4.42.4"


def severities(kind, index, release, zorb):
    return [each.severity for each in of_kind(kind, index, release, zorb)]


@pytest.mark.parametrize(
    ("base", "attribute", "expected"),
    [
        ("Cache", "sliding_window_len", []),
        ("object", "sliding_window_len", ["error"]),
        ("Cache", "seen_tokens", ["error"]),
    ],
)
def test_an_annotated_object_may_be_of_the_packages_own_subclass(index, base, attribute, expected):
    text = f"""
        import {LLAMA} as m
        from transformers.cache_utils import Cache
        class Mine({base}):
            def __init__(self):
                super().__init__()
        def mine(self, hidden_states, past_key_values: Cache, *args, **kwargs):
            Mine()
            return past_key_values.{attribute}
        m.LlamaAttention.forward = mine
    """
    found = of_kind("missing-attribute", index, "5.5.4", package(index, text))
    assert [each.severity for each in found] == expected


def test_a_branch_on_a_keyword_that_upstream_has_renamed(index):
    zorb = replacing(
        index,
        f"{LLAMA}.LlamaForCausalLM.prepare_inputs_for_generation",
        "if past_key_values is not None:\n    return self.model.layers[0].self_attn.num_heads",
        parameters="self, input_ids, past_key_values=None, **kwargs",
    )
    assert severities("missing-attribute", index, "4.48.0", zorb) == ["error"]
    assert severities("missing-attribute", index, "5.27.1", zorb) == []
