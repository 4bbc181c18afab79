import pytest

from tests.scanner.snippets import PRELUDE, texts

OWN = """from functools import partial, wraps
def fast(self, x, scale=1, **kw): pass
class Fast:
    def __init__(self, config): pass
def make():
    def inner(self, y): pass
    return inner
"""


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("fast", ("fast", 3, "self, x, scale=, **kw", "function")),
        ("Fast", ("Fast", 4, "self, config", "class")),
        ("classmethod(fast)", ("fast", 3, "self, x, scale=, **kw", "classmethod")),
        ("staticmethod(fast)", ("fast", 3, "self, x, scale=, **kw", "static")),
        ("partial(fast, 1, x=2)", ("fast", 3, "x=, scale=, **kw", "static")),
        ("wraps(LlamaMLP.forward)(fast)", ("fast", 3, "self, x, scale=, **kw", "function")),
        ("make()", ("make(...)", 7, "self, y", "function")),
        ("lambda self: 'secret'", ("lambda", 9, "self", "function")),
        ("property(fast)", ("fast", 3, None, None)),
        ("unknown(fast, 'secret')", ("unknown(...)", 3, None, None)),
        ("'secret'", (None, None, None, None)),
    ],
)
def test_a_replacement_has_a_name_a_place_and_parameters(scan, value, expected):
    result = scan(f"{OWN}LlamaMLP.forward = {value}")
    (patch,) = result.patches
    assert (
        patch.replacement,
        patch.replacement_line,
        patch.replacement_params,
        patch.replacement_binding,
    ) == expected
    assert "secret" not in str(result.to_json())


def test_an_imported_replacement_is_traced_to_its_definition(scan_files):
    files = {
        "acme/kernels.py": "\n\ndef fused(self, x): pass",
        "acme/fix.py": PRELUDE + "from acme.kernels import fused as quick\nLlamaMLP.forward = quick",
    }
    (patch,) = scan_files(files).patches
    assert (patch.replacement, patch.replacement_name, patch.replacement_path) == (
        "quick",
        "fused",
        "acme/kernels.py",
    )


def test_a_definition_per_release_gives_a_patch_per_release(scan):
    code = """
        if transformers.__version__ >= "5":
            def fast(self, x): pass
        else:
            def fast(self, x, cache): pass
        LlamaMLP.forward = fast
    """
    found = [(patch.replacement_params, texts(patch)) for patch in scan(code).patches]
    assert found == [
        ("self, x", ['transformers >= "5" as text']),
        ("self, x, cache", ['transformers < "5" as text']),
    ]


def test_a_static_method_read_through_its_class_is_a_plain_function(scan):
    code = "class Kit:\n    @staticmethod\n    def fast(self, x): pass\nLlamaMLP.forward = Kit.fast"
    (patch,) = scan(code).patches
    assert (patch.replacement_params, patch.replacement_binding) == ("self, x", "function")


def test_a_method_that_the_project_calls_itself_is_marked(scan):
    code = "def fast(self): return self.spin()\nLlamaMLP.spin = fast\nLlamaMLP.turn = fast"
    assert [patch.used_here for patch in scan(code).patches] == [True, False]


def test_a_method_that_a_helper_applies_is_named_with_its_class(scan):
    code = """
    class Fast:
        def forward(self): ...
    def graft(owner, name, new):
        setattr(owner, name, new)
    def fix(model):
        graft(model, "forward", Fast.forward)
    """
    assert [(each.replacement, each.component) for each in scan(code).patches] == [("Fast.forward", "model")]


def test_a_function_that_is_tied_to_one_object_says_so(scan):
    code = """
        from types import MethodType
        def fast(module, x): pass
        def fix(part: LlamaMLP):
            part.forward = MethodType(fast, part)
    """
    [patch] = scan(code).patches
    assert (patch.replacement_params, patch.replacement_binding) == ("module, x", "bound")


def test_a_class_that_is_swapped_in_on_one_object_has_no_parameters_to_compare(scan):
    code = """
        class Fast(torch.nn.Module):
            def __init__(self, old, bits): pass
        def fix(net: LlamaModel):
            net.norm = Fast(net.norm, 4)
    """
    [patch] = scan(code).patches
    assert (patch.replacement, patch.replacement_params) == ("Fast(...)", None)
