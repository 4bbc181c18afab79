"""Code that differs from upstream on purpose, each beside a near miss that is a fault."""

import pytest

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, findings, of_kind, package, replacing

MODELS = "transformers.models"


def signature_findings(index, release, zorb):
    return [(each.severity, each.name) for each in of_kind("signature", index, release, zorb)]


def parameters_of(index, name, release, **renamed):
    """An original's named parameters, as a replacement that was copied from it spells them."""
    named = (each for each in index.lookup(name, release).signature.parameters if not each.is_variadic)
    return ", ".join(renamed.get(each.name, each.name) + "=None" * each.has_default for each in named)


@pytest.mark.parametrize(("module", "expected"), [("experimental", "note"), ("never_there", "error")])
def test_a_private_path_may_be_registered_for_a_public_module(index, module, expected):
    text = f"from torch.distributed._tensor.{module} import x\nimport torch\ntorch.nn.Linear.forward = x"
    found = check_package(package(index, text), Releases(index, {"torch": index.releases("torch")[-1]}))
    assert [each.severity for each in found if each.kind == "missing-import"] == [expected]


@pytest.mark.parametrize(
    ("source", "expected"), [("transformers.initialization", []), ("zorb.parts", ["no-effect"])]
)
def test_a_moved_name_that_is_put_back_is_a_shim(index, source, expected):
    text = f"""
        from transformers import modeling_utils
        def apply():
            from {source} import no_init_weights
            modeling_utils.no_init_weights = no_init_weights
    """
    zorb = package(index, text, parts="def no_init_weights(): ...")
    assert [each.kind for each in findings(index, "5.5.4", zorb)] == expected


@pytest.mark.parametrize(("own", "expected"), [("position_ids", "note"), ("positions", "error")])
def test_a_head_that_shortens_a_keyword_has_callers_of_its_own(index, own, expected):
    target = f"{MODELS}.whisper.modeling_whisper.WhisperForConditionalGeneration.forward"
    parameters = parameters_of(index, target, "4.55.4", decoder_position_ids=own)
    zorb = replacing(index, target, "pass", parameters=parameters)
    assert signature_findings(index, "5.5.4", zorb) == [(expected, "decoder_position_ids")]


@pytest.mark.parametrize(
    ("family", "layer", "caller", "other"),
    [
        ("mllama", "MllamaCrossAttentionDecoderLayer", "MllamaTextModel", "MllamaTextMLP"),
        ("t5", "T5Block", "T5Stack", "T5LayerFF"),
    ],
)
def test_a_layer_is_called_by_the_replacement_of_what_holds_it(index, family, layer, caller, other):
    module = f"{MODELS}.{family}.modeling_{family}"
    text = f"""
        import {module} as m
        def mine({parameters_of(index, f"{module}.{layer}.forward", "4.51.3")}): ...
        def outer(self, *args, **kwargs): ...
        m.{layer}.forward = mine
        m.{{}}.forward = outer
    """
    [(replaced, _)] = signature_findings(index, "5.5.4", package(index, text.format(caller)))
    [(left_alone, _)] = signature_findings(index, "5.5.4", package(index, text.format(other)))
    assert (replaced, left_alone) == ("note", "error")


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("module=None, value=True", []),
        ("enable=True, gradient_checkpointing_func=None", [("error", "every_n_layers")]),
    ],
)
def test_upstream_recognises_the_older_checkpointing_hook(index, parameters, expected):
    target = f"{LLAMA}.LlamaModel._set_gradient_checkpointing"
    zorb = replacing(index, target, "pass", parameters=f"self, {parameters}")
    assert signature_findings(index, "5.17.0", zorb) == expected


@pytest.mark.parametrize(
    ("required", "expected"), [("device_map", "note"), ("modules_to_not_convert", "error")]
)
def test_a_hook_may_require_what_its_siblings_do(index, required, expected):
    owner = "transformers.quantizers.quantizer_finegrained_fp8.FineGrainedFP8HfQuantizer"
    parameters = f"self, model, {required}, **kwargs"
    zorb = replacing(index, f"{owner}._process_model_before_weight_loading", "pass", parameters=parameters)
    assert signature_findings(index, "4.55.4", zorb) == [(expected, required)]


@pytest.mark.parametrize(("first", "expected"), [("Positions", []), ("Other", ["warning"])])
def test_a_later_branch_does_not_get_a_class_that_an_earlier_one_swaps(index, first, expected):
    text = f"""
        import torch
        from {MODELS}.opt.modeling_opt import OPTAttention as Other
        from {MODELS}.opt.modeling_opt import OPTLearnedPositionalEmbedding as Positions
        class Fitting(torch.nn.Module):
            def forward(self, *args, **kwargs): ...
        class Plain(torch.nn.Module):
            def forward(self, input): ...
        def swap(module):
            for name, child in module.named_children():
                if odd(child) and isinstance(child, {first}):
                    setattr(module, name, Fitting())
                if odd(child) and isinstance(child, Positions):
                    setattr(module, name, Plain())
    """
    assert [each for each, _ in signature_findings(index, "5.5.4", package(index, text))] == expected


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
