import pytest

MODULE = "class Fast(torch.nn.Module)"


@pytest.mark.parametrize(
    "code",
    [
        f"@Registry.register('LlamaMLP')\n{MODULE}: pass",
        f"@register({{LlamaMLP: 'mlp'}})\n{MODULE}: pass",
        f"{MODULE}: pass\nregister(LlamaMLP)(Fast)",
        f"{MODULE}:\n    original_class = LlamaMLP",
        f"{MODULE}:\n    def original_module_class(cls):\n        return 'LlamaMLP'",
        f"{MODULE}: pass\nSWAPS = {{'LlamaMLP': Fast}}",
    ],
)
def test_a_class_that_names_its_original_replaces_it(scan, code):
    [patch] = scan(code).patches
    assert patch.target.endswith("modeling_llama.LlamaMLP")
    assert (patch.families, patch.scope, patch.replacement) == (("llama",), "instance", "Fast")


def test_each_name_of_a_registration_gives_a_patch_at_its_line(links):
    code = """
        @Registry.register(
            "LlamaRMSNorm",
            alias=["InternLM2RMSNorm"],
        )
        class Fast(torch.nn.Module): pass
    """
    assert links(code) == ["3 L.LlamaRMSNorm llama", "4 ?InternLM2RMSNorm internlm2"]


@pytest.mark.parametrize(
    "code",
    [
        f"@Registry.register('LlamaForCausalLM')\n{MODULE}: pass",
        "@Registry.register('LlamaMLP')\nclass Describer: pass",
        f"@document('LlamaMLP')\n{MODULE}: pass",
        f"{MODULE}:\n    _no_split_modules = ['LlamaDecoderLayer']",
        f"{MODULE}: pass\nMODELS = {{'LlamaForCausalLM': Fast}}",
        "class GemmaMLP(torch.nn.Module): pass\nCLASSES = {'GemmaMLP': GemmaMLP}",
    ],
)
def test_registering_or_describing_a_model_is_no_patch(links, code):
    assert links(code) == []
