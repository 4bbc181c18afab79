"""Names that come from listing a class or module, from a dotted path, or from a table's keys."""

import pytest

from tests.scanner.snippets import brief

MIXIN = """\
import inspect
class Fast:
    size = 3
    def __repr__(self): ...
    def forward(self, x): ...
"""
PATCHERS = """\
from functools import partial
def fast(self): ...
def put(new, owner): owner.forward = new
def put_spin(module): module.rotate_half = fast
"""


@pytest.mark.parametrize(
    "loop",
    [
        "for name, new in vars(Fast).items():",
        "for name, new in Fast.__dict__.items():",
        "for name, new in inspect.getmembers(Fast, inspect.isfunction):",
        "for name in dir(Fast):\n    new = getattr(Fast, name)",
    ],
)
def test_each_method_copied_from_a_class_is_a_patch_at_its_definition(found, loop):
    copy = "\n    if not name.startswith('__'): setattr(LlamaMLP, name, new)"
    assert found(MIXIN + loop + copy) == ["6 L.LlamaMLP.forward"]


def test_methods_copied_to_an_own_class_are_no_patches(found):
    code = "class Mine: ...\nfor name, new in vars(Fast).items(): setattr(Mine, name, new)"
    assert found(MIXIN + code) == []


def test_a_module_s_definitions_are_copied_but_not_its_imports(scan_files):
    fix = """
        from transformers.models.llama import modeling_llama
        from acme import fast
        for name in dir(fast):
            setattr(modeling_llama, name, getattr(fast, name))
    """
    files = {"acme/__init__.py": "", "acme/fix.py": fix, "acme/fast.py": "import torch\nclass LlamaMLP: ..."}
    (patch,) = scan_files(files).patches
    assert (patch.path, patch.line) == ("acme/fast.py", 2)
    assert patch.target == "transformers.models.llama.modeling_llama.LlamaMLP"


@pytest.mark.parametrize(("step", "expected"), [("getattr", ["3 L.LlamaMLP.spin"]), ("max", [])])
def test_reduce_walks_a_dotted_path(found, step, expected):
    code = f"""
        from functools import reduce
        reduce({step}, "models.llama.modeling_llama.LlamaMLP".split("."), transformers).spin = fast
    """
    assert found(code) == expected


def test_patchers_keyed_by_a_module_and_its_classes_are_given_their_keys(found):
    table = "RULES = {LlamaMLP: partial(put, fast), ml: put_spin}"
    assert found(PATCHERS + table) == ["4 L.LlamaMLP.forward", "5 L.rotate_half"]


def test_functions_keyed_by_classes_alone_may_be_meant_for_objects(found):
    assert found(PATCHERS + "RULES = {LlamaMLP: partial(put, fast)}") == ["4 ?owner.forward instance"]


@pytest.mark.parametrize("name", ["LlamaMLP", "rotate_half"])
def test_an_upstream_class_or_function_tells_its_own_name(found, name):
    code = f"old = ml.{name}\nsetattr(sys.modules[old.__module__], old.__name__, fast)"
    assert found(code) == [f"3 L.{name}"]


def test_a_subclass_may_take_its_base_s_place(found):
    assert found("class Fast(LlamaMLP): ...\nsetattr(ml, Fast.__bases__[0].__name__, Fast)") == [
        "3 L.LlamaMLP"
    ]


def test_a_decorator_that_names_its_target_after_the_function_is_one_patch(found):
    code = """
        def onto(owner):
            def put(new):
                setattr(owner, new.__name__, new)
            return put
        @onto(LlamaMLP)
        def forward(self, x): ...
    """
    assert found(code) == ["7 L.LlamaMLP.forward"]


@pytest.mark.parametrize(
    ("imports", "decorator"),
    [("from acme.tools import onto", "onto"), ("from acme import tools", "tools.onto")],
)
def test_a_bare_decorator_patches_at_each_definition(scan_files, imports, decorator):
    tools = """
        from transformers.models.llama.modeling_llama import LlamaMLP
        def onto(new):
            setattr(LlamaMLP, new.__name__, new)
            return new
    """
    fix = f"{imports}\n@{decorator}\ndef forward(self, x): ...\n@{decorator}\ndef spin(self): ..."
    patches = scan_files({"acme/__init__.py": "", "acme/tools.py": tools, "acme/fix.py": fix}).patches
    assert [(each.path, brief(each)) for each in patches] == [
        ("acme/fix.py", "3 L.LlamaMLP.forward"),
        ("acme/fix.py", "5 L.LlamaMLP.spin"),
    ]


def test_a_bare_decorator_that_fills_an_own_class_is_no_patch(found):
    code = """
        class Mine: ...
        def onto(new):
            setattr(Mine, new.__name__, new)
        @onto
        def forward(self, x): ...
    """
    assert found(code) == []


@pytest.mark.parametrize(
    ("getter", "expected"),
    [
        ('attrgetter("modeling_llama.LlamaMLP")', ["3 L.LlamaMLP.spin"]),
        ('attrgetter("modeling_llama", "LlamaMLP")', []),
        ('methodcaller("modeling_llama.LlamaMLP")', []),
    ],
)
def test_attrgetter_walks_a_dotted_path(found, getter, expected):
    assert found(f"import operator\noperator.{getter}(transformers.models.llama).spin = fast") == expected
