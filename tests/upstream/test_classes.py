import pytest

from catalog.upstream.symbols import Form


def test_a_member_comes_from_the_first_class_in_pythons_order(package):
    find = package("""
        class Root:
            def run(self): ...
        class Left(Root): ...
        class Right(Root):
            def run(self, fast): ...
        class Leaf(Left, Right): ...
    """)
    assert find("Leaf.run").canonical == "lib.Right.run"


def test_annotations_and_instance_attributes_are_no_members(package):
    find = package("""
        class A:
            bare: int
            given: int = 1
            __private = 2
            def __init__(self):
                self.weight = 1
        A.later = 3
    """)
    names = ("bare", "weight", "given", "_A__private", "later")
    assert [find(f"A.{name}").exists for name in names] == [False, False, True, True, True]


def test_torch_module_lends_its_members_and_no_others(package):
    find = package("from torch import nn\nclass Block(nn.Module): ...\nclass Norm(nn.LayerNorm): ...")
    assert find("Block.eval").canonical == "torch.nn.Module.eval"
    assert str(find("Block.__getattr__").signature) == "self, name"
    assert (find("Block.training").exists, find("Block.q_proj").exists) == (False, False)
    assert (find("Norm.eval").exists, find("Norm.reset_parameters").exists) == (True, None)


@pytest.mark.parametrize("base", ["other.Base", "make_base()"])
def test_an_unindexed_base_makes_missing_members_unknown(package, base):
    find = package(f"import other\nclass Own:\n    def run(self): ...\nclass A({base}, Own): ...")
    assert find("A.anything").exists is None
    assert (find("A.run").exists, find("A.run").signature) == (True, None)


@pytest.mark.parametrize(
    ("base", "member"),
    [
        ("dict", "items"),
        ("enum.Enum", "__members__"),
        ("typing.NamedTuple", "_asdict"),
        ("object", "__name__"),
    ],
)
def test_standard_bases_are_known(package, base, member):
    find = package(f"import enum, typing\nclass A({base}): ...")
    assert (find(f"A.{member}").exists, find("A.nothing").exists) == (True, False)


def test_a_base_from_the_standard_library_is_not_imported_unless_listed(package, capsys):
    assert package("import this\nclass A(this.Base): ...")("A.x").exists is None
    assert capsys.readouterr().out == ""


def test_a_class_that_inherits_from_itself_ends(package):
    find = package(
        files={"a.py": "from .b import B\nclass A(B): ...", "b.py": "from .a import A\nclass B(A): ..."}
    )
    assert find("a.A.x").exists is None


def test_a_dataclass_takes_its_fields_in_order(package):
    find = package("""
        @dataclass
        class Base:
            first: int
            items: list = field(default_factory=list)
            shared: ClassVar[int] = 0
        @dataclass(kw_only=True)
        class Child(Base):
            second: int = 2
    """)
    assert str(find("Child.__init__").signature) == "self, first, items=, *, second="
    assert (find("Child.second").exists, find("Child.items").exists) == (True, False)


def test_a_base_can_make_dataclasses_of_its_subclasses(package):
    find = package("""
        class Config:
            def __init_subclass__(cls):
                dataclass(cls, kw_only=True)
        class Small(Config):
            size: int = 1
    """)
    assert str(find("Small.__init__").signature) == "self, *, size="


def test_methods_tell_how_they_are_bound(package):
    find = package("""
        def helper(x): ...
        class A:
            def plain(self): ...
            @staticmethod
            def static(x): ...
            @classmethod
            def make(cls): ...
            @functools.cached_property
            def size(self): ...
            borrowed = staticmethod(helper)
    """)
    forms = [find(f"A.{name}").form for name in ("plain", "static", "make", "size", "borrowed")]
    assert forms == [Form.PLAIN, Form.STATIC_METHOD, Form.CLASS_METHOD, Form.PROPERTY, Form.STATIC_METHOD]
    assert find("A.size").signature is None


def test_only_decorators_that_may_change_the_signature_are_told(package):
    find = package("""
        @use_kernelized_func(rotate)
        class A:
            def __init__(self, config): ...
            @auto_docstring
            @torch.no_grad()
            def plain(self): ...
            @deprecate_kwarg("old", new_name="new", expose_in_signature=True)
            def renamed(self, new, **rest): ...
    """)
    assert [find(f"A.{name}").decorators for name in ("__init__", "plain", "renamed")] == [
        ("use_kernelized_func",),
        (),
        ("deprecate_kwarg",),
    ]
    assert str(find("A.renamed").signature) == "self, new, *, old=, **rest"


def test_what_a_class_decorator_may_add_is_unknown(package):
    find = package("@use_experts_implementation\nclass Experts: ...\nclass Plain: ...")
    assert (find("Experts._apply_gate").exists, find("Plain._apply_gate").exists) == (None, False)


def test_a_class_that_is_passed_through_a_function_stays_that_class(package):
    find = package("class Auto:\n    def load(self): ...\nAuto = update(Auto)")
    assert (find("Auto").kind, find("Auto.load").exists) == ("class", True)
