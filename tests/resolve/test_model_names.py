"""Model names against the shipped table."""

import json

import pytest

from catalog import locations
from catalog.resolve.families import shipped_families
from catalog.resolve.model_names import MAX_TEXT, ModelName, read_model_name

TABLE = json.loads(locations.SHIPPED_MODEL_NAMES.read_bytes())


def reading(text):
    found = read_model_name(text)
    return found and (found.architecture, found.guessed)


def test_a_known_id_is_given_as_it_is_spelt_with_its_origin():
    expected = ModelName("Qwen3ForCausalLM", "Qwen/Qwen3-8B", guessed=False, origin="ms-swift 4.6.0")
    assert read_model_name("qwen/qwen3-8b") == expected


@pytest.mark.parametrize(
    "text",
    [
        "Qwen3-8B",
        "  qwen 3 8b ",
        "qwen3:8b",
        "qwen3_8b",
        '"Qwen/Qwen3-8B"',
        "Qwen/Qwen3-8B@main",
        "unsloth/Qwen3-8B-unsloth-bnb-4bit",
        "someone/Qwen3-8B-GPTQ-Int4",
        "Qwen3-8B-Q4_K_M.gguf",
        "https://huggingface.co/Qwen/Qwen3-8B",
        "https://huggingface.co/Qwen/Qwen3-8B/tree/main",
        "https://huggingface.co/Qwen/Qwen3-8B/blob/main/config.json#L3",
        "huggingface.co/Qwen/Qwen3-8B?library=transformers",
        "hf.co/someone/Qwen3-8B-GGUF:Q8_0",
        "https://www.modelscope.cn/models/Qwen/Qwen3-8B/summary",
        "~/.cache/huggingface/hub/models--Qwen--Qwen3-8B/snapshots/abc",
        "/data/models/Qwen3-8B/",
        "/data/models/Qwen3-8B/checkpoint-500/config.json",
        "C:\\My models\\Qwen3-8B",
    ],
)
def test_owner_packaging_spacing_and_address_make_no_difference(text):
    found = read_model_name(text)
    assert (found.matched, found.guessed) == ("Qwen/Qwen3-8B", False)


@pytest.mark.parametrize(
    ("text", "architecture"),
    [
        ("llama3", "LlamaForCausalLM"),
        ("llama3.1:8b", "LlamaForCausalLM"),
        ("llama-3-1-8b", "LlamaForCausalLM"),
        ("llama 3.2", "LlamaForCausalLM"),
        ("Llama 3.2 11B Vision", "MllamaForConditionalGeneration"),
        ("llama 3.2 vision", "MllamaForConditionalGeneration"),
        ("qwen2.5", "Qwen2ForCausalLM"),
        ("qwen2.5vl:7b", "Qwen2_5_VLForConditionalGeneration"),
        ("Qwen3-30B-A3B", "Qwen3MoeForCausalLM"),
        ("qwen3:30b", "Qwen3MoeForCausalLM"),
        ("qwen3_moe", "Qwen3MoeForCausalLM"),
        ("Qwen-1_8B", "QWenLMHeadModel"),
        ("phi-4", "Phi3ForCausalLM"),
        ("DeepSeek-R1", "DeepseekV3ForCausalLM"),
        ("deepseek 3", "DeepseekV3ForCausalLM"),
        ("DeepSeek-R1-Distill-Qwen-7B", "Qwen2ForCausalLM"),
        ("GLM-4.5", "Glm4MoeForCausalLM"),
        ("GLM-4.5V", "Glm4vMoeForConditionalGeneration"),
        ("zai-org/chatglm3-6b", "ChatGLMModel"),
        ("TheBloke/Mistral-7B-Instruct-v0.2-GPTQ", "MistralForCausalLM"),
        ("gemma-7b", "GemmaForCausalLM"),
        ("gemma-2-27b", "Gemma2ForCausalLM"),
        ("gemma-3-1b", "Gemma3ForCausalLM"),
        ("gemma-3-4b", "Gemma3ForConditionalGeneration"),
        ("InternVL3-8B", "InternVLChatModel"),
        ("InternVL3-8B-hf", "InternVLForConditionalGeneration"),
        ("Command R+", "CohereForCausalLM"),
        ("bert-base-uncased", "BertForMaskedLM"),
        ("https://huggingface.co/gpt2/tree/main", "GPT2LMHeadModel"),
        ("openai whisper large v3", "WhisperForConditionalGeneration"),
        ("t5-small", "T5ForConditionalGeneration"),
    ],
)
def test_a_known_name_or_series_is_no_guess(text, architecture):
    assert reading(text) == (architecture, False)


@pytest.mark.parametrize(
    ("text", "architecture"),
    [
        pytest.param("qwen3", "Qwen3ForCausalLM", id="members that disagree"),
        pytest.param("gemma", "GemmaForCausalLM", id="no version"),
        pytest.param("glm4v", "Glm4vForConditionalGeneration", id="a family called like a checkpoint"),
        pytest.param("Janus-Pro-1B", "MultiModalityCausalLM", id="namesakes that disagree"),
        pytest.param("deepseek-r1:7b", "Qwen2ForCausalLM", id="only the size tells"),
        pytest.param("Qwen3-72B", "Qwen3ForCausalLM", id="an unknown dense size"),
        pytest.param("Qwen3-42B-A4B", "Qwen3MoeForCausalLM", id="an unknown sparse size"),
        pytest.param("someone/Llama-3.1-8B-Recipes", "LlamaForCausalLM", id="an unknown word"),
        pytest.param("someone/Chef-Mixtral-8x7B", "MixtralForCausalLM", id="the base named later"),
        pytest.param("dolphin-gemma-2-9b", "Gemma2ForCausalLM", id="another series' new base"),
        pytest.param("hf.co/someone/qwen2.5-recipes", "Qwen2ForCausalLM", id="a Hub address"),
        pytest.param("Helsinki-NLP/opus-mt-fr-en", "MarianMTModel", id="the makers' next of a kind"),
    ],
)
def test_any_other_reading_says_that_it_is_a_guess(text, architecture):
    assert reading(text) == (architecture, True)


def test_a_series_is_given_by_its_name_rather_than_by_one_member():
    assert read_model_name("qwen 2.5").matched == "Qwen2.5"


def test_a_converted_copy_speaks_only_for_itself():
    assert reading("unsloth/phi-4") == ("LlamaForCausalLM", False)
    assert reading("someone/phi-4") == ("Phi3ForCausalLM", False)


@pytest.mark.parametrize(
    "text",
    [
        *("LlamaMLP.forward", "LlamaAttention", "Qwen3MLP", "LlamaForCausalLM", "Qwen2VLModel"),
        *("transformers.models.llama", "models/llama/modeling_llama.py", "baichuan7b_attn_forward"),
        *("liger", "unsloth", "verl", "linkedin/Liger-Kernel", "hiyouga/LLaMA-Factory", "llama.cpp"),
        *("attention", "forward", "loss", "base", "moe", "rope", "flash", "yarn", "ring", "table", "7b"),
        *("liger llama", "llama attention", "qwen3 rmsnorm", "qwen3-rmsnorm", "llama 3 8b attention"),
        *("llama gptq", "unsloth llama", "llama sft", "qwen rope", "liger meta-llama/Llama-3.1-8B"),
        *("https://github.com/QwenLM/Qwen3", "https://huggingface.co/datasets/someone/llama3"),
        *("", " ", "/", "-", "4.57.6", "https://huggingface.co/", "models--", "\x00", "模型", "İ" * 50),
        "llama3/" * MAX_TEXT,
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_other_text_is_no_model_name(text):
    assert read_model_name(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *("qwen9", "llama-7.5", "Qwen/Qwen9-VL-7B", "deepseek-r9", "gpt-4"),
        *("Qwen/Qwen-Image-20B", "Mistral-9x7B", "someone/llava-gemma-2b"),
    ],
)
def test_an_unknown_version_line_or_mixture_is_not_taken_for_a_known_one(text):
    assert read_model_name(text) is None


def test_every_id_in_the_table_leads_to_its_own_architecture():
    for group in TABLE["checkpoints"]:
        for hub_id in group["ids"]:
            assert read_model_name(hub_id) == ModelName(group["architecture"], hub_id, False, group["origin"])


def test_every_architecture_in_the_table_has_the_family_that_the_catalog_gives_it(index):
    known = {(name, found.family) for name, found in index.model_classes().items()}
    known |= {(name, each["name"]) for each in shipped_families() for name in each.get("architectures", ())}
    used = {(group["architecture"], group["family"]) for group in TABLE["checkpoints"]}
    used |= {(name, family) for family, name in TABLE["families"].items()}
    assert used - known == set()
