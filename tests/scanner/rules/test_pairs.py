import pytest

from tests.scanner.snippets import LLAMA

OWN = "from other import Rule\ndef fast(x): pass\nclass Fast: pass\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"Rule(swap=('{LLAMA}.rotate_half', fast, None))", "L.rotate_half"),
        (f"SWAPS = {{'{LLAMA}.LlamaMLP': Fast}}", "L.LlamaMLP"),
        (f"SWAPS = [('{LLAMA}.LlamaMLP', 'acme.fix.Fast')]", "L.LlamaMLP"),
        (f"SWAPS = [('{LLAMA}', 'rotate_half', fast)]", "L.rotate_half"),
        ("Rule(owner=LlamaMLP, name='forward', new=fast)", "L.LlamaMLP.forward"),
        ("SWAPS = {LlamaMLP: Fast}", "L.LlamaMLP instance"),
    ],
)
def test_an_upstream_name_beside_a_replacement_is_taken(found, code, expected):
    assert found(OWN + code) == [f"5 {expected}"]


@pytest.mark.parametrize(
    "code",
    [
        "HANDLERS = {torch.nn.ReLU: fast}",
        "HANDLERS = {LlamaMLP: fast}",
        f"HANDLERS = {{'{LLAMA}.LlamaMLP': fast}}",
        f"NAMES = {{'{LLAMA}.LlamaMLP': 'mlp'}}",
        "KINDS = (LlamaMLP, Fast)",
        "isinstance(thing, (LlamaMLP, Fast))",
        "register_hook(LlamaMLP, 'forward', fast)",
        "ROWS = [(transformers.LlamaConfig, 'llama', Fast)]",
        "ROWS = [(torch.float16, 'half', fast)]",
    ],
)
def test_look_up_tables_are_left_out(found, code):
    assert found(OWN + code) == []


def test_a_row_that_the_project_applies_itself_counts_once(found):
    code = """
        def fast(x): pass
        for owner, name, new in [(ml, "rotate_half", fast)]:
            setattr(owner, name, new)
    """
    assert found(code) == ["3 L.rotate_half"]


def test_a_class_that_keys_a_swap_is_named_where_it_is_defined(found):
    code = """
    class Fast: ...
    SWAPS = {transformers.LlamaModel: Fast}
    """
    assert found(code) == ["3 L.LlamaModel instance"]


def test_a_row_may_name_a_module_whose_import_can_fail(found):
    code = """
        try:
            from transformers.models.llama import modeling_llama as optional
        except ImportError:
            optional = None
        def spin(x): ...
        ROWS = [(optional, "rotate_half", spin), (optional, spin)]
    """
    assert found(code) == ["7 L.rotate_half"]
