import pytest

from catalog.resolve.components import component_of
from catalog.resolve.rows import RowResolver
from tests.factories import LLAMA

MODELS = "transformers.models"


@pytest.fixture
def facts(index):
    return lambda statement: RowResolver(index).facts("acme/turbo-train", {"statement": statement})


@pytest.mark.parametrize(
    ("written", "target", "family"),
    [
        ("modeling_llama.LlamaMLP", f"{LLAMA}.LlamaMLP", "llama"),
        ("LlamaFlashAttention2.forward", f"{LLAMA}.LlamaFlashAttention2.forward", "llama"),
        ("transformers.LlamaModel.forward", f"{LLAMA}.LlamaModel.forward", "llama"),
        ("transformers.LlamaModel", "transformers.LlamaModel", "llama"),
        ("transformers.AutoModel", "transformers.AutoModel", None),
        ("PreTrainedModel.to", "transformers.modeling_utils.PreTrainedModel.to", None),
        ("Trainer.training_step", "transformers.trainer.Trainer.training_step", None),
        ("modeling_utils.checkpoint", "transformers.modeling_utils.checkpoint", None),
        ("Qwen3MoeMLP.forward", f"{MODELS}.qwen3_moe.modeling_qwen3_moe.Qwen3MoeMLP.forward", "qwen3_moe"),
        ("Qwen2MLP.forward", f"{MODELS}.qwen2.modeling_qwen2.Qwen2MLP.forward", "qwen2"),
        ("modeling_mod.GemmaMLP", f"{MODELS}.gemma.modeling_gemma.GemmaMLP", "gemma"),
        ("module.GemmaMLP.forward", f"{MODELS}.gemma.modeling_gemma.GemmaMLP.forward", "gemma"),
        ("modeling_data2vec_text.x", f"{MODELS}.data2vec.modeling_data2vec_text.x", "data2vec"),
        ("modeling_mllama.nn.LayerNorm", "torch.nn.LayerNorm", "mllama"),
        ("modeling_mod.torch.cat", "torch.cat", None),
        ("PeftModel.forward", "peft.peft_model.PeftModel.forward", None),
        ("vllm.LLM.generate", "vllm.entrypoints.llm.LLM.generate", None),
        (
            'ALL_ATTENTION_FUNCTIONS["sdpa"]',
            "transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS[sdpa]",
            None,
        ),
        ("ALL_ATTENTION_FUNCTIONS[name]", "transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS[*]", None),
        ("modeling_module.create_causal_mask", None, None),
        ("NoSuchLlamaThing.forward", None, None),
        ("type(model).forward", None, None),
    ],
)
def test_a_written_name_resolves_by_rule(facts, written, target, family):
    found = facts(f"{written} = new")
    assert (found["target"], found["family"]) == (target, family)
    assert found["library"] == (target and target.partition(".")[0])


@pytest.mark.parametrize(
    ("statement", "role"),
    [
        ("LlamaModel.forward = wrap(original_forward)", "patch"),
        ("LlamaModel.forward = patched_forward", "patch"),
        ("LlamaModel.forward = bold_forward", "patch"),
        ("LlamaModel.threshold = 3", "patch"),
        ("LlamaModel.forward = _ORIG_FORWARD", "restore"),
        ("LlamaModel.forward = classmethod(self.old_forward)", "restore"),
        ("LlamaModel._original_forward = LlamaModel.forward", "bookkeeping"),
        ("LlamaModel.__init_origin__ = old_init", "bookkeeping"),
        ("LlamaModel._is_patched = True", "bookkeeping"),
        ("LlamaModel._turbo_ready = True", "bookkeeping"),
        ("TurboAttention.cache = {}", "own"),
        ("Wrapped.__name__ = name", "own"),
        ("setattr(module, name, value)", "patch"),
    ],
)
def test_a_row_tells_its_role(facts, statement, role):
    assert facts(statement)["role"] == role


def test_given_fields_beat_derived_ones(index):
    given = {"statement": "LlamaModel.forward = f", "target": "peft.PeftModel.forward", "role": "inert"}
    found = RowResolver(index).facts("a/b", given)
    assert (found["library"], found["family"], found["role"]) == ("peft", None, "inert")


@pytest.mark.parametrize(
    ("name", "component"),
    [
        (f"{LLAMA}.LlamaAttention.forward", "attention"),
        (f"{LLAMA}.LlamaModel._update_causal_mask", "attention"),
        (f"{LLAMA}.LlamaMLP", "mlp"),
        (f"{MODELS}.qwen3_moe.modeling_qwen3_moe.Qwen3MoeMLP", "mlp"),
        (f"{MODELS}.qwen3_moe.modeling_qwen3_moe.Qwen3MoeSparseMoeBlock.forward", "experts"),
        (f"{MODELS}.qwen3_moe.modeling_qwen3_moe.Qwen3MoeForCausalLM.forward", "model"),
        ("torch.nn.LayerNorm", "norm"),
        (f"{LLAMA}.apply_rotary_pos_emb", "rope"),
        (f"{LLAMA}.CrossEntropyLoss", "loss"),
        (f"{LLAMA}.LlamaDecoderLayer.forward", "layer"),
        ("transformers.modeling_utils.PreTrainedModel.from_pretrained", "loading"),
        ("transformers.trainer.Trainer.compute_loss", "trainer"),
        ("torch.cat", "other"),
    ],
)
def test_a_name_tells_its_component(name, component):
    assert component_of(name) == component
