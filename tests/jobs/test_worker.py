"""Real worker processes, on whichever database the tests run on."""

import pytest
from django_tasks_db.models import DBTaskResult

from catalog.jobs.queue import enqueue
from catalog.models import Change, IndexedRelease, Job, JobKind, Patch, Snapshot, Target
from catalog.queries import symbols
from tests.curating import PROJECT, load_rows
from tests.jobs.world import wait_for

NAMES = ["LlamaMLP", "LlamaRMSNorm"]


def queue_scan(world, project=PROJECT, **options):
    world.declare(project)
    world.commit(NAMES, project, **options)
    return enqueue(JobKind.COMMIT, project, "curator")[0]


def assert_done_once(jobs=1):
    assert [job.log.count("Patches: 2 new") for job in Job.objects.filter(state="done")] == [1] * jobs
    assert (Snapshot.objects.count(), Patch.objects.count(), Change.objects.count()) == (
        jobs,
        2 * jobs,
        2 * jobs,
    )
    assert not DBTaskResult.objects.running().exists()


def test_a_worker_killed_in_mid_scan_loses_nothing(world, workers):
    queue_scan(world, padding="def unrelated(x):\n    return x.transformers + 1\n" * 20_000)
    doomed = workers.start()
    wait_for(lambda: "Scanning" in Job.objects.get().log)
    doomed.kill()
    doomed.wait()
    assert (Job.objects.get().state, Patch.objects.count()) == ("running", 0)

    workers.drain(lease_seconds=2)
    assert_done_once()
    assert Job.objects.get().lost_workers == 1


def test_a_stopped_worker_hands_its_job_back(world, workers):
    queue_scan(world)
    world.gate().touch()
    stopped = workers.start()
    wait_for(world.requests)
    stopped.terminate()

    assert stopped.wait(60) == 0
    assert Job.objects.values_list("state", "lost_workers").get() == ("queued", 0)
    world.gate().unlink()
    workers.drain()
    assert_done_once()


def test_two_workers_share_the_queue(world, workers):
    projects = [f"acme/project{number}" for number in range(6)]
    for project in projects:
        queue_scan(world, project)
        world.gate(project).touch()
    both = [workers.start("--until-empty") for _ in range(2)]
    wait_for(lambda: Job.objects.filter(state="running").count() == 2)
    for project in projects:
        world.gate(project).unlink()

    assert [worker.wait(180) for worker in both] == [0, 0]
    assert_done_once(len(projects))
    assert [job.log.count("Started") for job in Job.objects.all()] == [1] * len(projects)
    assert len({worker for task in DBTaskResult.objects.all() for worker in task.worker_ids}) == 2


def test_a_job_past_its_time_fails_and_its_lease_held_until_then(world, workers):
    queue_scan(world)
    world.gate().touch()
    workers.drain(seconds=2, lease_seconds=1)

    job = Job.objects.get()
    assert (job.state, job.lost_workers) == ("failed", 0)
    assert "limit of 2 seconds" in job.outcome
    assert job.heartbeat_at > DBTaskResult.objects.get().started_at


def test_a_job_past_its_memory_fails_alone(world, workers):
    queue_scan(world, "acme/huge", padding="transformers = [1, 2, 3, 4, 5, 6, 7, 8, 9]\n" * 80_000)
    queue_scan(world)
    workers.drain(megabytes=250)

    assert "limit of 250 MB" in Job.objects.get(state="failed", subject="acme/huge").outcome
    assert_done_once()


@pytest.fixture
def own_home(settings, tmp_path):
    """This process will take over the worker's new index, which other tests must not see."""
    settings.HOME = tmp_path / "web-home"
    settings.HOME.mkdir()
    yield
    symbols._opened.cache_clear()


def test_a_new_upstream_release_is_indexed_and_reaches_the_feed(world, workers, own_home, client):
    load_rows("PeftModel.forward = forward")
    files = {
        "peft/__init__.py": "from .peft_model import PeftModel",
        "peft/peft_model.py": "class PeftModel: pass",
    }
    world.publish("peft", "99.0", files)
    for _ in range(2):
        enqueue(JobKind.INDEX, "peft")
        workers.drain()

    assert [job.state for job in Job.objects.order_by("id")] == ["done", "skipped"]
    assert Target.objects.get().upstream_since == "99.0"
    assert IndexedRelease.objects.exclude(arrived_at=None).get().version == "99.0"
    assert "peft 99.0: 1 name removed" in client.get("/changes/feed.atom").text
