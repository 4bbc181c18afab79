"""Scans side by side, each in a child process.

A child leaves without freeing its millions of syntax nodes, which saves time and returns all its memory.
"""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING

from catalog.cores import cores
from catalog.domain.errors import InputError
from catalog.scanner import limits
from catalog.scanner.cache import FinishedScan

if TYPE_CHECKING:
    from catalog.scanner.pending import PendingScan

Progress = Callable[[int, float], object]
"""Told a scan's position in the list, and the share of it that is done."""

_PROGRESS_REPORTS = 50
_OUT_OF_MEMORY = 12


def finish_all(work: Iterable["FinishedScan | PendingScan"], progress: Progress) -> list[FinishedScan]:
    """Return the finished scans in the order given.

    While `work` still opens sources, the other cores scan the first ones.
    """
    # One more than there are cores, which evens out their ends.
    at_once = min(cores() + 1, limits.SCANS_AT_ONCE) if cores() > 1 else 1
    done: dict[int, FinishedScan] = {}
    waiting: list[tuple[int, PendingScan]] = []
    with closing(_Children()) as children:
        for at, each in enumerate(work):
            if isinstance(each, FinishedScan):
                done[at] = each
            elif children.busy < min(cores(), at_once) - 1:
                children.start(at, each)
            else:
                waiting.append((at, each))
        waiting.sort(key=lambda item: item[1].size)  # the largest go first, so that no core idles at the end
        while waiting or children.busy:
            while waiting and children.busy < at_once:
                children.start(*waiting.pop())
            for at, message in children.messages():
                if isinstance(message, FinishedScan):
                    done[at] = message
                else:
                    progress(at, message)
    return [done[at] for at in sorted(done)]


class _Children:
    """The child processes, each of which runs one scan and reports through a pipe."""

    def __init__(self) -> None:
        self._running: dict[Connection, tuple[int, BaseProcess]] = {}
        self._started: list[BaseProcess] = []

    @property
    def busy(self) -> int:
        return len(self._running)

    def start(self, at: int, pending: "PendingScan") -> None:
        context = multiprocessing.get_context("fork")
        reader, writer = context.Pipe(duplex=False)
        child = context.Process(target=_run_in_child, args=(pending, reader, writer))
        child.start()
        writer.close()
        self._running[reader] = at, child
        self._started.append(child)

    def messages(self) -> Iterator[tuple[int, FinishedScan | float]]:
        """Wait for some children, and yield each one's position with its scan or the share that is done."""
        ready = wait(self._running)
        for pipe in [each for each in self._running if each in ready]:
            at, child = self._running[pipe]
            message = _receive(pipe, child)
            if isinstance(message, FinishedScan):
                del self._running[pipe]
                pipe.close()
            yield at, message

    def close(self) -> None:
        for child in self._started:
            child.kill()
            child.join()


def _run_in_child(pending: "PendingScan", reader: Connection, writer: Connection) -> None:
    """Run a scan in a child process, and send its progress and result to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    gc.disable()
    reader.close()

    def report(done: int, total: int) -> None:
        if done % (total // _PROGRESS_REPORTS + 1) == 0:
            writer.send(done / total)

    with suppress(BrokenPipeError):  # the parent was killed
        try:
            writer.send(pending.run(report))
        except MemoryError:
            os._exit(_OUT_OF_MEMORY)  # there may be no room even for a message


def _receive(pipe: Connection, child: BaseProcess) -> FinishedScan | float:
    """Return a child's next message, or raise an error that says why it died."""
    try:
        message: FinishedScan | float = pipe.recv()
    except (EOFError, OSError):
        child.join()
        if child.exitcode == _OUT_OF_MEMORY:
            raise InputError("The scan ran out of memory. Give it more, or scan a part of it.") from None
        cause = "was killed, perhaps for want of memory" if (child.exitcode or 0) < 0 else "failed"
        raise InputError(f"The scan {cause}.") from None
    return message
