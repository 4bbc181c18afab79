"""The first `serve` answers from the newest scans, and loads the history in the background."""

import json
import os
import resource
import signal

import pytest

from tests.factories import KERNELS
from tests.installations import Home, eventually, install, is_running, limited, release, writers_waiting


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    older = release(5, "LlamaModel", "LlamaGone"), release(6, "LlamaMLP")
    return install(tmp_path_factory.mktemp("with-history"), *older)


@pytest.fixture(scope="module")
def plain_export(installation):
    """What a plain `load` gives. The feed and the desk are read from its changes."""
    home = Home(installation, installation / "home")
    home.output("load")
    export = json.loads(home.output("export"))
    assert {change["what"] for change in export["changes"]} == {"appeared", "went"}
    return export


@pytest.fixture
def home(installation, tmp_path):
    (tmp_path / "home").mkdir()
    return Home(installation, tmp_path / "home")


@pytest.fixture
def home_without_history(home):
    home.output("load", "--without-history")
    return home


def in_force(patches):
    return {
        each["id"]: each["feature"]
        for each in patches
        if (each["role"], each["state"]) == ("patch", "current")
    }


def test_within_a_gigabyte_it_ends_where_a_plain_load_does(home, plain_export):
    with home.serving(preexec_fn=limited(resource.RLIMIT_AS, 1_000_000 * 1024)) as site:
        eventually(lambda: not site.health()["loading"])
        assert not site.health()["outdated"]
        assert "History is still" not in site.get("/")[1]
        assert site.get("/changes/")[0] == 200
        eventually(lambda: site.companion("worker"))
    assert "history follows in the background" in site.log.read_text()
    assert json.loads(home.output("export")) == plain_export


def test_the_current_catalog_answers_while_the_history_waits(home_without_history, plain_export):
    with writers_waiting(home_without_history), home_without_history.serving() as site:
        assert site.health()["loading"]
        patches = json.loads(site.get("/api/v1/patches/")[1])["results"]
        assert in_force(patches) == in_force(plain_export["patches"])
        for path in ("/", "/patches/", f"/repositories/{KERNELS}/", "/audit/", "/admin/login/"):
            status, page = site.get(path)
            assert (status, "History is still being loaded" in page) == (200, True), path


def test_a_merge_that_is_killed_starts_again_and_loading_holds(home_without_history):
    with writers_waiting(home_without_history), home_without_history.serving() as site:
        first = eventually(lambda: site.companion("load"))
        os.kill(first, signal.SIGKILL)
        eventually(lambda: "load of the history was killed by signal 9" in site.log.read_text())
        assert (site.health()["loading"], site.health()["worker_down"]) == (True, False)
        assert eventually(lambda: site.companion("load")) != first


def test_a_server_killed_half_way_finishes_at_the_next_start(home_without_history, plain_export):
    with writers_waiting(home_without_history), home_without_history.serving() as site:
        merge = eventually(lambda: site.companion("load"))
        site.server.kill()
        eventually(lambda: not is_running(merge))
    with home_without_history.serving() as site:
        eventually(lambda: not site.health()["loading"])
        assert not site.health()["outdated"]
    assert json.loads(home_without_history.output("export")) == plain_export


def test_an_export_finishes_the_load_first(home_without_history, plain_export):
    assert json.loads(home_without_history.output("export")) == plain_export


def test_an_audit_of_an_older_release_finishes_the_load_first(home_without_history, plain_export):
    arguments = "audit", "kernels==5.0", "transformers==4.50.0"
    plain = Home(home_without_history.installation, home_without_history.installation / "home")
    found = home_without_history.run(*arguments)
    assert "Loading the history" in found.stderr
    assert "Checked\n  transformers 4.50.0, kernels 5.0" in found.stdout
    assert found.stdout == plain.run(*arguments).stdout
