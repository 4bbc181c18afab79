import pytest
from django.utils.html import strip_tags

from catalog.templatetags.links import architecture_link, by_project, code_name, short_name


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("transformers.models.llama.modeling_llama.LlamaMLP", "modeling_llama.LlamaMLP"),
        ("transformers.models.llama.modeling_llama.LlamaMLP.forward", "LlamaMLP.forward"),
        ("transformers.AutoModel", "transformers.AutoModel"),
        ("peft.tuners.lora.layer.Linear.forward", "peft.tuners.lora.layer.Linear.forward"),
    ],
)
def test_only_a_long_name_in_transformers_is_shortened(name, short):
    assert short_name(name) == short


@pytest.mark.parametrize(
    ("markup", "pieces"),
    [
        (code_name("utils._attend"), ["utils.", "_attend"]),
        (code_name("a.Model.forward"), ["a.", "Model.", "forward"]),
        (architecture_link("Qwen2VLForConditionalGeneration"), ["Qwen2VL", "ForConditionalGeneration"]),
        (architecture_link("LlamaForCausalLM"), ["LlamaForCausalLM"]),
    ],
)
def test_a_name_wraps_between_its_parts(markup, pieces):
    assert strip_tags(markup.replace("<wbr>", " ")).split() == pieces


def test_projects_are_sorted_as_they_are_shown():
    assert by_project(["a/Zoo", "z/axe"]) == ["z/axe", "a/Zoo"]
