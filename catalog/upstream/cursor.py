"""Read the index at one release, while noting over which releases the answers stay the same."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from catalog.upstream.bindings import Binding
from catalog.upstream.database import Database, Timeline

T = TypeVar("T")
MAX_DEPTH = 60
_POSITION = itemgetter(0)

# For each question, its answers so far: first position, end position, answer.
Memory = dict[Hashable, tuple[tuple[int, int, Any], ...]]


class ReleaseCursor:
    """A reader of the index at one release, which notes over which releases its answers hold.

    Whatever was read through it also holds at every position from `start` up to, but not at, `end`. A name's
    history thus takes one look-up for each change, not one for each release.
    """

    def __init__(self, database: Database, memory: Memory, library: str, position: int) -> None:
        self.database, self.library, self.position = database, library, position
        self._memory = memory
        self._count = len(database.versions[library])
        self.start, self.end = 0, self._count
        self._open: set[Hashable] = set()
        self._loops = 0

    def binding(self, module: str, scope: str, name: str) -> Binding | None:
        """Return what a name is bound to in this release, or None if it is not bound."""
        return self.read(self.database.timeline(module, scope, name))

    def read(self, timeline: Timeline) -> Binding | None:
        """Return a timeline's binding in this release, and narrow `start` and `end` to where that holds."""
        if not timeline:
            return None
        after = bisect_right(timeline, self.position, key=_POSITION)
        if after < len(timeline) and timeline[after][0] < self.end:
            self.end = timeline[after][0]
        if not after:
            return None
        start, binding = timeline[after - 1]
        if start > self.start:
            self.start = start
        return binding

    def recall(self, question: Hashable, work_out: Callable[[], T], on_loop: T) -> T:
        """Return the remembered answer, or else work it out.

        A question that leads back to itself gets `on_loop`.
        """
        answer: T
        for start, end, answer in self._memory.get(question, ()):  # noqa: B007
            if start <= self.position < end:
                break
        else:
            if question in self._open or len(self._open) > MAX_DEPTH:
                self._loops += 1
                return on_loop
            start, end, answer = self._learn(question, work_out)
        if start > self.start:
            self.start = start
        if end < self.end:
            self.end = end
        return answer

    def _learn(self, question: Hashable, work_out: Callable[[], T]) -> tuple[int, int, T]:
        """Work an answer out and remember it. Return it after the start and end of where it holds."""
        outer, loops = (self.start, self.end), self._loops
        self.start, self.end = 0, self._count
        self._open.add(question)
        answer = work_out()
        self._open.remove(question)
        learnt = (self.start, self.end, answer)
        # An answer from inside a loop depends on where the loop was entered.
        if loops == self._loops:
            self._memory[question] = (learnt, *self._memory.get(question, ()))
        self.start, self.end = outer
        return learnt
