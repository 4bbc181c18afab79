"""Classes, modules and names are followed through the project's own helpers, tables and objects."""

from tests.scanner.snippets import LLAMA, brief


def test_a_patch_stands_at_the_line_that_names_the_attribute(found):
    code = """
        def graft(owner, name, new):
            setattr(owner, name, new)
        def quieten(kind):
            kind.extra_repr = lambda self: ""
        graft(LlamaMLP, "forward", fast)
        quieten(LlamaMLP)
    """
    assert found(code) == ["5 L.LlamaMLP.extra_repr", "6 L.LlamaMLP.forward"]


def test_a_helper_is_known_by_its_body_and_not_by_its_name(found):
    code = """
        def patch_function(owner, name, new):
            print(owner, name, new)
        def fast(self): pass
        patch_function(LlamaMLP, "forward", fast)
    """
    assert found(code) == []


def test_helpers_are_followed_across_files_and_through_each_other(scan_files):
    files = {
        "acme/__init__.py": "",
        "acme/a_use.py": """
            import torch
            from .m import swap as s
            def fast(x): pass
            def run():
                s(torch, "cat", fast)
        """,
        "acme/m.py": "from .z import put\ndef swap(thing, key, new):\n    put(new, where=thing, name=key)",
        "acme/z.py": "def put(value, *, where, name):\n    setattr(where, name, value)",
    }
    (patch,) = scan_files(files).patches
    assert (patch.path, patch.line, patch.target, patch.function) == ("acme/a_use.py", 5, "torch.cat", "run")
    assert (patch.written, patch.replacement, patch.idiom) == ("torch.cat", "fast", "helper")


def test_a_table_gives_one_patch_per_entry(found):
    code = """
        SWAPS = {
            "LlamaRMSNorm": Slim,
            "LlamaMLP.forward": fast,
        }
        def apply():
            for path, new in SWAPS.items():
                *parents, name = path.split(".")
                owner = ml
                for parent in parents:
                    owner = getattr(owner, parent)
                setattr(owner, name, new)
    """
    assert found(code) == ["3 L.LlamaRMSNorm", "4 L.LlamaMLP.forward"]


def test_the_fields_of_a_row_stay_together(scan):
    code = f"""
        QWEN = "transformers.models.qwen2.modeling_qwen2"
        ROWS = {{"a": ("{LLAMA}", "LlamaMLP"), "b": (QWEN, "Qwen2MLP"), "c": (QWEN, "Qwen2MLP")}}
        def apply(key):
            module, name = ROWS[key]
            getattr(importlib.import_module(module), name).forward = fast
    """
    targets = [patch.target.split(".", 3)[3] for patch in scan(code).patches]
    assert targets == ["modeling_llama.LlamaMLP.forward", "modeling_qwen2.Qwen2MLP.forward"]


def test_a_long_table_of_families_is_read_to_its_end(scan, index):
    families = sorted(index.families())[:60]
    code = f"""
        for kind in {families}:
            importlib.import_module(f"transformers.models.{{kind}}.modeling_{{kind}}").spin = fast
    """
    assert [patch.family for patch in scan(code).patches] == families


def test_rows_may_be_objects_that_are_collected_first(found):
    code = """
        from dataclasses import dataclass
        @dataclass
        class Swap:
            owner: object
            name: str
            new: object
        def apply():
            swaps = []
            swaps.append(Swap(LlamaMLP, "forward", fast))
            for swap in swaps:
                setattr(swap.owner, swap.name, swap.new)
    """
    assert found(code) == ["10 L.LlamaMLP.forward"]


def test_a_context_manager_gives_one_temporary_patch(scan):
    code = """
        from contextlib import contextmanager
        @contextmanager
        def swapped(owner, name, new):
            old = getattr(owner, name)
            setattr(owner, name, new)
            try:
                yield
            finally:
                setattr(owner, name, old)
        def load():
            with swapped(LlamaMLP, "forward", fast):
                run()
    """
    (patch,) = scan(code).patches
    assert (brief(patch), patch.temporary, patch.undone) == ("12 L.LlamaMLP.forward", True, True)


def test_a_patcher_class_is_followed_through_self(found):
    code = """
        class Patcher:
            def __init__(self, path, new):
                module, self.name = path.rsplit(".", 1)
                self.owner, self.new = importlib.import_module(module), new
            def __enter__(self):
                self.old = getattr(self.owner, self.name)
                setattr(self.owner, self.name, self.new)
            def __exit__(self, *error):
                setattr(self.owner, self.name, self.old)
        def run():
            with Patcher("transformers.trainer.unwrap_model", fast):
                pass
    """
    assert found(code) == ["12 transformers.trainer.unwrap_model"]


def test_self_carries_an_owner_from_one_method_to_another(found):
    code = """
        class Plugin:
            def apply(self):
                self.kind.forward = fast
            def __init__(self):
                self.kind = LlamaMLP
    """
    assert found(code) == ["4 L.LlamaMLP.forward"]


def test_a_subclass_may_name_what_its_base_patches(found):
    code = """
        class Base:
            kind = None
            def apply(self):
                self.kind.forward = fast
        class ForLlama(Base):
            kind = LlamaMLP
    """
    assert found(code) == ["5 L.LlamaMLP.forward"]


def test_a_decorator_that_patches(found):
    code = """
        def replaces(owner, name):
            def install(function):
                setattr(owner, name, function)
                return function
            return install
        @replaces(LlamaMLP, "forward")
        def fast(self, x): pass
    """
    assert found(code) == ["7 L.LlamaMLP.forward"]


def test_a_decorator_that_only_lists_a_patcher_adds_nothing(found):
    code = """
        @tweaks.add("gate")
        def install():
            LlamaMLP.forward = fast
    """
    assert found(code) == ["4 L.LlamaMLP.forward"]


def test_a_finder_in_another_file_gives_the_owner(scan_files):
    files = {
        "acme/find.py": """
            import importlib
            def optional(name):
                try: return importlib.import_module(name)
                except ImportError: return None
        """,
        "acme/fix.py": f"""
            from acme.find import optional
            def fix():
                if found := optional("{LLAMA}"):
                    found.spin = 3
        """,
    }
    assert list(map(brief, scan_files(files).patches)) == ["4 L.spin"]


def test_a_class_attribute_that_a_foreign_base_overwrites_is_no_owner(found):
    code = """
        class Saving:
            def save(self):
                self.config._name = "x"
        class Model(Saving, transformers.PreTrainedModel):
            config = transformers.LlamaConfig
    """
    assert found(code) == []


def test_a_helper_s_write_to_an_object_is_written_as_its_caller_has_it(found):
    code = """
    def bind(module, name, method):
        module.__dict__[name] = method.__get__(module)
    def fix(net):
        bind(net.head, "forward", fast)
    """
    assert found(code) == ["5 ?net.head.forward instance"]


def test_names_added_to_a_list_of_unknown_origin_are_followed(found):
    code = """
    def fix():
        kinds = list(LlamaModel.__subclasses__())
        kinds.extend([LlamaMLP] + LlamaMLP.__subclasses__())
        kinds.append(LlamaModel)
        for kind in set(kinds):
            kind.forward = fast
    """
    assert found(code) == ["7 L.LlamaMLP.forward", "7 L.LlamaModel.forward"]


def test_the_empty_branch_of_a_table_adds_no_unknown_patch(scan):
    code = """
    def fix(everything):
        names = {"zeros": 0} if everything else {}
        for name in names.keys():
            setattr(torch, name, on_device(getattr(torch, name)))
    """
    assert [(each.target, each.replacement) for each in scan(code).patches] == [
        ("torch.zeros", "on_device(...)")
    ]
