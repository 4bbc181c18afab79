import pytest

REBIND = """
def rebind(net, kind, new):
    for part in net.modules():
        if part.__class__ == kind:
            part.forward = new.__get__(part)
def fast(self): pass
"""


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("isinstance(part, LlamaMLP)", ["L.LlamaMLP.forward llama"]),
        ("type(part) is LlamaMLP", ["L.LlamaMLP.forward llama"]),
        ("type(part).__name__ == 'LlamaMLP'", ["L.LlamaMLP.forward llama"]),
        ("part.__class__.__name__ == 'InternLM2MLP'", ["?part.forward internlm2"]),
        (
            "isinstance(part, (LlamaMLP, LlamaModel))",
            ["L.LlamaMLP.forward llama", "L.LlamaModel.forward llama"],
        ),
        ("isinstance(other, LlamaMLP)", ["?part.forward llama"]),
        ("not isinstance(part, LlamaMLP)", ["?part.forward"]),
        ("isinstance(part, torch.nn.Module)", ["?part.forward"]),
        ("type(part).__name__ == 'Gadget'", ["?part.forward"]),
    ],
)
def test_a_test_of_the_owners_class_gives_the_target(links, test, expected):
    found = links(f"def fix(part, other):\n    if {test}:\n        part.forward = fast")
    assert found == [f"4 {each}" for each in expected]


def test_tests_of_two_classes_of_one_family_do_not_rule_each_other_out(links):
    code = """
        def fix(part):
            if isinstance(part, LlamaMLP):
                part.forward = fast
            elif isinstance(part, LlamaModel):
                part.forward = quick
    """
    assert links(code) == ["4 L.LlamaMLP.forward llama", "6 L.LlamaModel.forward llama"]


@pytest.mark.parametrize(
    "start",
    [
        "def fix(net: LlamaModel):\n    pass",
        "def fix(net: 'LlamaModel'):\n    pass",
        "def fix():\n    net = LlamaModel.from_pretrained('x')",
    ],
)
def test_an_annotation_or_a_constructor_gives_the_class(links, start):
    assert links(f"{start}\n    net.layers[0].mlp.forward = fast") == ["4 L.LlamaMLP.forward llama"]


def test_a_helper_gives_a_patch_at_each_call_that_names_a_class(links):
    code = """
def convert(net):
    module = importlib.import_module(net.__class__.__module__)
    rebind(net, torch.nn.LayerNorm, fast)
    if net.config.model_type == "llama":
        rebind(net, module.LlamaMLP, fast)
    elif net.config.model_type == "chatglm":
        rebind(net, module.SelfAttention, fast)
    elif net.config.model_type == "deci":
        rebind(net, module.LlamaMLP, fast)
"""
    assert links(REBIND + code) == [
        "10 torch.nn.LayerNorm.forward",
        "12 L.LlamaMLP.forward llama",
        "14 ?module.SelfAttention.forward chatglm",
        "16 ?module.LlamaMLP.forward deci",
    ]


def test_a_table_of_class_names_gives_a_patch_at_each_row_with_its_own_replacement(scan):
    code = """
        def one(self): pass
        def other(self): pass
        FORWARDS = {
            "LlamaMLP": one,
            "InternLM2MLP": other,
        }
        def fix(part):
            name = type(part).__name__
            if name in FORWARDS:
                part.forward = FORWARDS[name].__get__(part)
    """
    found = [(patch.line, patch.family, patch.replacement) for patch in scan(code).patches]
    assert found == [(5, "llama", "one"), (6, "internlm2", "other")]


def test_swapping_a_tested_objects_class_replaces_that_class(found):
    code = """
        class Fast(LlamaMLP): pass
        def fix(part):
            if isinstance(part, LlamaMLP):
                part.__class__ = Fast
    """
    assert found(code) == ["5 L.LlamaMLP instance"]


def test_one_caller_that_knows_the_class_does_not_hide_what_a_helper_does_for_others(links):
    code = """
        def speed_up(part):
            part.forward = fast
        def fix(net, other):
            speed_up(other)
            if isinstance(net, LlamaMLP):
                speed_up(net)
    """
    assert links(code)[0] == "3 ?part.forward"
