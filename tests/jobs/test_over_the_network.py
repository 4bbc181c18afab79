"""From `refresh` to the feed, and each way in which a git host or a package index can fail."""

import os

import pytest

from catalog.domain.errors import InputError
from catalog.jobs.queue import enqueue
from catalog.models import Job, JobKind
from catalog.sources.opening import open_source
from catalog.sources.wheels import NoWheelError, available_versions, fetch_wheel
from tests.curating import PROJECT, patch_of
from tests.jobs.servers import GitHandler, IndexHandler, serving, write_certificate
from tests.jobs.test_work import PACKAGE, refresh, rescan, scan_wheel
from tests.jobs.world import HOST, run_here, source_of
from tests.views.test_changes import feed

pytestmark = pytest.mark.django_db
LOGIN = {"WWW-Authenticate": 'Basic realm="test"'}


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls") / "server.pem")


@pytest.fixture
def forge(world, certificate, monkeypatch, settings):
    with serving(GitHandler, world.root / HOST, certificate) as server:
        monkeypatch.delenv("GIT_EXEC_PATH")
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_SSL_CAINFO", str(certificate))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PATCHATLAS_GIT_HOSTS", server.host)
        settings.GIT_HOSTS = [server.host]
        yield server


@pytest.fixture
def packages(world, monkeypatch):
    with serving(IndexHandler, world.wheels) as server:
        for name in [name for name in os.environ if name.startswith("PIP_") and name != "PIP_CONFIG_FILE"]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://user:secret@{server.host}/simple")
        monkeypatch.setenv("PIP_RETRIES", "0")
        monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


def commit_of(url, commit=None):
    with open_source(url, None, commit=commit) as source:
        return source.info.ref


def test_a_new_commit_reaches_the_feed_and_its_wheel_is_no_second_news(
    world, forge, packages, workers, client
):
    world.declare(url=f"{forge.url}/{PROJECT}", distribution="fastllm")
    commits = []
    for version, names in (("1.0", ["LlamaMLP"]), ("1.1", ["LlamaMLP", "LlamaModel"])):
        commits.append(world.commit(names))
        world.publish("fastllm", version, PACKAGE | {"fastllm/patch.py": source_of(names)})
        refresh(PROJECT)
        workers.drain()

    assert list(Job.objects.values_list("state", flat=True)) == ["done"] * 4
    assert feed(client) == [
        f"{PROJECT} at commit {commits[1][:10]}: 1 patch appeared",
        f"{PROJECT} at commit {commits[0][:10]}: 1 patch found by a first scan",
    ]
    assert patch_of("LlamaModel").get_absolute_url() in client.get("/changes/").text


def test_a_new_wheel_reaches_the_feed_though_the_repository_is_gone(world, forge, packages, client):
    world.declare(url=f"{forge.url}/{PROJECT}", distribution="fastllm", import_packages=["fastllm"])
    for version, names in (("1.0", ["LlamaMLP"]), ("1.1", ["LlamaMLP", "LlamaModel"])):
        world.publish("fastllm", version, PACKAGE | {"fastllm/patch.py": source_of(names)})
        assert [state for state, _ in rescan()] == ["failed", "done"]

    assert feed(client)[0] == f"{PROJECT} at 1.1: 1 patch appeared"


def test_an_index_job_fails_when_the_index_is_down(world, packages):
    packages.answers["/"] = 503, {}
    enqueue(JobKind.INDEX, "peft")
    [job] = run_here()
    assert (job.state, "answered 503" in job.outcome) == ("failed", True)


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [
        (401, LOGIN, "answered 401, so check pip's login for it"),
        (403, {}, "answered 403, so check pip's login for it"),
        (429, {}, "answered 429, so try again later"),
        (503, {}, "answered 503, so try again later"),
        (200, {"Content-Type": "text/plain"}, "answered with something that is no list of files"),
    ],
)
def test_an_index_that_refuses_fails_the_job(world, packages, status, headers, cause):
    world.declare(distribution="fastllm")
    packages.answers["/"] = status, headers
    job = scan_wheel()
    assert (job.state, job.outcome) == (
        "failed",
        f"Could not list the releases of fastllm: the package index {cause} ({packages.host}).",
    )


def test_only_a_package_that_the_index_lacks_is_skipped(world, packages):
    world.declare(distribution="fastllm")
    assert scan_wheel().state == "skipped"


@pytest.mark.parametrize("path", ["/simple/", "/files/"])
def test_a_refused_download_is_no_missing_wheel(world, packages, tmp_path, path):
    world.publish("fastllm", "1.0", PACKAGE)
    packages.answers[path] = 403, {}
    with pytest.raises(InputError, match="answered 403") as failure:
        fetch_wheel("fastllm", "1.0", tmp_path)
    assert not isinstance(failure.value, NoWheelError) and "secret" not in str(failure.value)


def test_a_second_index_that_refuses_does_not_hide_the_first(world, packages, monkeypatch):
    world.publish("fastllm", "1.0", PACKAGE)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{packages.url}/other")
    packages.answers["/other/"] = 403, {}
    assert available_versions("fastllm") == ["1.0"]


def test_servers_that_are_down_are_named(world, forge, packages):
    world.declare(url=f"{forge.url}/{PROJECT}", distribution="fastllm")
    for server in (forge, packages):
        server.shutdown()
        server.server_close()
    assert [(state, "cannot be reached" in outcome) for state, outcome in rescan()] == [("failed", True)] * 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "No git repository was found at {url}. Check the spelling"),
        ((401, LOGIN), "{url} asks for a login, so it is private, mistyped, renamed or deleted."),
        ((403, {}), "The server refuses access to {url}."),
        ((503, {}), "The server of {url} answered 503."),
    ],
)
def test_a_repository_that_cannot_be_had_is_explained(world, forge, answer, cause):
    url = f"{forge.url}/acme/typo"
    world.declare(url=url)
    forge.answers.update({"/": answer} if answer else {})
    [(state, outcome)] = rescan()
    assert state == "failed" and outcome.startswith(cause.format(url=url))
    with pytest.raises(InputError) as failure:
        commit_of(url.replace("://", "://user:secret@"))
    assert str(failure.value) == outcome


def test_an_untrusted_certificate_is_explained(forge, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_SSL_CAINFO", str(write_certificate(tmp_path / "other.pem")))
    with pytest.raises(InputError, match="could not be verified"):
        commit_of(f"{forge.url}/{PROJECT}")


def test_a_renamed_repository_is_followed_by_refresh_and_explained_to_a_curator(world, forge):
    world.declare(url=f"{forge.url}/acme/former")
    world.commit(["LlamaMLP"])
    forge.answers["/acme/former"] = 301, {"Location": f"/{PROJECT}{{rest}}"}
    enqueue(JobKind.COMMIT, PROJECT, "curator")
    assert "/acme/former has moved, perhaps because it was renamed." in run_here()[0].outcome
    assert rescan() == [("done", "Patches: 1 new, 0 gone.")]


def test_a_short_hash_is_found(world, forge):
    old, _ = world.commit(["LlamaMLP"]), world.commit([])
    assert commit_of(f"{forge.url}/{PROJECT}", old[:7]) == old


@pytest.mark.parametrize("commit", ["v9.9", "abcdef12", "1" * 40])
def test_an_unknown_commit_is_named(world, forge, commit):
    world.commit([])
    for place in (f"{forge.url}/{PROJECT}", str(world.root / HOST / PROJECT / ".git")):
        with pytest.raises(InputError) as failure:
            commit_of(place, commit)
        assert str(failure.value) == f"{place} has no commit, branch or tag {commit}."


@pytest.mark.parametrize("way", ["GIT_ASKPASS", "SSH_ASKPASS", "core.askPass"])
def test_no_program_is_started_to_ask_for_a_password(forge, monkeypatch, tmp_path, way):
    prompt = tmp_path / "prompt"
    prompt.write_text(f"#!/bin/sh\ntouch '{tmp_path}/asked'\n")
    prompt.chmod(0o755)
    configured = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": way, "GIT_CONFIG_VALUE_0": prompt}
    for name, value in (configured if "." in way else {way: prompt}).items():
        monkeypatch.setenv(name, str(value))
    forge.answers["/"] = 401, LOGIN
    with pytest.raises(InputError, match="asks for a login"):
        commit_of(f"{forge.url}/{PROJECT}")
    assert not (tmp_path / "asked").exists()
