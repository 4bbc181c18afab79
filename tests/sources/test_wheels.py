import os

import pytest

from catalog.domain.errors import InputError
from catalog.sources.wheels import available_versions, fetch_wheel, parse_pin
from tests.upstream.wheels import write_wheel


@pytest.fixture
def offered(tmp_path, monkeypatch):
    """A folder that pip takes for its only source."""
    folder = tmp_path / "offered"
    folder.mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


@pytest.mark.parametrize(
    ("text", "pin"), [("Liger_Kernel", ("liger-kernel", None)), (" peft == v0.8.0 ", ("peft", "0.8.0"))]
)
def test_a_pin_is_normalised(text, pin):
    assert parse_pin(text) == pin


@pytest.mark.parametrize("text", ["", "--pre", "a>=1", "a==", "a==1.*", "a b", "../a", "a.tar.gz", "a[x]==1"])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError):
        parse_pin(text)


def test_the_newest_stable_release_is_fetched_and_then_needs_no_source(tmp_path, offered):
    for version in ("1.9", "1.10", "2.0rc1"):
        write_wheel(offered, "oak", version, {})
    assert available_versions("oak") == ["1.9", "1.10"]
    wheel = fetch_wheel("oak", None, tmp_path / "cache")
    (offered / wheel.name).unlink()
    assert fetch_wheel("Oak", "1.10.0", tmp_path / "cache") == wheel
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["oak-1.10-py3-none-any.whl"]


def test_a_cut_file_in_the_cache_is_fetched_again(tmp_path, offered):
    whole = write_wheel(offered, "oak", "1", {})
    (tmp_path / whole.name).write_bytes(whole.read_bytes()[:50])
    assert fetch_wheel("oak", "1", tmp_path).read_bytes() == whole.read_bytes()


def test_a_release_without_a_wheel_is_not_built(tmp_path, offered):
    (offered / "oak-1.tar.gz").write_bytes(b"")
    with pytest.raises(InputError, match="Could not download oak==1: the package index has no such wheel"):
        fetch_wheel("oak", "1", tmp_path / "cache")
    assert list((tmp_path / "cache").iterdir()) == []


def write_for(folder, name, version, tag):
    wheel = write_wheel(folder, name, version, {})
    return wheel.rename(wheel.with_name(f"{name}-{version}-{tag}.whl"))


@pytest.mark.parametrize("tag", ["cp38-cp38-win_amd64", "cp315-abi3-manylinux_2_28_s390x", "py2-none-any"])
def test_a_wheel_for_another_python_or_platform_is_listed_and_fetched(tmp_path, offered, tag):
    write_wheel(offered, "oak", "1", {})
    foreign = write_for(offered, "oak", "2", tag)
    write_for(offered, "oak", "3rc1", tag)
    assert available_versions("oak") == ["1", "2"]
    assert fetch_wheel("oak", None, tmp_path / "cache").name == foreign.name


def test_a_package_with_only_foreign_wheels_has_releases(offered):
    write_for(offered, "oak", "2", "cp38-cp38-win_amd64")
    assert available_versions("oak") == ["2"]


def test_torch_is_read_from_its_small_wheel(tmp_path, offered):
    write_for(offered, "torch", "2.7.1", "cp39-cp39-manylinux_2_28_x86_64")
    small = write_for(offered, "torch", "2.7.1", "cp39-none-macosx_11_0_arm64")
    assert fetch_wheel("torch", "2.7.1", tmp_path / "cache").name == small.name
