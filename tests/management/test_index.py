import json
import os
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from catalog import locations
from catalog.ingest.symbols import publish_index
from catalog.models import CatalogState
from catalog.queries import symbols
from catalog.upstream.build import add_releases
from catalog.upstream.store import index_path, open_index
from tests.upstream.wheels import write_wheel

pytestmark = pytest.mark.django_db


def run(*arguments):
    out, err = StringIO(), StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


@pytest.fixture(autouse=True)
def shipped(tmp_path, settings, monkeypatch):
    """An empty home, wheels of oak 1 to 3, and a shipped index that has oak 1."""
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(tmp_path / "wheels"))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    for version in "123":
        write_wheel(tmp_path / "wheels", "oak", version, {"m.py": f"x{version} = 1", "bad.py": version + "("})
    (tmp_path / "releases.json").write_text(json.dumps({"oak": ["1"]}))
    path = tmp_path / "shipped.xz"
    run("build_index", "--releases", tmp_path / "releases.json", "-o", path)
    monkeypatch.setattr(locations, "SHIPPED_INDEX", path)
    return path


def test_results_go_to_standard_output_and_progress_to_standard_error():
    out, err = run("index", "oak==1", "Oak==2")
    assert out == "oak 1 is already indexed.\nIndexed oak 2; modules read: 2.\n"
    assert "Reading oak 2" in err
    assert "The names in oak/bad.py stay unknown" in err
    assert symbols.current_index().lookup("oak.m.x2", "2").exists


def test_another_machine_gets_the_release_through_the_database(tmp_path, settings):
    run("index", "oak==2")
    settings.HOME = tmp_path / "another"
    assert symbols.current_index().releases("oak") == ["1", "2"]


def test_publishing_keeps_what_another_machine_added_meanwhile(tmp_path, settings):
    symbols.current_index()
    here, settings.HOME = settings.HOME, tmp_path / "another"
    settings.HOME.mkdir()
    run("index", "oak==2")
    settings.HOME = here
    add_releases(index_path(here), [("oak", "3")], tmp_path / "wheels")
    publish_index()
    settings.HOME = tmp_path / "a third"
    assert symbols.current_index().releases("oak") == ["1", "2", "3"]


def test_doing_it_twice_changes_nothing():
    run("index", "oak==2")
    before = CatalogState.objects.values().get()
    run("index", "oak==2")
    assert CatalogState.objects.values().get() == before


def test_a_failed_download_says_why_and_keeps_the_releases_before_it():
    with pytest.raises(CommandError, match="Could not download oak==9") as failure:
        run("index", "oak==2", "oak==9", "oak==3")
    assert failure.value.returncode == 2
    assert symbols.current_index().releases("oak") == ["1", "2"]


def test_a_bad_pin_stops_the_command_before_any_work():
    with pytest.raises(CommandError, match="not a package name"):
        run("index", "oak==2", "oak>=3")
    assert symbols.current_index().releases("oak") == ["1"]


def test_the_same_releases_give_the_same_bytes(tmp_path):
    for name, versions in (("a", ["1", "2", "3"]), ("b", ["3", "1", "2", "1"])):
        (tmp_path / "releases.json").write_text(json.dumps({"oak": versions}))
        run("build_index", "--releases", tmp_path / "releases.json", "-o", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert open_index(tmp_path / "fresh", tmp_path / "a").releases("oak") == ["1", "2", "3"]


@pytest.mark.parametrize("text", ["", "[1]", "{}", '{"oak": "12"}', '{"oak": ["soon"]}'])
def test_a_bad_list_of_releases_leaves_the_shipped_file(tmp_path, shipped, text):
    before = shipped.read_bytes()
    (tmp_path / "releases.json").write_text(text)
    with pytest.raises(CommandError):
        run("build_index", "--releases", tmp_path / "releases.json", "-o", shipped)
    assert shipped.read_bytes() == before
