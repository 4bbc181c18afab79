"""The worker's loop: the library runs each task, and between tasks lost jobs are taken back."""

import logging
import os
import signal
import socket
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, close_old_connections, connections
from django.utils import timezone
from django_tasks import DEFAULT_TASK_BACKEND_ALIAS
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from catalog.jobs.queue import reclaim_lost
from catalog.jobs.supervision import stop_signals
from catalog.models import Job
from catalog.models.jobs import ACTIVE

_IDLE_SECONDS = 0.5
_OUTAGE_SECONDS = 5
logger = logging.getLogger(__name__)


def work(report: Callable[[Job], None], *, until_empty: bool = False) -> None:
    """Run jobs until SIGTERM or SIGINT, which puts the job at hand back into the queue."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: stop_signals.append(number))
    name = f"{socket.gethostname()[:50]}:{os.getpid()}"
    while not stop_signals:
        try:
            close_old_connections()
            if until_empty and not Job.objects.filter(state__in=ACTIVE).exists():
                return
            reclaim_lost()
            # Looking first spares an idle worker the write lock that the library's look takes on SQLite.
            if DBTaskResult.objects.ready().exists():
                _run_one(name, report)
            else:
                time.sleep(_IDLE_SECONDS)
        except (OperationalError, InterfaceError) as error:
            if until_empty:
                raise
            logger.warning("The database is unavailable, and the worker waits for it: %s", error)
            connections.close_all()
            time.sleep(_OUTAGE_SECONDS)


def _run_one(name: str, report: Callable[[Job], None]) -> None:
    """Have the library run one task, and report its job."""
    began = timezone.now()
    Worker(
        queue_names=["*"],
        excluded_queue_names=[],
        backend_name=DEFAULT_TASK_BACKEND_ALIAS,
        worker_id=name,
        interval=0,
        batch=True,
        max_tasks=1,
        startup_delay=False,
    ).run()
    started_since = DBTaskResult.objects.filter(started_at__gte=began)
    for task_id, workers in started_since.values_list("id", "worker_ids"):
        if name in workers and (job := Job.objects.filter(task_id=str(task_id)).first()):
            report(job)
