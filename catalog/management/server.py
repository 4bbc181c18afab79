"""gunicorn, with a job worker beside it."""

import gc
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

import catalog
from catalog.domain import limits
from catalog.product import product_stamp
from catalog.queries.auditing.warming import warm_up
from catalog.queries.symbols import current_index

_THREADS = 4  # with threads, a long export is not cut off at gunicorn's timeout
_WORKER = [sys.executable, "-P", "-c", "from catalog.management.cli import main; main()", "worker"]
_STOP_SECONDS = 10
_READ_AHEAD_AFTER_SECONDS = 0.5


class Server(BaseApplication):
    def __init__(self, address: str, processes: int, *, with_worker: bool) -> None:
        self.worker: subprocess.Popen[bytes] | None = None
        self.options = {
            "bind": address,
            "workers": processes,
            "threads": _THREADS,
            "preload_app": True,
            "loglevel": "warning",
            "control_socket_disable": True,
            "limit_request_line": limits.REQUEST_LINE_BYTES,
            "graceful_timeout": _STOP_SECONDS,
            "post_worker_init": _read_ahead_soon,
        }
        if with_worker:
            self.options |= {"when_ready": self._start_worker, "on_exit": self._stop_worker}
        super().__init__()  # type: ignore[no-untyped-call]

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)  # type: ignore[union-attr]

    def load(self) -> Any:
        """Runs once, before the fork."""
        from catalog.wsgi import application

        gc.disable()  # what is built here is kept, so collecting would only delay the start
        get_resolver().url_patterns  # noqa: B018
        current_index()
        product_stamp()
        connections.close_all()
        gc.freeze()  # so that the workers go on sharing this memory, and collect only their own
        gc.enable()
        return application

    def _start_worker(self, arbiter: object) -> None:
        root = str(Path(catalog.__file__).parents[1])
        path = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
        self.worker = subprocess.Popen(
            _WORKER, stdin=subprocess.DEVNULL, env=os.environ | {"PYTHONPATH": path}
        )

    def _stop_worker(self, arbiter: object) -> None:
        if self.worker:
            self.worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.worker.wait(_STOP_SECONDS)
            self.worker.kill()


def _read_ahead_soon(worker: object) -> None:
    """Beside the first requests, so that neither the start nor the first audit waits for it."""
    timer = threading.Timer(_READ_AHEAD_AFTER_SECONDS, _read_ahead)
    timer.daemon = True
    timer.start()


def _read_ahead() -> None:
    with suppress(DatabaseError):  # requests report that for themselves
        warm_up()
        current_index().inheritors("transformers.PreTrainedModel")
    connections.close_all()
