import pytest

from catalog.scanner import limits
from catalog.sources import parsing
from tests.audit.harness import LLAMA, found, package
from tests.upstream.wheels import build_index

PATCH = f"""
from {LLAMA} import LlamaFlashAttention2
def forward(self, cfg):
    return f"{{cfg["a"]}}"
LlamaFlashAttention2.forward = forward
"""


def test_the_audit_sees_a_file_with_a_line_of_newer_syntax(index):
    checked = package(index, PATCH)
    assert checked.scan.skipped == ()
    assert found(index, "4.48.0", checked) == [("missing-import", "error", 1), ("missing-target", "error", 4)]


@pytest.mark.parametrize("kept", [0, limits.KEPT_SOURCE_BYTES])
def test_a_target_is_read_from_a_newer_string_also_in_a_body_that_is_parsed_late(scan, monkeypatch, kept):
    monkeypatch.setattr(limits, "KEPT_SOURCE_BYTES", kept)
    padding = "    pass\n" * 12
    write = '    setattr(ml, f"Llama{"MLP"}", Fast)'
    [patch] = scan(f"def apply[\n    T,\n]():\n{padding}{write}").patches
    assert (patch.line, patch.target, patch.function) == (17, f"{LLAMA}.LlamaMLP", "apply")


def test_a_file_that_no_parser_reads_is_named_with_its_cause(scan):
    [file] = scan("type A = int\nx = = 1").skipped
    assert (file.path, file.reason, file.is_unreadable) == ("acme/fix.py", "syntax error at line 3", True)


def test_ordinary_files_never_reach_the_slow_parser(scan, monkeypatch):
    monkeypatch.setattr(parsing, "_rewritten", lambda text: pytest.fail("It was rewritten."))
    assert len(scan("LlamaMLP.forward = fast").patches) == 1


def test_the_index_reads_newer_syntax_too(tmp_path):
    source = 'class Box[T]:\n    def show(self, cfg):\n        return f"{cfg["a"]}"\n'
    index = build_index(tmp_path, {"1.0": {"boxes.py": source}})
    assert index.lookup("lib.boxes.Box.show", "1.0").signature.labels[-1] == "cfg"
    assert index.lookup("lib.boxes.Crate", "1.0").exists is False


def test_indexing_does_not_take_a_lack_of_memory_for_deep_nesting(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "_has_room_for", lambda source: False)
    with pytest.raises(MemoryError):
        build_index(tmp_path, {"1.0": {"deep.py": f"x = {'-' * 50_000}1"}})
