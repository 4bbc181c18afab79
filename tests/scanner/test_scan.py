import json

import pytest

from catalog.domain.scan import Scan
from catalog.scanner import pending
from tests.scanner.snippets import PRELUDE

FIX = PRELUDE + "def fix(fused):\n    if fused:\n        LlamaMLP.forward = fast  # café\n"


def test_the_code_is_never_run(scan_files, tmp_path):
    bomb = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    assert len(scan_files({"setup.py": bomb, "a/__init__.py": bomb + FIX}).patches) == 1
    assert not (tmp_path / "ran").exists()


def test_tests_are_left_out_unless_asked_for(scan_files):
    files = dict.fromkeys(["tests/a.py", "acme/test_b.py", "conftest.py", "acme/latest.py"], FIX)
    assert [patch.path for patch in scan_files(files).patches] == ["acme/latest.py"]
    assert len(scan_files(files, include_tests=True).patches) == 4


@pytest.mark.parametrize(
    "saved",
    [
        FIX.encode("utf-8-sig"),
        FIX.encode("utf-16"),
        FIX.encode("utf-16-be"),
        FIX.encode("cp1252"),
        FIX.replace("\n", " # coding: gbk\n", 1).replace("café", "中文注释").encode("gbk"),
        FIX.replace("\n", "\r\n").encode(),
        FIX.replace("\n", "\r").encode(),
        FIX.replace("\n", " # coding: no-such-codec\n", 1).encode(),
    ],
)
def test_a_file_gives_the_same_however_it_was_saved(scan_files, saved):
    assert scan_files({"a.py": saved}) == scan_files({"a.py": FIX})


def test_a_scan_survives_json(scan_files):
    scan = scan_files({"a.py": FIX, "b.py": "def"})
    assert scan.patches and scan.imports and scan.skipped
    assert Scan.from_json(json.loads(json.dumps(scan.to_json()))) == scan


def test_only_the_ranges_of_indexed_libraries_are_kept(scan_files):
    assert scan_files({"requirements.txt": "numpy<3\ntransformers>=4.50"}).source.requires == {
        "transformers": ">=4.50"
    }


def test_progress_reaches_its_total(scan_files):
    steps = []
    scan_files({"a.py": FIX, "b.py": "def"}, progress=lambda done, total: steps.append((done, total)))
    assert steps == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_an_unchanged_source_comes_from_the_cache(scan_files, tmp_path, monkeypatch):
    first = scan_files({"a.py": FIX}, cache=tmp_path / "cache")
    monkeypatch.setattr(pending, "Project", None)
    assert scan_files({}, cache=tmp_path / "cache") == first


@pytest.mark.parametrize("damage", [lambda data: b"junk", lambda data: b"", lambda data: data[:-9]])
def test_the_cache_notices_a_change_and_survives_damage(scan_files, tmp_path, damage):
    cache = tmp_path / "cache"
    scan_files({"a.py": FIX}, cache=cache)
    assert scan_files({}, cache=cache, libraries=["torch"]).patches == ()
    assert scan_files({"a.py": "\n" + FIX + FIX}, cache=cache).patches[-1].line == 8
    for entry in cache.iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert scan_files({}, cache=cache).patches[-1].line == 8
