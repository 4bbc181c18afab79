"""Code that the patches bring with them: lazy modules, guarded names and the methods of classes."""

import pytest

from tests.audit.harness import LLAMA, of_kind, package

GUARDED = f"""
try:
    from {LLAMA} import LlamaFlashAttention2 as Base
except ImportError:
    Base = None
if Base is not None:
    class Ring(Base): ...
"""
START = f"import {LLAMA} as m\nm.LlamaMLP = Gate\n"


def imports(index, release, zorb):
    return [(each.path, each.line, each.name) for each in of_kind("missing-import", index, release, zorb)]


@pytest.mark.parametrize("name", ["zorb.parts", "zorb.parts.build", "zorb.parts:build"])
def test_a_module_that_is_named_in_a_string_is_loaded(index, name):
    parts = f"from {LLAMA} import LlamaFlashAttention2"
    zorb = package(index, f"{START}builder = Lazy('{name}')", parts=parts)
    assert imports(index, "4.48.0", zorb) == [("zorb/parts.py", 1, "LlamaFlashAttention2")]
    assert imports(index, "4.48.0", package(index, START, parts=parts)) == []


def test_an_own_name_that_needs_a_guarded_import(index):
    zorb = package(index, f"{START}from zorb.parts import Ring, Base", parts=GUARDED)
    assert imports(index, "4.48.0", zorb) == [("zorb/patch.py", 3, "Ring")]
    assert imports(index, "4.47.1", zorb) == []


def test_an_own_name_that_is_defined_either_way_is_safe(index):
    zorb = package(index, f"{START}from zorb.parts import Ring", parts=GUARDED + "else:\n    class Ring: ...")
    assert imports(index, "4.48.0", zorb) == []


@pytest.mark.parametrize(
    ("body", "found"), [("return Base(1)", [("zorb/patch.py", 9, "Base")]), ("return Base and Base(1)", [])]
)
def test_a_name_that_a_failed_import_left_none_cannot_be_called(index, body, found):
    text = f"{GUARDED}import {LLAMA} as m\ndef forward(self, x):\n    {body}\nm.LlamaMLP.forward = forward"
    assert imports(index, "4.48.0", package(index, text)) == found


def test_the_forward_of_a_replacement_class_is_compared_with_upstreams(index):
    text = f"""
        import {LLAMA} as m
        class Rope:
            def __init__(self, *args, **kwargs): ...
            def forward(self, x, seq_len): ...
        m.LlamaRotaryEmbedding = Rope
        class Attention:
            def __init__(self, *args, **kwargs): ...
            def forward(self, hidden_states, attention_mask=None, position_ids=None, past_key_value=None,
                        output_attentions=False, use_cache=False): ...
        m.LlamaAttention = Attention
        """
    zorb = package(index, text)
    found = {each.target: each for each in of_kind("signature", index, "4.38.2", zorb)}
    assert found[f"{LLAMA}.LlamaAttention.forward"].names == ("cache_position",)
    assert of_kind("signature", index, "4.33.3", zorb) == []
