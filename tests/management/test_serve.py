"""`serve` with its companions, and the site under a plain gunicorn."""

import json
import lzma
import os
import signal
import sys
from pathlib import Path

from tests.installations import eventually, is_running, writers_waiting
from tests.released.test_releases import lost

RELEASED = Path(__file__).parents[1] / "released/1.0.0"
GUNICORN = [sys.executable, "-m", "gunicorn", "--no-control-socket", "catalog.wsgi"]


def from_1_0_0(home):
    home.database.write_bytes(lzma.decompress((RELEASED / "catalog.sqlite3.xz").read_bytes()))


def features(site):
    return [each["id"] for each in json.loads(site.get("/api/v1/features/")[1])["results"]]


def test_a_home_of_1_0_0_comes_up_with_the_newer_data_and_its_curation(empty_home):
    from_1_0_0(empty_home)
    with empty_home.serving() as site:
        eventually(lambda: not site.health()["loading"])
        assert (site.health()["outdated"], features(site)) == (False, ["kernels-fast-mlp"])
        assert "being merged" not in site.get("/")[1]
        eventually(lambda: site.companion("worker"))
    assert "merged in the background" in site.log.read_text()

    decisions = (RELEASED / "curation.json").read_text()
    assert lost(decisions, empty_home.output("export", "--curation")) == []
    patches = json.loads(empty_home.output("export"))["patches"]
    (corrected,) = (each for each in patches if each["note"] == "Fused — and checked.")
    assert (corrected["feature"], corrected["verified"]) == ("kernels-fast-mlp", True)
    assert [each["written"] for each in patches if each["hidden"]] == ["modeling_t5.T5LayerNorm"]
    before = json.loads(lzma.decompress((RELEASED / "export.json.xz").read_bytes()))["patches"]
    assert {each["id"] for each in before} <= {each["id"] for each in patches}


def test_the_site_answers_during_a_merge_and_says_when_it_has_failed(empty_home):
    from_1_0_0(empty_home)
    empty_home.output("migrate")
    with writers_waiting(empty_home), empty_home.serving() as site:
        assert (site.health()["status"], site.health()["loading"]) == ("ok", True)
        for path in ("/", "/patches/", "/admin/login/"):
            status, page = site.get(path)
            assert (status, "is being merged" in page) == (200, True)

        os.kill(eventually(lambda: site.companion("load")), signal.SIGKILL)
        eventually(lambda: not site.health()["loading"])
        assert site.health()["outdated"]
        assert "lacks the newer data" in site.get("/")[1]
        eventually(lambda: "merge of the shipped data was killed by signal 9" in site.log.read_text())


def test_a_dead_worker_is_replaced_and_none_outlives_a_killed_server(loaded_home):
    with loaded_home.serving() as site:
        first = eventually(lambda: site.companion("worker"))
        os.kill(first, signal.SIGKILL)
        eventually(lambda: not is_running(first))
        second = eventually(lambda: site.companion("worker"))
        assert "The job worker was killed by signal 9" in site.log.read_text()
        eventually(lambda: not site.health()["worker_down"])

        site.server.kill()
        eventually(lambda: not is_running(second))


def test_a_stopped_server_takes_its_worker_along_and_starts_no_other(loaded_home):
    with loaded_home.serving() as site:
        worker = eventually(lambda: site.companion("worker"))
    assert (site.server.returncode, is_running(worker)) == (0, False)
    assert "Another starts" not in site.log.read_text()


def test_gunicorn_on_a_fresh_home_says_what_to_run_and_works_once_that_is_done(empty_home):
    with empty_home.serving(command=GUNICORN) as site:
        for path in ("/", "/api/v1/patches/", "/healthz"):
            status, answer = site.get(path)
            assert (status, "patchatlas load" in answer) == (503, True)
        empty_home.output("migrate")
        assert "The catalog is empty" in site.get("/")[1]
        empty_home.output("load")
        assert (site.health()["status"], features(site)) == ("ok", ["kernels-fast-mlp"])
