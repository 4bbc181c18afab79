"""gunicorn, with a job worker beside it."""

import ctypes
import gc
import platform
import sys
import threading
from typing import Any

from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from catalog.code_stamp import code_stamp
from catalog.domain import limits
from catalog.management.companions import STOP_SECONDS, Companions
from catalog.middleware.outages import note_failure
from catalog.queries.auditing.warming import warm_up
from catalog.queries.shipped import lacks_history, shipped_fingerprint
from catalog.queries.soundness import check_every_page
from catalog.queries.symbols import current_index

# With threads, a long export is not cut off at gunicorn's timeout. Audits can take only half of them.
_THREADS = 2 * limits.AUDITS_AT_ONCE
# A page gives up the interpreter for each row that it fetches, and would wait out an audit's turn each time.
_TURN_SECONDS = 0.0002
# Reading a scan makes many objects and hardly any garbage. The default, 700, has the collector run all along.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_READ_AHEAD_AFTER_SECONDS = 0.5
_M_ARENA_MAX = -8  # the option's number in glibc's malloc.h


class Server(BaseApplication):
    """The site under gunicorn. `Companions` explains the keywords."""

    def __init__(
        self,
        address: str,
        processes: int,
        *,
        with_worker: bool,
        merge: bool = False,
        retry_merge: bool = False,
    ) -> None:
        self.companions = Companions(merge=merge, retry_merge=retry_merge, with_worker=with_worker)
        self.options = {
            "bind": address,
            "workers": processes,
            "threads": _THREADS,
            "preload_app": True,
            "loglevel": "warning",
            "control_socket_disable": True,
            "limit_request_line": limits.REQUEST_LINE_BYTES,
            "graceful_timeout": STOP_SECONDS,
            "post_worker_init": _read_ahead_soon,
            "on_exit": lambda arbiter: self.companions.stop(),
        }
        super().__init__()  # type: ignore[no-untyped-call]

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)  # type: ignore[union-attr]

    def load(self) -> Any:
        """Return the application, with all that its processes can share. This runs once, before the fork."""
        from catalog.wsgi import application

        sys.setswitchinterval(_TURN_SECONDS)
        gc.disable()  # what is built here is kept, so collecting would only delay the start
        get_resolver().url_patterns  # noqa: B018
        current_index()
        code_stamp()
        shipped_fingerprint()
        connections.close_all()
        gc.freeze()  # so that the workers go on sharing this memory, and collect only their own
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        return application

    def run(self) -> None:
        if platform.libc_ver()[0] == "glibc":
            # It would reserve 64 MB of address space for each thread, which `ulimit -v` counts.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
        _Arbiter(self).run()  # type: ignore[no-untyped-call]


class _Arbiter(Arbiter):
    """gunicorn's master process, which looks after the companions as it does after its own workers."""

    def manage_workers(self) -> None:
        super().manage_workers()  # type: ignore[no-untyped-call]
        self.app.companions.keep_running()

    def reap_workers(self) -> None:
        self.app.companions.notice_end()  # first, since gunicorn collects the status of every child
        super().reap_workers()  # type: ignore[no-untyped-call]


def _read_ahead_soon(worker: Any) -> None:
    """Start reading ahead in a thread, so that neither the start nor the first audit waits."""
    timer = threading.Timer(_READ_AHEAD_AFTER_SECONDS, _read_ahead, [worker.age == 1])
    timer.daemon = True
    timer.start()


def _read_ahead(is_first_process: bool) -> None:
    """Read what the first audit needs, and in one process check the database for damage."""
    try:
        if not lacks_history():  # or else the merge would soon discard what was read
            warm_up()
        current_index().inheritors("transformers.PreTrainedModel")
        if is_first_process:
            check_every_page()  # so that /healthz knows of damage before a visitor meets it
    except Exception as error:
        if not note_failure(error):
            raise
    finally:
        connections.close_all()
