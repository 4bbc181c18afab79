"""The processes that `serve` runs beside the site: the merge of the shipped data, then the job worker."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import catalog
from catalog.management.cli import main
from catalog.status import Flag

STOP_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 60
_WATCH_SECONDS = 0.2
logger = logging.getLogger(__name__)


class Companions:
    """Runs the merge and then the worker, one at a time: on SQLite no job could save during a merge.

    With `retry_merge` a merge that fails is started again, for a catalog that is not whole without it.
    """

    def __init__(self, *, merge: bool, retry_merge: bool, with_worker: bool) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._retry_merge = retry_merge
        self._with_worker = with_worker
        self._started_at = self._next_start = self._pause = 0.0
        Flag.MERGING.set(merge)

    def keep_running(self) -> None:
        """Start the process that is due. The server calls this about once a second."""
        self.notice_end()
        if self.process or time.monotonic() < self._next_start:
            return
        if Flag.MERGING.is_set():
            self._start("load", "--if-newer")
        elif self._with_worker:
            self._start("worker")

    def notice_end(self) -> None:
        """If the process has ended, say so, and decide when the next one starts."""
        if self.process and (status := self.process.poll()) is not None:
            self.process = None
            self._ended(
                f"was killed by signal {-status}" if status < 0 else f"ended with status {status}", status
            )

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
            self.process.kill()

    def _start(self, *arguments: str) -> None:
        self._started_at = time.monotonic()
        try:
            self.process = start_companion(*arguments)
        except OSError as error:
            self._ended(f"could not be started ({error.strerror})", 1)
        else:
            Flag.WORKER_DOWN.set(False)

    def _ended(self, how: str, status: int) -> None:
        is_merge = Flag.MERGING.is_set()
        if is_merge and not (status and self._retry_merge):
            Flag.MERGING.set(False)
            if status:
                logger.error("The merge of the shipped data %s. `patchatlas load` tries it again.", how)
            return
        # A process that keeps failing is tried less and less often.
        has_worked = time.monotonic() - self._started_at > _LONGEST_PAUSE_SECONDS
        self._pause = 1 if has_worked else min(max(2 * self._pause, 1), _LONGEST_PAUSE_SECONDS)
        self._next_start = time.monotonic() + self._pause
        Flag.WORKER_DOWN.set(not is_merge)
        process = "load of the history" if is_merge else "job worker"
        logger.warning("The %s %s. Another starts in %d s.", process, how, self._pause)


def start_companion(*arguments: str) -> "subprocess.Popen[bytes]":
    """Start one of our commands in a process that ends with this one, even if this one is killed."""
    root = str(Path(catalog.__file__).parents[1])
    path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
    program = f"from {__name__} import accompany; accompany({os.getpid()})"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", program, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        env=os.environ | {"PYTHONPATH": path},
    )


def accompany(server: int) -> None:
    """Run the command on the command line, for no longer than the process with this id lives."""
    threading.Thread(target=_end_with, args=(server,), daemon=True).start()
    main()


def _end_with(server: int) -> None:
    """Wait until the server has gone, and then end this process."""
    while os.getppid() == server:  # an orphan gets another parent
        time.sleep(_WATCH_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)  # a worker then hands its job back
    time.sleep(STOP_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)
