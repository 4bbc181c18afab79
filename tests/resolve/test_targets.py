import pytest

from catalog.resolve.targets import canonical_names, resolve_target
from catalog.upstream.families import family_of
from tests.upstream.wheels import build_index

LLAMA = "transformers.models.llama.modeling_llama"
UTILS = "transformers.modeling_utils"
REGISTRY = f"{UTILS}.ALL_ATTENTION_FUNCTIONS"


@pytest.mark.parametrize(
    ("owner", "attribute", "target", "family"),
    [
        ("transformers.PreTrainedModel", "from_pretrained", f"{UTILS}.PreTrainedModel.from_pretrained", None),
        (f"{LLAMA}.PreTrainedModel", "marker", f"{UTILS}.PreTrainedModel.marker", None),
        (LLAMA, "LlamaMLP", f"{LLAMA}.LlamaMLP", "llama"),
        (LLAMA, "create_causal_mask", f"{LLAMA}.create_causal_mask", "llama"),
        ("transformers.LlamaForCausalLM", "generate", f"{LLAMA}.LlamaForCausalLM.generate", "llama"),
        ("transformers", "AutoModel", "transformers.AutoModel", None),
        ("transformers", "LlamaForCausalLM", "transformers.LlamaForCausalLM", "llama"),
        (f"{LLAMA}.nn", "LayerNorm", "torch.nn.LayerNorm", "llama"),
        (f"{LLAMA}.torch.nn.functional", "silu", "torch.nn.functional.silu", "llama"),
        (f"{LLAMA}.ALL_ATTENTION_FUNCTIONS", "[sdpa]", f"{REGISTRY}[sdpa]", None),
        (LLAMA, "ALL_ATTENTION_FUNCTIONS[*]", f"{REGISTRY}[*]", None),
        (REGISTRY, "[kernels/flash.v2]", f"{REGISTRY}[kernels/flash.v2]", None),
        ("transformers.trainer.Accelerator", "prepare", "accelerate.accelerator.Accelerator.prepare", None),
        ("peft.peft_model.PreTrainedModel", "marker", f"{UTILS}.PreTrainedModel.marker", None),
        ("vllm.lora.LoRAModel", "load", "vllm.lora.LoRAModel.load", None),
    ],
)
def test_a_target_is_the_owners_canonical_path_plus_the_attribute(index, owner, attribute, target, family):
    found = resolve_target(index, owner, attribute)
    assert (found.name, found.library, found.family) == (target, target.partition(".")[0], family)
    assert found.import_path in (f"{owner}.{attribute}", owner + attribute)


@pytest.fixture
def moved(tmp_path):
    first = {"__init__.py": "from .old import A", "old.py": "class A:\n    gone = kept = 1"}
    second = {"__init__.py": "from .new import A", "new.py": "class A:\n    kept = 1"}
    return build_index(tmp_path, {"1": first, "2": second})


@pytest.mark.parametrize(
    ("owner", "attribute", "target"),
    [
        ("lib.A", "kept", "lib.new.A.kept"),
        ("lib.A", "gone", "lib.old.A.gone"),
        ("lib.A", "added", "lib.new.A.added"),
        ("lib.A.added", "deeper", "lib.new.A.added.deeper"),
        ("lib.nowhere.B", "x", "lib.nowhere.B.x"),
    ],
)
def test_the_newest_release_with_the_written_path_decides(moved, owner, attribute, target):
    assert resolve_target(moved, owner, attribute).name == target


def test_canonical_names_cover_every_release(moved):
    assert canonical_names(moved, "lib.A.kept") == ["lib.new.A.kept", "lib.old.A.kept"]
    assert canonical_names(moved, "lib.A") == ["lib.new.A", "lib.old.A", "lib.A"]
    assert canonical_names(moved, "other.B") == ["other.B"]


@pytest.mark.parametrize(
    ("dotted", "family"),
    [
        ("transformers.models.qwen3_moe.modeling_qwen3_moe.X", "qwen3_moe"),
        ("transformers.models.deprecated.nezha", "nezha"),
        ("transformers.models.autoformer.X", "autoformer"),
        ("transformers.models.auto.modeling_auto", None),
        ("transformers.models.deprecated", None),
        ("transformers.models.LlamaModel", None),
        ("vllm.transformers.models.llama", None),
    ],
)
def test_family_of(dotted, family):
    assert family_of(dotted) == family
