import pytest

from tests.scanner.snippets import texts


def under(test):
    return f"import re\ndef fix(net, config, kind):\n    if {test}:\n        net.forward = fast"


@pytest.mark.parametrize(
    ("test", "families"),
    [
        ("net.config.model_type == 'chatglm'", "chatglm"),
        ("net.config.model_type == 'gemma3_text'", "gemma3"),
        ("net.config.model_type in ('qwen3-moe', 'internlm2')", "internlm2 qwen3_moe"),
        ("getattr(config, 'model_type', None) == 'qwen3'", "qwen3"),
        ("config.model_type == 'phi3' and kind or config.model_type == 'phi'", "phi3 phi"),
        ("config.architectures[0] in ['ChatGLMModel', 'LlamaForCausalLM']", "chatglm llama"),
        ("'Qwen2ForCausalLM' in config.architectures", "qwen2"),
        ("'mistral' in config.model_type.lower()", "mistral"),
        ("config.model_type.startswith(('gemma3', 'olmo2'))", "gemma3 olmo2"),
        ("re.search('mixtral', config.architectures[0])", "mixtral"),
        ("isinstance(config, transformers.GemmaConfig)", "gemma"),
        ("type(config).__name__ == 'BloomConfig'", "bloom"),
        ("config.model_type == 'llama' or kind", ""),
        ("config.model_type not in ('llama', 'qwen2')", ""),
        ("'qwen' in config.model_type", ""),
        ("config.rope_type == 'llama3'", ""),
        ("kind.type == 'clip'", ""),
        ("config.model_type == 'reward_model'", ""),
        ("kind.model_type == 'zorb'", ""),
        ("isinstance(config, transformers.PretrainedConfig)", ""),
        ("type(config).__name__ == 'TransformerBlock'", ""),
    ],
)
def test_a_test_ties_a_write_to_the_models_that_pass_it(scan, test, families):
    [patch] = scan(under(test)).patches
    assert patch.families == tuple(families.split())


@pytest.mark.parametrize(
    "check",
    [
        "if config.model_type != 'llama': return",
        "if config.model_type != 'llama': raise ValueError",
        "assert config.model_type == 'llama'",
    ],
)
def test_a_check_before_the_write_ties_it_too(links, check):
    assert links(f"def fix(net, config):\n    {check}\n    net.forward = fast") == ["4 ?net.forward llama"]


def test_an_inner_branch_takes_its_models_from_the_other(links):
    code = """
        def fix(net, model_type):
            if model_type in ("phi3", "phi3_v"):
                if model_type == "phi3":
                    net.forward = fast
                else:
                    net.generate = fast
    """
    assert links(code) == ["5 ?net.forward phi3", "7 ?net.generate phi3_v"]


def test_two_spellings_of_one_family_do_not_rule_each_other_out(links):
    code = """
        def fix(net, model_type):
            if model_type == "gemma3":
                net.forward = fast
            elif model_type == "gemma3_text":
                net.generate = fast
    """
    assert links(code) == ["4 ?net.forward gemma3", "6 ?net.generate gemma3"]


def test_a_long_list_of_supported_models_ties_nothing(scan, index):
    supported = sorted(index.families())[:40]
    [patch] = scan(under(f"config.model_type in {supported}")).patches
    assert patch.families == ()


def test_a_model_type_that_no_fixture_knows_is_a_new_family(scan):
    result = scan(under("net.config.model_type in ('Zorb-2', 'llama')"))
    assert (result.patches[0].families, result.new_families) == (("llama", "zorb_2"), ("zorb_2",))
    assert result.to_json()["new_families"] == ["zorb_2"]


def test_a_test_of_part_of_a_name_is_not_reported_as_the_models_type(scan):
    [patch] = scan(under("'mistral' in config.model_type")).patches
    assert texts(patch) == ["another test"]
