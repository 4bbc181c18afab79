"""What the processes of one server tell each other, without a disk or a database, which may have failed."""

import mmap
from enum import IntEnum


class Flag(IntEnum):
    """A yes or no that all of a server's processes share."""

    MERGING = 0  # newer shipped data, or the history, is being merged in the background
    DAMAGE_FOUND = 1  # in the database; it holds until the server is started again
    WORKER_DOWN = 2  # the job worker has ended, and waits to be started again

    def is_set(self) -> bool:
        return bool(_flags[self])

    def set(self, value: bool = True) -> None:
        _flags[self] = value


# Anonymous shared memory: every process that is forked after this import sees the same bytes.
_flags = mmap.mmap(-1, len(Flag))
