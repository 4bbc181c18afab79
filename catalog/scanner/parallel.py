"""Scans side by side, each in a child process.

A child leaves without freeing its millions of syntax nodes, which saves time and returns all its memory.
"""

import gc
import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess

from catalog.cores import cores
from catalog.domain.errors import InputError
from catalog.scanner import limits
from catalog.scanner.cache import FinishedScan
from catalog.scanner.pending import PendingScan

Progress = Callable[[int, float], object]
"""Told a scan's position in the list, and the share of it that is done."""

_PROGRESS_REPORTS = 50


def finish_all(work: Sequence[FinishedScan | PendingScan], progress: Progress) -> list[FinishedScan]:
    """The scans in the order given. The largest start first, so that no core idles at the end."""
    done = {at: each for at, each in enumerate(work) if isinstance(each, FinishedScan)}
    waiting = [(at, each) for at, each in enumerate(work) if isinstance(each, PendingScan)]
    waiting.sort(key=lambda item: item[1].size)
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    children: list[BaseProcess] = []
    try:
        while waiting or running:
            while waiting and _has_room(len(running), len(waiting)):
                at, pending = waiting.pop()
                pipe, child = _start(pending)
                running[pipe] = at, child
                children.append(child)
            ready = wait(running)
            for pipe in [each for each in running if each in ready]:
                at, child = running[pipe]
                message = _receive(pipe, child)
                if isinstance(message, FinishedScan):
                    done[at] = message
                    del running[pipe]
                    pipe.close()
                else:
                    progress(at, message)
    finally:
        for child in children:
            child.kill()
            child.join()
    return [done[at] for at in range(len(work))]


def _has_room(running: int, waiting: int) -> bool:
    """The last scan shares a core rather than run on alone when the others are done."""
    return running < min(cores() + (waiting == 1 and cores() > 1), limits.SCANS_AT_ONCE)


def _start(pending: PendingScan) -> tuple[Connection, BaseProcess]:
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(pending, reader, writer))
    child.start()
    writer.close()
    return reader, child


def _work(pending: PendingScan, reader: Connection, writer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()
    reader.close()

    def report(done: int, total: int) -> None:
        if done % (total // _PROGRESS_REPORTS + 1) == 0:
            writer.send(done / total)

    with suppress(BrokenPipeError):  # the parent was killed
        writer.send(pending.run(report))


def _receive(pipe: Connection, child: BaseProcess) -> FinishedScan | float:
    try:
        message: FinishedScan | float = pipe.recv()
    except (EOFError, OSError):
        child.join()
        cause = "was killed, perhaps for want of memory" if (child.exitcode or 0) < 0 else "failed"
        raise InputError(f"The scan {cause}.") from None
    return message
