import pytest

LAZY = """
    import sys
    from .loader import _LazyModule
    sys.modules[__name__] = _LazyModule(__name__, __file__, define_import_structure(__file__))
"""
LOADER = """
    class _LazyModule:
        def __getattr__(self, name):
            if name.endswith("TokenizerFast") or name.endswith("Tokenizer"):
                return fall_back(name)
"""


@pytest.mark.parametrize(
    ("source", "exists"),
    [
        ("x = 1", True),
        ("a, (x, *b) = values", True),
        ("x: int = 1", True),
        ("x: int", False),
        ("import os as x", True),
        ("import x.y", True),
        ("from os import path as x", True),
        ("if ready():\n    x = 1", True),
        ("try:\n    from fast import x\nexcept ImportError:\n    pass", True),
        ("try:\n    pass\nexcept ImportError:\n    x = None", True),
        ("for x in range(3):\n    pass", True),
        ("with open(f) as x:\n    pass", True),
        ("if TYPE_CHECKING:\n    from os import x", False),
        ("if typing.TYPE_CHECKING:\n    pass\nelse:\n    x = 1", True),
        ("if __name__ == '__main__':\n    x = 1", False),
        ("x = 1\ndel x", False),
        ("def f():\n    x = 1", False),
        ("'''\nx = 1\n'''", False),
        ("globals().update(table)", None),
        ("from elsewhere import *", None),
        ("def __getattr__(name):\n    return find(name)", None),
        ("def __getattr__(name):\n    if name == 'x':\n        return 1\n    raise AttributeError", True),
        ("def __getattr__(name):\n    if name == 'y':\n        return 1\n    raise AttributeError", False),
        ("__getattr__ = deprecate_attr(__name__, rename={'x': (New, '6.0')})", True),
        ("__getattr__ = deprecate_attr(__name__, remove={'y': (Old, '6.0')})", False),
        ("__getattr__ = deprecate_attr(__name__, remove=TABLE)", None),
        ("def broken(:", None),
    ],
)
def test_a_module_has_the_names_that_importing_it_would_leave(package, source, exists):
    assert package(source)("x").exists is exists


@pytest.mark.parametrize(
    "source",
    [b"\xef\xbb\xbfdef f(a):\r\n    pass\r\n", b"# coding: latin-1\ndef f(a):\n    return '\xe9'\n"],
)
def test_source_is_decoded_as_python_would(package, source):
    assert str(package(files={"m.py": source})("m.f").signature) == "a"


def test_definitions_inside_strings_and_bodies_are_no_members(package):
    source = '''
        TEXT = """
        def quoted(a):
            pass
        """
        def outer(
            a,  # it's the first
            b="):",
        ):
            def inner():
                pass
            return [
        1]
        def after(): pass
    '''
    find = package(files={"m.py": source})
    assert [find(f"m.{name}").exists for name in ("quoted", "inner", "after")] == [False, False, True]
    assert str(find("m.outer").signature) == "a, b="


def test_an_import_leads_to_the_definition(package):
    files = {"a/__init__.py": "from .b import run as go", "a/b.py": "def run(x, /, y=1, *, z, **more): ..."}
    found = package("from .a import go", files)("go")
    assert (found.canonical, str(found.signature)) == ("lib.a.b.run", "x, /, y=, *, z, **more")


def test_a_member_of_another_library_is_unknown_but_has_a_path(package):
    find = package("from torch import nn")
    assert (find("nn").exists, find("nn").kind) == (True, None)
    assert (find("nn.LayerNorm").exists, find("nn.LayerNorm").canonical) == (None, "torch.nn.LayerNorm")


def test_a_star_import_honours_all_and_underscores(package):
    files = {"a.py": "__all__ = ['one']\none = two = 1", "b.py": "three = _four = 1"}
    find = package("from .a import *\nfrom .b import *", files)
    assert [find(name).exists for name in ("one", "two", "three", "_four")] == [True, False, True, False]


def test_imports_in_a_circle_end(package):
    find = package("from . import a", {"a.py": "from .b import *\nx = 1", "b.py": "from .a import *"})
    assert (find("a").kind, find("b.x").exists, find("b.y").exists) == ("module", True, False)


def test_a_function_does_not_hide_the_module_of_its_name(package):
    find = package("from .convert import convert", {"convert.py": "TABLE = {}\ndef convert(): ..."})
    assert (find("convert").kind, find("convert.TABLE").exists) == ("function", True)


def test_a_lazy_package_serves_its_import_structure_and_nothing_else(package):
    source = """
        import sys
        _import_structure = {"a": ["One", "Gone"]}
        try:
            check()
        except Missing:
            _import_structure["utils.dummy_objects"] = ["Two"]
        else:
            _import_structure["a"].append("Two")
        sys.modules[__name__] = _LazyModule(__name__, __file__, _import_structure)
    """
    find = package(source, {"a.py": "class One: ...\nclass Two: ...\nclass Three: ..."})
    assert (find("One").canonical, find("Two").canonical) == ("lib.a.One", "lib.a.Two")
    assert [find(name).exists for name in ("Gone", "Three", "sys", "a")] == [False, False, False, True]


def test_a_lazy_package_serves_all_of_its_modules_but_not_the_generators(package):
    exporting = "class One: ...\nclass Two: ...\n__all__ = ['One']"
    find = package(LAZY, {"loader.py": LOADER, "x/modular_x.py": exporting, "x/real.py": exporting})
    assert (find("One").canonical, find("Two").exists) == ("lib.x.real.One", False)


def test_former_tokenizer_names_lead_to_their_stand_ins(package):
    files = {
        "loader.py": LOADER,
        "words.py": "class OakTokenizer: ...\n__all__ = ['OakTokenizer']",
        "convert_slow_tokenizer.py": "SLOW_TO_FAST_CONVERTERS = {'ElmTokenizer': OakConverter}",
    }
    find = package(LAZY, files)
    names = ("OakTokenizerFast", "ElmTokenizer", "ElmTokenizerFast")
    assert {find(name).canonical for name in names} == {"lib.words.OakTokenizer"}
    assert find("AshTokenizer").exists is False


def test_an_alias_in_sys_modules_is_the_real_module(package):
    source = "import sys\nfrom . import new\nsys.modules[__name__ + '.old'] = new"
    find = package(source, {"new.py": "x = 1"})
    assert (find("old").canonical, find("old.x").canonical) == ("lib.new", "lib.new.x")


def test_fast_image_processor_modules_are_aliases_where_the_package_says_so(package):
    source = """
        _LEGACY_MODULE_ALIASES = {"old": "new"}
        PATTERN = re.compile(r"image_processing_(.+)_fast")
    """
    find = package(source, {"models/oak/image_processing_oak.py": "class OakImageProcessor: ..."})
    found = find("models.oak.image_processing_oak_fast.OakImageProcessorFast")
    assert found.canonical == "lib.models.oak.image_processing_oak.OakImageProcessor"
    assert find("models.oak.image_processing_oak.OakImageProcessorFast").exists is False


def test_a_compiled_module_exists_and_its_names_are_unknown(package):
    find = package(files={"fast.cpython-311-x86_64-linux-gnu.so": b"\0"})
    assert (find("fast").exists, find("fast.run").exists) == (True, None)


def test_functions_from_described_and_standard_libraries_have_parameters(package):
    find = package("""
        from copy import deepcopy
        from functools import partial
        from safetensors.torch import save_file as save
        from scipy.optimize import linear_sum_assignment as match
    """)
    assert str(find("save").signature) == "tensors, filename, metadata="
    assert str(find("deepcopy").signature).startswith("x, memo=")
    assert [(find(name).exists, find(name).signature) for name in ("partial", "match")] == [(True, None)] * 2
