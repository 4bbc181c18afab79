import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog.domain.errors import InputError
from catalog.upstream import wheel_reader
from catalog.upstream.build import add_releases
from catalog.upstream.index import SymbolIndex
from tests.upstream.wheels import build_index, outline, write_wheel

SOURCES = [None, "", "def f(a): ...", "def f(a, b): ...", "from .a import *", "class f:\n    x = 1"]


@pytest.mark.parametrize("seed", range(8))
def test_any_order_of_adding_gives_what_each_release_gives_alone(tmp_path, seed):
    chance = random.Random(seed)
    releases = {
        str(version): {f"{m}.py": source for m in "abc" if (source := chance.choice(SOURCES)) is not None}
        for version in range(1, 7)
    }
    ordered = build_index(tmp_path / "ordered", releases)
    shuffled = build_index(tmp_path / "shuffled", dict(chance.sample(list(releases.items()), 6)))
    names = [f"lib.{module}{rest}" for module in "abc" for rest in ("", ".f", ".f.x")]
    assert shuffled.fingerprint == ordered.fingerprint
    assert [outline(shuffled, name) for name in names] == [outline(ordered, name) for name in names]
    for version, files in releases.items():
        alone = build_index(tmp_path / version, {version: files})
        assert [shuffled.lookup(name, version) for name in names] == [alone.lookup(name) for name in names]


def test_only_changed_modules_are_read_and_nothing_twice(tmp_path):
    build_index(tmp_path, {"1": {"a.py": "x = 1", "b.py": "y = 1"}})
    write_wheel(tmp_path / "wheels", "lib", "2", {"a.py": "x = 1", "b.py": "z = 1"})
    outcomes = add_releases(tmp_path / "symbols.sqlite", [("lib", "2"), ("lib", "2.0")], tmp_path / "wheels")
    assert list(map(str, outcomes)) == ["Indexed lib 2; modules read: 1.", "lib 2.0 is already indexed."]


def test_a_wheel_is_never_run(tmp_path):
    build_index(tmp_path, {"1": {"__init__.py": f"open({str(tmp_path / 'ran')!r}, 'w')"}})
    assert not (tmp_path / "ran").exists()


def test_an_unparsable_file_is_reported(tmp_path):
    write_wheel(tmp_path, "lib", "1", {"bad.py": "def f(:"})
    [outcome] = add_releases(tmp_path / "symbols.sqlite", [("lib", "1")], tmp_path)
    assert list(outcome.skipped) == ["lib/bad.py"]


def test_a_broken_wheel_leaves_the_index_as_it_was(tmp_path):
    build_index(tmp_path, {"1": {"a.py": "x = 1"}})
    before = (tmp_path / "symbols.sqlite").read_bytes()
    wheel = write_wheel(tmp_path / "wheels", "lib", "2", {"a.py": "spoilt = 1"})
    wheel.write_bytes(wheel.read_bytes().replace(b"spoilt", b"SPOILT"))
    with pytest.raises(InputError, match="is a broken wheel"):
        add_releases(tmp_path / "symbols.sqlite", [("lib", "2")], tmp_path / "wheels")
    assert (tmp_path / "symbols.sqlite").read_bytes() == before


def test_a_fork_cannot_take_over_an_indexed_package(tmp_path):
    build_index(tmp_path, {"1": {}})
    index = build_index(tmp_path, {"9": {"/lib/__init__.py": "x = 1"}}, "fork")
    assert (index.releases("lib"), index.releases("fork")) == (["1"], ["9"])


def test_an_interrupted_run_keeps_what_it_finished_and_resumes(tmp_path):
    path, pins = tmp_path / "symbols.sqlite", [("lib", "1"), ("lib", "2")]
    for _, version in pins:
        write_wheel(tmp_path, "lib", version, {"a.py": f"x{version} = 1"})

    def interrupt(step, done, total):
        if step == "Reading lib 2":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_releases(path, pins, tmp_path, interrupt)
    assert SymbolIndex(path).releases("lib") == ["1"]
    assert [outcome.libraries for outcome in add_releases(path, pins, tmp_path)] == [[], ["lib"]]


def test_runs_at_once_lose_nothing(tmp_path):
    versions = [str(version) for version in range(1, 7)]
    for version in versions:
        write_wheel(tmp_path, "lib", version, {"a.py": f"x{version} = 1"})
    path = tmp_path / "symbols.sqlite"
    with ThreadPoolExecutor(6) as pool:
        list(
            pool.map(lambda version: add_releases(path, [("lib", version), ("lib", "1")], tmp_path), versions)
        )
    assert SymbolIndex(path).releases("lib") == versions
    assert outline(SymbolIndex(path), "lib.a.x3") == [("1", "2", False), ("3", "3", True), ("4", "6", False)]


def test_workers_read_what_one_process_reads(tmp_path, monkeypatch):
    release = {"1": {f"m{number}.py": f"def f(a{number}): ..." for number in range(40)}}
    alone = build_index(tmp_path / "alone", release)
    monkeypatch.setattr(wheel_reader, "PARALLEL_BYTES", 0)
    assert build_index(tmp_path / "workers", release).database.serialize() == alone.database.serialize()
