import pytest


@pytest.mark.parametrize(
    ("code", "family"),
    [
        ("def fix(net):\n    if net.config.model_type == 'llama':\n        net.forward = fast", "llama"),
        ("def fix(net):\n    if isinstance(net, LlamaModel):\n        net.forward = fast", "llama"),
        ("def speed_up_llama(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", "llama"),
        ("def fix_llama(net):\n    from transformers.models.llama import x\n    net.forward = fast", "llama"),
        ("def load(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", None),
        ("def fix_llamafile(net):\n    ml.LlamaMLP = Fast\n    net.forward = fast", None),
        ("def fix_llama(net):\n    net.forward = fast", None),
        ("def fix(net):\n    if net.config.model_type != 'llama':\n        net.forward = fast", None),
        ("def fix_llama(net):\n    ml.LlamaMLP = Fast\n    type(net).forward = fast", None),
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
