from tests.scanner.snippets import PRELUDE, texts


def test_each_name_from_an_indexed_library_is_kept(scan_files):
    code = """
        import numpy, transformers.utils
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from transformers import Cache
        class Loader:
            def load(self):
                from transformers import AutoModel as Auto
    """
    found = [
        (each.line, each.name, each.function, texts(each)) for each in scan_files({"a.py": code}).imports
    ]
    assert found == [
        (1, "transformers.utils", None, []),
        (4, "transformers.Cache", None, ["only for type checkers"]),
        (7, "transformers.AutoModel", "Loader.load", []),
    ]


def test_each_file_has_its_part_and_knows_who_loads_it(scan_files):
    use = "from transformers import Cache\n"
    files = {
        "acme/fix.py": PRELUDE
        + "def apply():\n    from .lazy import fast\n    LlamaMLP.forward = fast\nfrom . import eager",
        "acme/lazy.py": use + "def fast(self): pass",
        "acme/eager.py": use,
        "acme/unrelated.py": use,
    }
    assert {each.path: (each.part, each.loaded_by) for each in scan_files(files).imports} == {
        "acme/fix.py": ("patching", ()),
        "acme/lazy.py": ("replacement", ()),
        "acme/eager.py": ("support", ("acme/fix.py",)),
        "acme/unrelated.py": (None, ()),
    }
