import pytest

from catalog.domain.errors import InputError
from catalog.upstream.shipping import write_shipped
from catalog.upstream.store import index_path, install, open_index, pack
from tests.upstream.wheels import build_index, outline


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
