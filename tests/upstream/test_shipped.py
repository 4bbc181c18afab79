"""The index that ships, against what importing each release shows."""

import json

import pytest

from catalog import locations

LLAMA = "transformers.models.llama.modeling_llama"


def test_it_holds_exactly_the_listed_releases_in_under_twenty_megabytes(index):
    listed = json.loads((locations.FIXTURES / "upstream.json").read_text())
    assert {name: index.releases(index.library_in(name)) for name in index.distributions()} == listed
    assert locations.SHIPPED_INDEX.stat().st_size < 20_000_000


@pytest.mark.parametrize(
    ("name", "release", "exists"),
    [
        (f"{LLAMA}.LlamaFlashAttention2", "4.47.1", True),
        (f"{LLAMA}.LlamaFlashAttention2", "4.48.0", False),
        (f"{LLAMA}.LlamaModel.generate", "4.47.1", True),
        (f"{LLAMA}.LlamaModel.generate", "4.52.4", False),
        (f"{LLAMA}.LlamaAttention.q_proj", "5.27.1", False),
        (f"{LLAMA}.nn.LayerNorm", "5.27.1", None),
        ("transformers.LlamaForCausalLM.load_adapter", "4.40.2", True),
        ("transformers.tokenization_utils.PreTrainedTokenizer", "5.27.1", True),
        ("transformers.ElectraTokenizerFast", "5.27.1", True),
        ("transformers.models.vit.image_processing_vit_fast.ViTImageProcessorFast", "5.27.1", True),
        ("transformers.trainer.optuna", "4.57.6", False),
        ("peft.PeftModel.from_pretrained", "0.8.0", True),
    ],
)
def test_known_answers(index, name, release, exists):
    assert index.lookup(name, release).exists is exists


def test_model_classes_have_their_families(index):
    classes = index.model_classes()
    assert classes["Qwen3MoeForCausalLM"].family == "qwen3_moe"
    assert classes["NezhaModel"].path == "transformers.models.deprecated.nezha.modeling_nezha.NezhaModel"
    assert not {"LlamaMLP", "LlamaPreTrainedModel", "TFBertModel", "AutoModel"} & classes.keys()


def test_an_auto_class_takes_the_parameters_that_its_source_declares(index):
    """`inspect.signature` shows one fewer: the copied method's `__wrapped__` is bound already."""
    found = index.lookup("transformers.AutoModel.from_pretrained", "4.57.6")
    assert str(found.signature) == "cls, pretrained_model_name_or_path, *model_args, **kwargs"


@pytest.mark.parametrize(
    ("name", "family"),
    [
        (f"{LLAMA}.gone", "llama"),
        ("transformers.Gemma3Config.from_dict", "gemma3"),
        ("transformers.models.Gemma3Config", "gemma3"),
        ("transformers.AutoModel", None),
        ("transformers.models.auto.modeling_auto.MODEL_MAPPING[llama]", None),
        ("peft.PeftModel", None),
    ],
)
def test_the_family_behind_a_name(index, name, family):
    assert index.family_behind(name) == family
