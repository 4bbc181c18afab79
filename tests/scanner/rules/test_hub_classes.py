import pytest


@pytest.mark.parametrize(
    ("module", "name", "write", "expected"),
    [
        ("llava.model", "LlavaLlamaForCausalLM", "forward = fast", ["llava_llama"]),
        ("transformers_modules.x.modeling_internlm2", "InternLM2Attention", "forward = fast", ["internlm2"]),
        ("llava.model", "LlavaLlamaForCausalLM", "size = 3", []),
        ("mlx_lm.models.qwen2", "Qwen2Attention", "forward = fast", []),
        ("gadgets", "Gadget", "forward = fast", []),
    ],
)
def test_code_put_on_a_hub_models_class_patches_that_family(scan, module, name, write, expected):
    patches = scan(f"from {module} import {name}\ndef fast(self): pass\n{name}.{write}").patches
    assert [(patch.target, patch.family) for patch in patches] == [(None, family) for family in expected]


def test_a_class_of_a_module_that_is_imported_at_run_time_tells_its_family(links):
    code = "def fix(name):\n    importlib.import_module(name).BTLMAttention._attn = fast"
    assert links(code) == ["3 ?importlib.import_module(name).BTLMAttention._attn btlm"]
