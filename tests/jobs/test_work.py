from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from catalog.jobs import work
from catalog.jobs.queue import enqueue
from catalog.jobs.record import Attempt
from catalog.models import Edit, Job, JobKind, Patch, Repository, Snapshot
from tests.curating import PROJECT, patch_of
from tests.jobs.world import run_here, source_of

pytestmark = pytest.mark.django_db
TEN = [f"Llama{number}" for number in range(10)]
PACKAGE = {"fastllm/__init__.py": "", "fastllm/patch.py": source_of(["LlamaMLP"])}


def refresh(*names):
    output = StringIO()
    call_command("refresh", *names, stdout=output)
    return output.getvalue()


def rescan():
    refresh(PROJECT)
    return [(job.state, job.outcome) for job in run_here()]


def test_refresh_queues_each_source_and_each_library_once(world, index):
    world.declare(distribution="fastllm")
    world.declare("acme/other")
    count = 3 + len(index.libraries())

    assert f"{count} queued, 0 in" in refresh()
    assert f"0 queued, {count} in" in refresh()
    assert set(Job.objects.exclude(kind="index").values_list("kind", "subject")) == {
        ("commit", PROJECT),
        ("wheel", PROJECT),
        ("commit", "acme/other"),
    }


def test_an_unknown_name_queues_nothing(world):
    world.declare()
    with pytest.raises(CommandError, match="'acme/typo' is not a repository") as error:
        refresh(PROJECT.upper(), "acme/typo")

    assert (error.value.returncode, Job.objects.count()) == (2, 0)


def test_a_commit_is_scanned_once_and_then_not_even_fetched(world):
    world.declare()
    commit = world.commit(["LlamaMLP"])
    assert rescan() == [("done", "Patches: 1 new, 0 gone.")]
    assert patch_of("LlamaMLP").commit == commit

    asked = len(world.requests())
    assert rescan() == [("skipped", f"Commit {commit[:10]} is scanned already.")]
    assert len(world.requests()) == asked + 1


def test_a_patch_that_goes_keeps_its_page_and_returns_with_its_id(world, client):
    world.declare()
    for names, state in ((["LlamaMLP"], "current"), ([], "removed"), (["LlamaModel", "LlamaMLP"], "current")):
        world.commit(names)
        rescan()
        assert patch_of("LlamaMLP").state == state
        assert client.get(patch_of("LlamaMLP").get_absolute_url()).status_code == 200


def test_an_unreachable_source_fails_alone_with_its_cause(world):
    world.declare("acme/deleted")
    world.declare()
    world.commit(["LlamaMLP"])
    refresh("acme/deleted", PROJECT)
    failed, done = run_here()

    assert (failed.state, done.state) == ("failed", "done")
    assert "No git repository was found" in failed.outcome
    assert failed.outcome in failed.log


@pytest.mark.parametrize("requested_by", ["", "curator"])
@pytest.mark.parametrize("url", ["https://elsewhere.test/acme/fastllm", "http://git.test/acme/fastllm"])
def test_git_is_never_run_for_another_host_or_scheme(world, url, requested_by):
    world.declare(url=url)
    enqueue(JobKind.COMMIT, PROJECT, requested_by)
    [job] = run_here()

    assert (job.state, world.requests()) == ("failed", [])
    assert "only https URLs on git.test" in job.outcome


def test_a_drastic_commit_is_held_once_and_a_later_one_takes_its_place(world):
    world.declare()
    world.commit(TEN)
    rescan()
    world.commit([])
    assert [state for _ in range(2) for state, _ in rescan()] == ["held", "skipped"]
    assert Repository.objects.get().patch_count == 10

    world.commit(TEN[1:])
    assert rescan() == [("done", "Patches: 0 new, 1 gone.")]
    assert not Job.objects.filter(state="held").exists()


def scan_wheel():
    enqueue(JobKind.WHEEL, PROJECT)
    return run_here()[0]


def test_the_newest_wheel_is_scanned_once(world):
    world.declare(distribution="fastllm", import_packages=["fastllm"])
    for version in ("1.9", "1.10"):
        world.publish("fastllm", version, PACKAGE)

    assert [scan_wheel().state for _ in range(2)] == ["done", "skipped"]
    assert Snapshot.objects.get().ref == patch_of("LlamaMLP").release == "1.10"


def test_a_strangers_wheel_is_refused(world):
    world.declare(distribution="fastllm", import_packages=["acme"])
    world.publish("fastllm", "1.0", PACKAGE, link="https://github.com/stranger/fastllm")

    assert "may be a stranger's" in scan_wheel().outcome
    assert not Patch.objects.exists()


def test_a_project_without_wheels_is_no_failure(world):
    world.declare(distribution="fastllm")

    assert scan_wheel().state == "skipped"


def test_a_package_brings_its_repository(world):
    world.publish("fastllm", "1.0", PACKAGE, link=f"https://github.com/{PROJECT}.git")
    enqueue(JobKind.PACKAGE, "fastllm", "curator")

    assert run_here()[0].state == "done"
    assert Repository.objects.values_list("name", "distribution", "patch_count").get() == (
        PROJECT,
        "fastllm",
        1,
    )
    assert Edit.objects.get().author == "curator"


@pytest.mark.parametrize(
    ("link", "message"), [(None, "names no GitHub repository"), (f"https://github.com/{PROJECT}", "already")]
)
def test_a_package_that_has_no_repository_of_its_own_adds_nothing(world, link, message):
    world.declare()
    world.publish("fork", "1.0", PACKAGE, link=link)
    enqueue(JobKind.PACKAGE, "fork", "curator")

    assert message in run_here()[0].outcome
    assert (Repository.objects.count(), Patch.objects.count()) == (1, 0)


def test_an_unexpected_error_fails_the_job_and_is_logged(world, monkeypatch):
    world.declare()
    world.commit(["LlamaMLP"])
    monkeypatch.setattr(work, "scan_source", lambda *_, **__: 1 / 0)

    assert rescan()[0][0] == "failed"
    assert "ZeroDivisionError: division by zero" in Job.objects.get().log


def test_an_attempt_that_lost_its_lease_saves_nothing(world, monkeypatch):
    world.declare()
    world.commit(["LlamaMLP"])
    job, _ = enqueue(JobKind.COMMIT, PROJECT)
    attempt, scan = Attempt(job.id, job.task_id), work._scan

    def scan_and_be_replaced(*arguments):
        found = scan(*arguments)
        Job.objects.update(task_id="another")
        return found

    monkeypatch.setattr(work, "_scan", scan_and_be_replaced)
    assert attempt.start()
    assert not attempt.start()
    work.perform(attempt)

    assert (Job.objects.get().state, Patch.objects.count()) == ("running", 0)
