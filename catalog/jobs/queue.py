"""Puts jobs into the queue, and back into it when their worker is gone."""

from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django_tasks import TaskContext, TaskResultStatus, task
from django_tasks_db.models import DBTaskResult

from catalog.jobs.record import Attempt, log_line
from catalog.models import Job, JobKind, JobState, Repository
from catalog.models.jobs import ACTIVE

MAX_LOST_WORKERS = 3
KEPT_FOR = timedelta(days=90)


@task(takes_context=True)
def run_job(context: TaskContext, /, job_id: int) -> None:
    """Run a job, unless another task has taken it over."""
    from catalog.jobs.supervision import supervise  # only a worker pays for importing the scanner

    attempt = Attempt(job_id, context.task_result.id)
    if attempt.start() and not supervise(attempt):
        _requeue(attempt.rows(), "The worker was stopped, so the job waits for the next.")


def enqueue(kind: JobKind, subject: str, requested_by: str = "") -> tuple[Job, bool]:
    """Return the job for this work, and whether it is new: the same work is never in the queue twice."""
    while True:
        if waiting := Job.objects.filter(kind=kind, subject=subject, state__in=ACTIVE).first():
            return waiting, False
        try:
            with transaction.atomic():
                job = Job.objects.create(
                    kind=kind, subject=subject, requested_by=requested_by, heartbeat_at=Now()
                )
                _give_task(job.id)
        except IntegrityError:
            continue  # another process was first
        return Job.objects.get(id=job.id), True


def enqueue_scans(repository: Repository, requested_by: str = "") -> list[tuple[Job, bool]]:
    """Queue a scan of a project's newest commit, and of its newest wheel if it has any."""
    kinds = [JobKind.COMMIT, JobKind.WHEEL] if repository.distribution else [JobKind.COMMIT]
    return [enqueue(kind, repository.name, requested_by) for kind in kinds]


def reclaim_lost() -> None:
    """Queue again, or fail, the jobs whose lease has expired. The library would leave them running."""
    expired = Job.objects.filter(
        state__in=ACTIVE, heartbeat_at__lt=Now() - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    )
    ready = {str(each) for each in DBTaskResult.objects.ready().values_list("id", flat=True)}
    for job in expired.exclude(task_id__in=ready).defer("log", "held_scan"):
        rows = expired.filter(id=job.id, task_id=job.task_id, state=job.state)
        if job.state == JobState.QUEUED:
            _requeue(rows, "A worker took the job and did not start it.")
        elif job.lost_workers + 1 < MAX_LOST_WORKERS:
            _requeue(rows, "The worker has gone silent, so the job waits for another.", lost=1)
        else:
            outcome = f"{MAX_LOST_WORKERS} workers were lost while they ran this job."
            rows.update(
                state=JobState.FAILED, outcome=outcome, log=log_line(outcome), finished_at=timezone.now()
            )
        _abandon_task(job.task_id)


def forget_old() -> None:
    """Delete the jobs and tasks that ended long ago, except for held scans."""
    long_ago = timezone.now() - KEPT_FOR
    Job.objects.filter(finished_at__lt=long_ago).exclude(state=JobState.HELD).delete()
    DBTaskResult.objects.finished().filter(finished_at__lt=long_ago).delete()


def _requeue(rows: QuerySet[Job], why: str, lost: int = 0) -> None:
    with transaction.atomic():
        job_id = rows.values_list("id", flat=True).first()
        waits = {"state": JobState.QUEUED, "heartbeat_at": Now(), "lost_workers": F("lost_workers") + lost}
        if job_id and rows.update(log=log_line(why), **waits):
            _give_task(job_id)


def _give_task(job_id: int) -> None:
    Job.objects.filter(id=job_id).update(task_id=run_job.enqueue(job_id).id)


def _abandon_task(task_id: str) -> None:
    """Mark a task as failed, once no active job refers to it."""
    if not Job.objects.filter(task_id=task_id, state__in=ACTIVE).exists():
        running = DBTaskResult.objects.running().filter(id=task_id)
        running.update(status=TaskResultStatus.FAILED, finished_at=timezone.now())
