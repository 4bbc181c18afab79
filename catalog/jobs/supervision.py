"""Runs a job in a child process, within its limits, while the worker keeps the lease alive."""

import logging
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.db import OperationalError, connections

from catalog.jobs.record import Attempt, LeaseLostError
from catalog.jobs.work import perform
from catalog.models import JobState
from catalog.sources.source import MEGABYTE

# Set by a signal handler, for which a lock, as in threading.Event, is not safe.
stop_signals: list[int] = []

_GRACE_SECONDS = 3
_POLL_SECONDS = 0.2
_BEATS_PER_LEASE = 6
_OUT_OF_MEMORY = 75
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
logger = logging.getLogger(__name__)


def supervise(attempt: Attempt) -> bool:
    """Run an attempt in a child process. Return False if the worker was told to stop first."""
    with tempfile.TemporaryDirectory(prefix="patchatlas-job-", ignore_cleanup_errors=True) as scratch:
        connections.close_all()  # the child must not share one
        child = multiprocessing.get_context("fork").Process(target=_child, args=(attempt, scratch))
        started = time.monotonic()
        child.start()
        try:
            _watch(attempt, child, started + settings.JOB_SECONDS)
        finally:
            _end(child)
    if stop_signals:
        return False
    with suppress(LeaseLostError):  # as when the child has finished the job itself
        attempt.finish(JobState.FAILED, _cause(child.exitcode, time.monotonic() - started))
    return True


def _watch(attempt: Attempt, child: BaseProcess, deadline: float) -> None:
    """Renew the lease until the child ends, the deadline passes, the job is lost or the worker must stop."""
    renewed = time.monotonic()
    while child.is_alive() and not stop_signals and time.monotonic() < deadline:
        child.join(_POLL_SECONDS)
        if time.monotonic() - renewed > settings.JOB_LEASE_SECONDS / _BEATS_PER_LEASE:
            renewed = time.monotonic()
            try:
                if not attempt.renew_lease():
                    child.join(_GRACE_SECONDS)  # it has finished the job, or the job is another's now
                    return
            except OperationalError as error:
                logger.warning("Could not renew the lease of job %s: %s", attempt.job_id, error)
                connections.close_all()


def _end(child: BaseProcess) -> None:
    """End the child and its group. First gently, so that it stops git, which has a session of its own."""
    child.terminate()
    child.join(_GRACE_SECONDS)
    if child.pid:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.join()


def _cause(status: int | None, seconds: float) -> str:
    """Return why a child ended without finishing its job, in words."""
    if seconds >= settings.JOB_SECONDS:
        return f"It took more than the limit of {settings.JOB_SECONDS} seconds (PATCHATLAS_JOB_SECONDS)."
    limit = f"the limit of {settings.JOB_MEGABYTES} MB (PATCHATLAS_JOB_MEGABYTES)"
    if status == _OUT_OF_MEMORY:
        return f"It needed more memory than {limit}."
    return f"Its process ended with status {status}. It may have been killed, or have reached {limit}."


def _child(attempt: Attempt, scratch: str) -> None:
    """Do the job, in the child process and under its limits."""
    os.setsid()  # pip and the scanner's helpers can then be ended together with it
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The worker may be waiting for a lock that this process holds, and so miss the deadline.
    signal.alarm(settings.JOB_SECONDS + _GRACE_SECONDS)
    threading.Thread(target=_guard, daemon=True).start()
    tempfile.tempdir = os.environ["TMPDIR"] = scratch
    # The guard cannot watch git, pip or one long parse. This ceiling holds for them too.
    ceiling = 2 * settings.JOB_MEGABYTES * MEGABYTE
    with suppress(ValueError):  # a lower limit holds already
        resource.setrlimit(resource.RLIMIT_DATA, (ceiling, ceiling))
    try:
        perform(attempt)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)  # a killed worker cannot
    connections.close_all()


def _guard() -> None:
    """End the child when it has used too much memory, or when its worker is gone."""
    worker = multiprocessing.parent_process()
    while worker and worker.is_alive():
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT > settings.JOB_MEGABYTES * MEGABYTE:
            os._exit(_OUT_OF_MEMORY)
        worker.join(_POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)
