import pytest

FAST = "class Fast(torch.nn.Module): pass\nclass Plain: pass\n"


def for_llama(write):
    return f"{FAST}def fix(model, name):\n    if model.config.model_type == 'llama':\n        {write}"


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        ("model.model.norm = Fast()", "L.LlamaRMSNorm"),
        ("model.model.layers[0].mlp = Fast().to(name)", "L.LlamaMLP"),
        ("model.lm_head = Fast.from_native(name)", "?model.lm_head"),
        ("setattr(model, name, Fast())", "?setattr(model, name)"),
        ("model.set_submodule(name, Fast())", "?model.set_submodule(name)"),
    ],
)
def test_a_swap_for_one_family_is_a_patch(links, write, expected):
    assert links(for_llama(write)) == [f"6 {expected} llama"]


@pytest.mark.parametrize("write", ["model.helper = Plain()", "model.size = 3", "setattr(model, name, None)"])
def test_what_is_no_module_is_no_swap(links, write):
    assert links(for_llama(write)) == []


def test_a_swap_in_any_model_is_left_out(links):
    assert links(FAST + "def quantize(model):\n    model.lm_head = Fast()") == []


def test_a_walk_over_the_children_replaces_the_class_that_it_tests_for(links):
    code = """
def fix(model):
    for name, child in model.named_children():
        if isinstance(child, (LlamaMLP, torch.nn.Linear)):
            setattr(model, name, Fast(child))
"""
    assert links(FAST + code) == ["8 L.LlamaMLP llama"]


def test_a_model_of_the_project_that_builds_itself_patches_nothing(links):
    code = "class Mine(LlamaModel):\n    def __init__(self):\n        self.layers[0].mlp = Fast()"
    assert links(FAST + code) == []
