"""The processes that read a large wheel's modules."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from catalog.cores import cores

MAX_WORKERS = 8

# Starts the workers when they are first needed.
LazyPool = Callable[[], ProcessPoolExecutor]


@contextmanager
def worker_pool() -> Iterator[LazyPool]:
    """Provide a function that returns a pool of processes, which start only when it is first called."""
    pools: list[ProcessPoolExecutor] = []

    def pool() -> ProcessPoolExecutor:
        if not pools:
            workers = min(cores(), MAX_WORKERS)
            pools.append(ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker))
        return pools[0]

    try:
        yield pool
    finally:
        for started in pools:
            started.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Prepare a worker: leave Ctrl-C to the parent, collect garbage seldom, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
