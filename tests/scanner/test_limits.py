"""Hostile or huge source meets a limit and a message, never a hang or a traceback."""

import ast
from pathlib import Path

import pytest

from catalog.scanner import limits
from catalog.scanner.state import writes
from catalog.sources.source import FILE_BYTES
from tests.scanner.snippets import PRELUDE, brief

PATCH = "LlamaMLP.forward = fast\n"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"x = 1\ndef f(:", "syntax error at line 2"),
        (b"\x00\x01\x02\x03\x04", ""),
        (b"x = " + b"(" * 5000 + b")" * 5000, "syntax error"),
        (b"x = " + b"-" * 200_000 + b"1", "nested too deeply"),
        (b"#" * (FILE_BYTES + 1), "larger than 4 MB"),
    ],
    ids=["syntax", "binary", "brackets", "signs", "size"],
)
def test_a_file_that_cannot_be_parsed_is_reported_and_the_rest_is_read(scan_files, content, reason):
    scan = scan_files({"bad.py": content, "good.py": PRELUDE + "import bad\n" + PATCH})
    assert [file.path for file in scan.skipped if reason in file.reason] == ["bad.py"]
    assert len(scan.patches) == 1


@pytest.mark.parametrize(
    "code",
    [
        "x = " + " + ".join(["a"] * 3000),
        "if a == 0: x = 0\n" + "".join(f"elif a == {n}: x = {n}\n" for n in range(1, 250)),
        "def f(c, n): return f(c, n) or g(c, n)\ndef g(c, n): return f(c, n)\nf(LlamaMLP, 'x')",
        "s = 'ab'\n" + "s = s + s\n" * 200,
        "t = [ml]\n" + "t = t + t\n" * 200,
        "t = [ml]\nt.append(t)\nfor x in t: pass",
        "".join(f"def f{n}(c): f{n + 1}(c); f{n + 1}(c)\n" for n in range(60)) + "f0(LlamaMLP)",
        "class A(A): pass\nclass B(A, B): pass\nB.x.y",
        "x = ''\n" + "".join(f"if a{n}: x += 'p{n}'\n" for n in range(100)),
        "x = 'a'.split(1, 2, 3); y = '%s %s' % (); z = '{9}{'.format(); w = [][5]; v = 'a'.rpartition('')",
        "v = transformers.__version__\nif v >= 'x' or v < () or v in 3 or v.startswith(()): pass",
    ],
    ids=lambda code: code[:20],
)
def test_awkward_code_does_not_hide_the_patch_after_it(scan, code):
    result = scan(f"{code}\n{PATCH}")
    assert [patch.written for patch in result.patches] == ["LlamaMLP.forward"]
    assert result.skipped == ()


def test_import_cycles_end(scan_files):
    files = {
        "a.py": "from b import *\nfrom b import x\n" + PRELUDE + "x.size = 1\ny.size = 1",
        "b.py": "from a import *\nfrom a import x, LlamaMLP\ndef f():\n    " + PATCH,
    }
    assert list(map(brief, scan_files(files).patches)) == ["4 L.LlamaMLP.forward"]


def test_a_function_that_takes_too_many_steps_is_reported(scan, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_FUNCTION", 500)
    loops = "".join(f"{'    ' * depth}for a in [ml] + [ml, ml, ml]:\n" for depth in range(1, 12))
    result = scan(f"def slow():\n{loops}{'    ' * 12}pass\ndef fix():\n    {PATCH}")
    assert [file.reason for file in result.skipped] == [
        "read only in part: the code at line 2 takes too many steps to follow"
    ]
    assert len(result.patches) == 1


def test_a_table_beyond_the_limit_is_reported(scan):
    (skipped,) = scan(f"ROWS = [{'ml, ' * (limits.TABLE_ENTRIES + 1)}]").skipped
    assert "more than 1,000 entries" in skipped.reason


@pytest.mark.parametrize("name", ["argparse.py", "dataclasses.py", "typing.py", "unittest/mock.py"])
def test_ordinary_python_of_every_kind_is_evaluated(scan_files, monkeypatch, name):
    monkeypatch.setattr("catalog.scanner.state.relevance.Relevance._is_seed", lambda self, unit: True)
    scan = scan_files({"module.py": (Path(ast.__file__).parent / name).read_bytes()})
    assert scan.skipped == ()
    assert [patch.target for patch in scan.patches if patch.target] == []


def test_a_large_project_gives_the_same_without_keeping_its_trees(scan_files, monkeypatch):
    helper = "def graft(owner):\n" + "    step = 1\n" * 30 + "    owner.width = 3\n"
    files = {"a.py": helper, "b.py": PRELUDE + "from a import graft\ngraft(LlamaMLP)"}
    roomy = scan_files(files)
    monkeypatch.setattr(limits, "KEPT_SOURCE_BYTES", 0)
    assert scan_files(files) == roomy
    assert list(map(brief, roomy.patches)) == ["32 L.LlamaMLP.width"]


@pytest.mark.parametrize(
    "link",
    [
        "    elif mode == 'm{0}':\n        LlamaMLP.a{0} = fast\n",
        "    if hasattr(ml, 'm{0}'):\n        LlamaMLP.a{0} = fast\n        return\n",
    ],
)
def test_each_link_of_a_long_chain_is_weighed_against_a_bounded_number_of_tests(scan, monkeypatch, link):
    sizes = []
    monkeypatch.setattr(writes, "is_impossible", lambda guards: sizes.append(len(guards)))
    patches = scan(
        "def fix(mode):\n    if mode is None: pass\n" + "".join(map(link.format, range(300)))
    ).patches
    assert len(patches) == len(sizes) == 300
    assert max(sizes) <= limits.GUARDS + 2
    assert "m299" in patches[-1].conditions[-1].text
