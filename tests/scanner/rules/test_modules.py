import pytest

PEFT = "transformers.integrations.peft"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"sys.modules['{PEFT}'] = stand_in", [f"2 {PEFT}"]),
        (f"sys.modules.setdefault('{PEFT}', stand_in)", [f"2 {PEFT}"]),
        (f"sys.modules.update({{'{PEFT}': stand_in}})", [f"2 {PEFT}"]),
        ("sys.modules['vllm'] = stand_in", ["2 vllm"]),
        ("sys.modules[LlamaMLP.__module__].rotate_half = fast", ["2 L.rotate_half"]),
        ("sys.modules[__name__] = Lazy(__name__)", []),
        ("sys.modules['triton'] = stand_in", []),
        (f"del sys.modules['{PEFT}']", []),
    ],
)
def test_sys_modules(found, code, expected):
    assert found(code) == expected


@pytest.mark.parametrize(
    ("watched", "expected"), [("transformers", ["4 ?sys.meta_path.insert"]), ("acme", [])]
)
def test_an_import_hook_counts_if_it_watches_a_library(found, watched, expected):
    code = f"""
        class Finder:
            def find_spec(self, name, path): return name.startswith("{watched}")
        sys.meta_path.insert(0, Finder())
    """
    assert found(code) == expected


@pytest.mark.parametrize(("served", "count"), [("torch", 1), ("acme.old", 0)])
def test_a_hook_that_only_loads_modules_counts_if_its_file_mentions_a_library(scan_files, served, count):
    code = f"""
        import importlib, sys
        MOVED = {{"{served}": "acme.new"}}
        class Finder:
            def find_spec(self, name, path): return importlib.util.find_spec(name + "_new")
        sys.meta_path.insert(0, Finder())
    """
    assert len(scan_files({"a.py": code}).patches) == count
