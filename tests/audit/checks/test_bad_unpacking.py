"""Results whose shape has changed."""

import pytest

from tests.audit.harness import LLAMA, of_kind, package, replacing

# Attention returns three values up to 4.47.1, and then two.
LAYER = f"{LLAMA}.LlamaDecoderLayer.forward"
ATTENTION = f"{LLAMA}.LlamaAttention.forward"


def bad(index, release, zorb):
    return [(each.severity, each.line, each.name) for each in of_kind("bad-unpacking", index, release, zorb)]


@pytest.mark.parametrize(
    ("body", "line"),
    [("a, b, c = self.self_attn(*args)", 3), ("got = self.self_attn(*args)\na, b, c = got", 4)],
)
def test_a_tuple_that_got_shorter(index, body, line):
    zorb = replacing(index, LAYER, body)
    assert bad(index, "4.48.0", zorb) == [("error", line, "LlamaAttention.forward")]
    assert bad(index, "4.47.1", zorb) == []


def test_a_tuple_that_became_an_output_class(index):
    target = "transformers.models.qwen3_vl.modeling_qwen3_vl.Qwen3VLModel.forward"
    zorb = replacing(index, target, "images, deep = self.visual(*args)")
    assert bad(index, "5.0.0", zorb) == [("error", 3, "Qwen3VLVisionModel.forward")]
    assert bad(index, "4.57.6", zorb) == []


@pytest.mark.parametrize(
    "body",
    [
        "a, *rest = self.self_attn(*args)",
        "got = self.self_attn(*args)\nif len(got) == 3:\n    a, b, c = got",
        "a, b, c, d = self.self_attn(*args)",
        "a, b, c = kwargs['attend'](*args)",
    ],
)
def test_an_unpacking_that_adapts_or_never_fitted_stays_quiet(index, body):
    assert bad(index, "4.48.0", replacing(index, LAYER, body)) == []


def test_a_replacement_that_returns_more_than_upstream_unpacks(index):
    zorb = replacing(index, ATTENTION, "return 1, None, None")
    assert bad(index, "4.48.0", zorb) == [("error", 3, "LlamaAttention.forward")]
    assert bad(index, "4.47.1", zorb) == []


def test_a_package_that_replaces_both_sides_agrees_with_itself(index):
    text = f"""
        import {LLAMA} as m
        def attend(self, hidden_states):
            return 1, None, None
        def layer(self, hidden_states, **kwargs):
            a, b, c = self.self_attn(hidden_states)
        m.LlamaAttention.forward, m.LlamaDecoderLayer.forward = attend, layer
        """
    zorb = package(index, text)
    assert bad(index, "4.48.0", zorb) == []
    assert {each.severity for each in of_kind("signature", index, "4.48.0", zorb)} == {"note"}
