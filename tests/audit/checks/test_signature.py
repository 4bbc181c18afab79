"""Replacements that cannot take a call of their original, and differences that are deliberate."""

import pytest

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, findings, found, of_kind, package, replacing
from tests.audit.snippets import ROTARY, START

MODELS = "transformers.models"
OPT = "transformers.models.opt.modeling_opt"
SAMPLER = "def sampler(self): ...\ntransformers.Trainer._get_train_sampler = sampler\n"
MEMBERS = "".join(f"transformers.Trainer.{name} = mine\n" for name in ("train", "log", "evaluate", "predict"))
INPUTS = "self, input_ids=0, attention_mask=0, position_ids=0, past_key_values=0, inputs_embeds=0"
FLAGS = "use_cache=0, output_attentions=0, output_hidden_states=0, return_dict=0"
BASE = f"def base({INPUTS}, {FLAGS}): ...\nm.LlamaModel.forward = base\n"
HEAD = f"def head({INPUTS}, labels=0, {FLAGS}): ...\n"
CAUSAL = "m.LlamaForCausalLM.forward = head"


def signature_findings(index, release, zorb):
    return [(each.severity, each.name) for each in of_kind("signature", index, release, zorb)]


def parameters_of(index, name, release, **renamed):
    """An original's named parameters, as a replacement that was copied from it spells them."""
    named = (each for each in index.lookup(name, release).signature.parameters if not each.is_variadic)
    return ", ".join(renamed.get(each.name, each.name) + "=None" * each.has_default for each in named)


def severities(kind, index, release, zorb):
    return [each.severity for each in of_kind(kind, index, release, zorb)]


def newest(index, library, text):
    at = Releases(index, {library: index.releases(library)[-1]})
    return [(each.kind, each.severity) for each in check_package(package(index, text), at)]


def test_a_new_keyword_breaks_a_copied_forward(index):
    model = "transformers.models.qwen2_vl.modeling_qwen2_vl.Qwen2VLForConditionalGeneration"
    parameters = ", ".join(
        f"{name}=None" for name in index.lookup(f"{model}.forward", "4.46.3").signature.labels
    )
    zorb = package(
        index,
        f"import transformers\nfrom zorb.model import lean\n{model}.forward = lean",
        model=f"def lean({parameters}): ...",
    )
    assert found(index, "4.46.3", zorb) == []
    [finding] = findings(index, "4.47.0", zorb)
    assert (finding.kind, finding.severity) == ("signature", "error")
    assert "does not take cache_position" in finding.message


def test_hasattr_does_not_silence_a_new_position(index):
    zorb = package(
        index,
        """
        def batches(self, source, count): ...
        def mend(Trainer):
            if hasattr(Trainer, "get_batch_samples"):
                Trainer.get_batch_samples = batches
        """,
        start="from transformers import Trainer\nfrom zorb.patch import mend\nmend(Trainer)",
    )
    assert found(index, "4.45.2", zorb) == found(index, "4.49.0", zorb) == []
    [finding] = findings(index, "4.50.0", zorb)
    assert (finding.kind, finding.severity, finding.line) == ("signature", "error", 4)
    assert "has no position for device" in finding.message


def test_kwargs_do_not_make_up_for_a_required_parameter_that_upstream_dropped(index):
    zorb = package(
        index,
        """
        def split():
            try:
                from transformers import masking_utils
                def mask(batch_size, cache_position, kv_length, **rest): ...
                masking_utils.flash_attention_mask = mask
            except ImportError:
                pass
        """,
    )
    assert found(index, "5.3.0", zorb) == []
    [finding] = findings(index, "5.4.0", zorb)
    assert (finding.kind, finding.severity) == ("signature", "error")
    assert "requires cache_position" in finding.message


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


def test_an_option_that_torch_added(index):
    text = """
        import torch.distributed as dist
        def mine(output, input, op=None, group=None, async_op=False): ...
        dist.reduce_scatter_tensor = mine
    """
    assert [each for each in newest(index, "torch", text) if each[0] == "signature"] == [
        ("signature", "note")
    ]


def test_a_helper_that_skips_the_spelling_that_does_not_fit(index):
    zorb = package(
        index,
        """
        import inspect
        from transformers import Trainer
        def graft(owner, name, new):
            if inspect.signature(getattr(owner, name)) != inspect.signature(new):
                return
            setattr(owner, name, new)
        def two(self, epoch_iterator, num_batches): ...
        def three(self, epoch_iterator, num_batches, device): ...
        graft(Trainer, "get_batch_samples", two)
        graft(Trainer, "get_batch_samples", three)
        """,
    )
    assert found(index, "4.49.0", zorb) == found(index, "4.50.0", zorb) == []


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (ROTARY, "warning"),
        (ROTARY + "transformers.models.qwen3.modeling_qwen3.Qwen3MLP = Gate", "note"),
        (SAMPLER, "error"),
        (SAMPLER + MEMBERS, "note"),
    ],
    ids=["a new option", "an option that the authors knew", "a private method", "whose callers are replaced"],
)
def test_a_mismatch_weighs_by_how_likely_such_a_call_is(index, code, severity):
    assert found(index, "4.53.0", package(index, START + code)) == [("signature", severity, 5)]


@pytest.mark.parametrize(
    ("code", "severities"),
    [
        (HEAD + CAUSAL, ["note", "error"]),
        ("", ["error"]),
        (f"def head(self, **kwargs): ...\n{CAUSAL}", ["error"]),
        (f"{HEAD}import heron\nif heron.speed() > 2:\n    {CAUSAL}", ["error", "error"]),
        (f"{HEAD}transformers.MistralForCausalLM.forward = head", ["error", "error"]),
    ],
    ids=["its head", "no head", "a head that passes them on", "only sometimes", "another model's head"],
)
def test_a_base_model_never_gets_the_keywords_that_its_replaced_head_lacks(index, code, severities):
    zorb = package(index, START + BASE + code)
    assert [severity for _, severity, _ in found(index, "5.27.1", zorb)] == severities


def test_a_function_from_another_library_is_compared_with_the_stacks_release_of_it(index):
    own = index.lookup("accelerate.utils.save_fsdp_model", "0.26.0").signature
    code = f"def save({str(own).replace('=', '=0')}): ...\ntransformers.trainer.save_fsdp_model = save"
    zorb = package(index, START + code)

    def kinds(accelerate):
        versions = {"transformers": "4.48.0", "accelerate": accelerate}
        return [each.kind for each in check_package(zorb, Releases(index, versions))]

    assert (kinds("0.26.0"), kinds("1.2.0")) == ([], ["signature"])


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


def test_a_method_that_is_bound_to_one_object_may_call_that_object_anything(index):
    code = """
        from types import MethodType
        from transformers.models.llama.modeling_llama import LlamaMLP
        def fast(module, x): ...
        def fix(part: LlamaMLP):
            part.forward = MethodType(fast, part)
    """
    assert findings(index, "4.50.0", package(index, code)) == []
