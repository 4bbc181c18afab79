"""Calls of upstream with arguments that it does not take."""

import pytest

from tests.audit.harness import LLAMA, of_kind, package, replacing

MODEL = f"{LLAMA}.LlamaModel.forward"
# It lost `input_embeds` and `cache_position` in 5.9.0.
MASK = "from transformers.masking_utils import create_causal_mask"
REST = "config=1, attention_mask=1, past_key_values=1"


def bad(index, release, zorb):
    return [(each.line, each.names) for each in of_kind("bad-call", index, release, zorb)]


@pytest.mark.parametrize(
    ("body", "line"),
    [
        (f"create_causal_mask(inputs_embeds=1, cache_position=1, {REST})", 3),
        (f"create_causal_mask(**{{'cache_position': 1}}, inputs_embeds=1, {REST})", 3),
        (f"given = dict(inputs_embeds=1, cache_position=1, {REST})\ncreate_causal_mask(**given)", 4),
        ("given = {'config': 1}\ngiven['cache_position'] = 1\ncreate_causal_mask(**given, **kwargs)", 5),
        ("create_causal_mask(*args, cache_position=1)", 3),
    ],
)
def test_a_keyword_that_upstream_dropped(index, body, line):
    zorb = replacing(index, MODEL, body, before=MASK)
    [finding] = of_kind("bad-call", index, "5.9.0", zorb)
    assert (finding.severity, finding.line, finding.name) == ("error", line, "cache_position")
    assert "create_causal_mask does not take cache_position" in finding.message
    assert bad(index, "5.8.0", zorb) == []


@pytest.mark.parametrize(
    "body",
    [
        "given = {'cache_position': 1}\ngiven.pop('cache_position')\ncreate_causal_mask(**given)",
        "given = {'cache_position': 1}\ndel given['cache_position']\ncreate_causal_mask(**given)",
        "given = {'cache_position': 1}\ncreate_causal_mask(**{k: given[k] for k in given if k in args})",
        "given = {'cache_position': 1}\nkeep_known(given)\ncreate_causal_mask(**given)",
        "try:\n    create_causal_mask(*args, cache_position=1)\nexcept TypeError:\n    pass",
        "import inspect\nmore = {}\n"
        "if 'cache_position' in inspect.signature(create_causal_mask).parameters:\n"
        "    more['cache_position'] = 1\ncreate_causal_mask(*args, **more)",
        "create_causal_mask(*args, a_keyword_of_some_fork=1)",
    ],
)
def test_a_call_that_may_be_sound_stays_quiet(index, body):
    assert bad(index, "5.9.0", replacing(index, MODEL, body, before=MASK)) == []


def test_a_required_argument_that_is_not_given(index):
    zorb = replacing(index, MODEL, "m.LlamaAttention(self.config)", before=f"import {LLAMA} as m")
    assert bad(index, "4.48.0", zorb) == [(3, ("layer_idx",))]
    assert bad(index, "4.47.1", zorb) == []


def test_a_submodule_is_called_through_its_forward(index):
    zorb = replacing(index, MODEL, "self.layers[0].self_attn.rotary_emb(1, seq_len=2)")
    assert bad(index, "4.39.3", zorb) == [(3, ("seq_len", "position_ids"))]
    assert bad(index, "4.37.2", zorb) == []


def test_a_keyword_that_a_decorator_keeps_alive_is_taken(index):
    zorb = replacing(index, MODEL, "Trainer(tokenizer=1)", before="from transformers import Trainer")
    assert bad(index, "4.57.6", zorb) == []
    assert bad(index, "5.0.0", zorb) == [(3, ("tokenizer",))]


def test_a_subclass_takes_its_own_fields_and_those_that_a_metaclass_keeps(index):
    zorb = package(
        index,
        """
        from dataclasses import dataclass
        from transformers.models.gemma3 import modeling_gemma3 as m
        @dataclass
        class Mine(m.Gemma3CausalLMOutputWithPast):
            accuracy: float = None
        def forward(self, *args, **kwargs):
            return Mine(loss=1, past_key_values=2, image_hidden_states=3, accuracy=4)
        m.Gemma3ForConditionalGeneration.forward = forward
        """,
    )
    assert bad(index, "5.27.1", zorb) == [(7, ("image_hidden_states",))]
    assert bad(index, "5.12.1", zorb) == []


@pytest.mark.parametrize(
    ("call", "found"), [("super()", [(4, ("layer_idx",))]), ("super(m.LlamaAttention, self)", [])]
)
def test_super_leads_to_the_base_unless_it_passes_over_it(index, call, found):
    text = f"""
        import {LLAMA} as m
        class Mine(m.LlamaAttention):
            def __init__(self, config, *rest):
                {call}.__init__(config)
        m.LlamaAttention = Mine
        """
    assert bad(index, "4.48.0", package(index, text)) == found


def test_a_config_takes_any_keyword(index):
    zorb = replacing(index, MODEL, "LlamaConfig(rope_theta=1)", before="from transformers import LlamaConfig")
    assert bad(index, "5.27.1", zorb) == []


def test_a_function_that_the_package_replaces_has_the_replacements_parameters(index):
    text = """
        import transformers.masking_utils as masks
        from transformers import LlamaModel
        def mask(config, cache_position=None): ...
        def forward(self, *args, **kwargs):
            masks.create_causal_mask(1, cache_position=2)
        masks.create_causal_mask, LlamaModel.forward = mask, forward
        """
    assert bad(index, "5.9.0", package(index, text)) == []
