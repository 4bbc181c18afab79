import os
import sqlite3
from contextlib import closing

import pytest

from catalog.domain.errors import InputError
from catalog.upstream import files
from catalog.upstream.database import UnusableIndexError
from catalog.upstream.index import SymbolIndex
from catalog.upstream.shipping import write_shipped
from catalog.upstream.store import has_installed, index_path, install, open_index, pack
from tests.upstream.wheels import build_index, outline, write_wheel


def release(version):
    return {version: {"a.py": f"x{version} = 1"}}


@pytest.fixture
def ship(tmp_path):
    def add(version):
        build_index(tmp_path / "maker", release(version))
        write_shipped(index_path(tmp_path / "maker"), tmp_path / "shipped.xz")
        return tmp_path / "shipped.xz"

    return add


def test_the_shipped_file_is_unpacked_once(tmp_path, ship):
    shipped, home = ship("1"), tmp_path / "home"
    assert open_index(home, shipped).releases("lib") == ["1"]
    before = index_path(home).stat()
    open_index(home, shipped)
    assert index_path(home).stat().st_ino == before.st_ino


def test_a_new_shipped_file_keeps_the_releases_added_here(tmp_path, ship):
    home = tmp_path / "home"
    opened_earlier = open_index(home, ship("1"))
    build_index(home, release("2"))
    build_index(home, release("7"), "other")
    index = open_index(home, ship("3"))
    assert outline(index, "lib.a.x2") == [("1", "1", False), ("2", "2", True), ("3", "3", False)]
    assert index.lookup("other.a.x7").exists
    assert outline(opened_earlier, "lib.a.x1") == [("1", "1", True)]


@pytest.mark.parametrize("content", [b"", b"not a database"])
def test_a_ruined_index_is_unpacked_again(tmp_path, ship, content):
    index_path(tmp_path).write_bytes(content)
    assert open_index(tmp_path, ship("1")).releases("lib") == ["1"]


def test_installing_another_machines_index_merges_the_two(tmp_path, ship):
    shipped = ship("1")
    for home, version in (("here", "2"), ("there", "3")):
        open_index(tmp_path / home, shipped)
        packed = pack(build_index(tmp_path / home, release(version)))
    install(tmp_path / "here", packed)
    assert open_index(tmp_path / "here", shipped).releases("lib") == ["1", "2", "3"]


def test_a_spoilt_copy_is_refused(tmp_path, ship):
    shipped = ship("1")
    packed = pack(open_index(tmp_path, shipped))
    with pytest.raises(InputError, match="not a packed symbol index"):
        install(tmp_path, packed[:-20])
    assert open_index(tmp_path, shipped).releases("lib") == ["1"]


def test_a_missing_shipped_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.xz"):
        open_index(tmp_path, tmp_path / "gone.xz")


def rename_in_place(path, old, new):
    """Damage that SQLite cannot see."""
    content = path.read_bytes()
    assert old in content
    with path.open("r+b") as stream:
        stream.write(content.replace(old, new))


def test_one_changed_byte_is_noticed(tmp_path, ship):
    shipped = ship("1")
    open_index(tmp_path, shipped)
    os.utime(index_path(tmp_path), (0, 0))  # so that the change has a later date, however coarse the clock
    opened_earlier = open_index(tmp_path, shipped)
    rename_in_place(index_path(tmp_path), b"x1", b"y1")
    assert open_index(tmp_path, shipped).lookup("lib.a.x1").exists
    assert not opened_earlier.database.is_sound()


def test_damage_that_a_query_meets_is_named_and_has_the_file_checked_again(tmp_path, ship, monkeypatch):
    monkeypatch.setattr(files, "_identity", lambda path: b"a failing disk changes no date")
    shipped = ship("1")
    open_index(tmp_path, shipped)
    rename_in_place(index_path(tmp_path), b'"kind"', b"'kind'")
    index = open_index(tmp_path, shipped)
    with pytest.raises(UnusableIndexError, match="is damaged"):
        index.lookup("lib.a.x1")
    assert not index.database.is_sound()
    assert open_index(tmp_path, shipped).lookup("lib.a.x1").exists


def test_a_copy_from_before_an_upgrade_only_adds_its_own_releases(tmp_path, ship):
    home = tmp_path / "home"
    open_index(home, ship("1"))
    earlier = build_index(home, release("2"))
    packed, shipped = pack(earlier), ship("3")
    index_path(home).unlink()
    assert not has_installed(open_index(home, shipped), earlier.fingerprint)
    install(home, packed)
    index = SymbolIndex(index_path(home))
    assert (index.releases("lib"), has_installed(index, earlier.fingerprint)) == (["1", "2", "3"], True)


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_release_that_1_0_0_indexed_is_read_again_if_its_wheel_is_cached(
    tmp_path, ship, monkeypatch, is_cached
):
    home = tmp_path / "home"
    open_index(home, ship("1"))
    build_index(home, release("2"))
    with closing(sqlite3.connect(index_path(home))) as connection:
        connection.executescript("DELETE FROM meta WHERE key GLOB 'built *'; PRAGMA application_id = 0")
    if is_cached:
        write_wheel(tmp_path / "cache", "lib", "2", {"a.py": "x2 = seen_by_todays_rules = 1"})
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(tmp_path / "cache"))
    index = open_index(home, ship("3"))
    assert index.lookup("lib.a.x2", "2").exists
    assert index.lookup("lib.a.seen_by_todays_rules", "2").exists is is_cached
