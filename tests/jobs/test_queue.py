from datetime import timedelta

import pytest
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from catalog.jobs.queue import MAX_LOST_WORKERS, enqueue, forget_old, reclaim_lost
from catalog.jobs.record import Attempt
from catalog.models import Job, JobKind

pytestmark = pytest.mark.django_db


@pytest.fixture
def job():
    return enqueue(JobKind.COMMIT, "acme/fastllm")[0]


def take(job, *, start=True):
    job.refresh_from_db()
    DBTaskResult.objects.ready().get(id=job.task_id).claim("worker")
    assert not start or Attempt(job.id, job.task_id).start()


def an_hour_passes():
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    reclaim_lost()


def test_a_living_lease_and_a_long_wait_are_left_alone(job):
    an_hour_passes()
    take(job)
    reclaim_lost()

    assert (Job.objects.get().state, DBTaskResult.objects.count()) == ("running", 1)


def test_a_job_that_was_taken_and_never_started_is_queued_again(job):
    take(job, start=False)
    an_hour_passes()

    assert str(DBTaskResult.objects.ready().get().id) == Job.objects.get().task_id != job.task_id
    assert not DBTaskResult.objects.running().exists()


def test_a_job_that_keeps_losing_workers_fails(job):
    for _ in range(MAX_LOST_WORKERS):
        take(job)
        an_hour_passes()

    assert Job.objects.get().state == "failed"
    assert not DBTaskResult.objects.ready().exists()


def test_old_jobs_are_forgotten_unless_held():
    for state in ("done", "held"):
        Job.objects.create(
            kind="commit", subject="a/b", state=state, finished_at=timezone.now() - timedelta(days=91)
        )
    forget_old()

    assert Job.objects.get().state == "held"
