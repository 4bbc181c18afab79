import pytest


@pytest.mark.parametrize(
    ("code", "family"),
    [
        ("def fix(net):\n    if net.config.model_type == 'llama':\n        net.forward = fast", "llama"),
        ("def speed_up_llama(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", "llama"),
        ("def fix_llama(net):\n    from transformers.models.llama import x\n    net.forward = fast", "llama"),
        ("def load(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", None),
        ("def fix_llamafile(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", None),
        ("def fix_opt(net):\n    net.forward = fast", None),
        ("def fix_qwen(net):\n    net.forward = fast", None),
        ("def fix_qwen9(net):\n    net.forward = fast", None),
        ("def fix_qwen2(net):\n    net.forward = fast", "qwen2"),
        ("def fix(net):\n    if net.config.model_type != 'llama':\n        net.forward = fast", None),
        ("def fix_llama(net):\n    ml.LlamaMLP = Fast\n    type(net).forward = fast", "llama"),
    ],
)
def test_a_patch_on_one_object_has_a_family_only_where_the_code_tells(scan, code, family):
    last = scan(code).patches[-1]
    assert (last.target, last.family) == (None, family)


def test_the_longest_family_in_a_name_counts(scan):
    code = """
    def fix_qwen3_moe(net):
        import transformers.models.qwen3, transformers.models.qwen3_moe
        net.forward = fast
    """
    assert scan(code).patches[-1].family == "qwen3_moe"


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("model.model.forward = fast", "L.LlamaModel.forward"),
        ("model.model.layers[0].self_attn.forward = fast", "L.LlamaAttention.forward"),
        ("for i, layer in enumerate(model.model.layers): layer.mlp.forward = fast", "L.LlamaMLP.forward"),
        ("type(model.model.norm).forward = fast", "L.LlamaRMSNorm.forward"),
        ("model.forward = fast", "?model.forward"),
        ("model.model.gadget.forward = fast", "?model.model.gadget.forward"),
        ("model.lm_head.forward = fast", "?model.lm_head.forward"),
        ("other.model.norm.forward = fast", "?other.model.norm.forward"),
    ],
)
def test_the_route_from_a_known_model_gives_the_target(links, write, expected):
    code = f"def fix(model, other):\n    if model.config.model_type == 'llama':\n        {write}"
    assert links(code) == [f"4 {expected} llama"]


def test_one_statement_gives_a_patch_for_each_class_and_one_for_the_other_families(links):
    code = """
        def fix(model):
            if model.config.model_type in ("llama", "mistral", "chatglm", "internlm2"):
                model.model.norm.forward = fast
    """
    assert links(code) == [
        "4 ?model.model.norm.forward chatglm,internlm2",
        "4 L.LlamaRMSNorm.forward llama",
        "4 M.mistral.modeling_mistral.MistralRMSNorm.forward mistral",
    ]


@pytest.mark.parametrize(
    ("write", "families"),
    [
        ("auto.CONFIG_MAPPING_NAMES['qwen3-moe'] = 'Mine'", ("qwen3_moe",)),
        ("auto.MODEL_MAPPING[transformers.LlamaConfig] = Mine", ("llama",)),
        ("auto.CONFIG_MAPPING_NAMES['acme_net'] = 'Mine'", ()),
        ("auto.CONFIG_MAPPING_NAMES['chatglm'] = 'Mine'", ()),
        ("transformers.modeling_rope_utils.ROPE_INIT_FUNCTIONS['llama3'] = fast", ()),
    ],
)
def test_an_entry_of_a_mapping_counts_only_if_it_overrides_a_family(scan, write, families):
    [patch] = scan(f"from transformers.models import auto\n{write}").patches
    assert patch.families == families


@pytest.mark.parametrize(
    ("owner", "family"),
    [
        ("vllm.model_executor.models.minimax_m2.MiniMaxM2Attention", "minimax_m2"),
        ("vllm.model_executor.models.commandr.CohereAttention", "cohere"),
        ("vllm.model_executor.models.internvl.InternVLChatModel", "internvl_chat"),
        ("sglang.srt.models.qwen3_moe.Qwen3MoeAttention", "qwen3_moe"),
        ("vllm.model_executor.models.utils.AutoWeightsLoader", None),
    ],
)
def test_a_serving_engines_model_has_its_family(scan, owner, family):
    [patch] = scan(f"import vllm, sglang\n{owner}.forward = fast").patches
    assert (patch.target, patch.family) == (f"{owner}.forward", family)


def test_shared_code_has_a_family_only_if_every_way_to_it_is_for_that_family(links):
    code = """
        def only(): transformers.Trainer.log = fast
        def also(): transformers.Trainer.train = fast
        def load(config):
            also()
            if config.model_type == "gemma3":
                only()
                also()
    """
    assert links(code) == [
        "2 transformers.trainer.Trainer.log gemma3",
        "3 transformers.trainer.Trainer.train",
    ]


def test_a_part_that_another_model_uses_is_patched_for_both(links):
    code = "def fix(config):\n    if config.model_type == 'llava':\n        LlamaMLP.forward = fast"
    assert links(code) == ["4 L.LlamaMLP.forward llama,llava"]


def test_code_from_the_hub_is_not_taken_for_transformers_own(links):
    code = """
        from transformers.dynamic_module_utils import get_class_from_dynamic_module
        def fix(config, folder):
            if config.model_type == "deepseek_v3":
                DeepseekV3MLP = get_class_from_dynamic_module("modeling_deepseek.DeepseekV3MLP", folder)
                DeepseekV3MLP.forward = fast
    """
    assert links(code) == ["6 ?DeepseekV3MLP.forward deepseek_v3"]
