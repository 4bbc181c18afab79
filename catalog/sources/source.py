"""What every kind of source offers: named files that are read into memory, within limits."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from catalog.domain.errors import InputError
from catalog.domain.scan import Skipped, SourceInfo

MEGABYTE = 1024**2
FILE_BYTES = 4 * MEGABYTE
TOTAL_BYTES = 256 * MEGABYTE
ENTRIES = 500_000

TOO_LARGE = f"larger than {FILE_BYTES // MEGABYTE} MB"


@dataclass(frozen=True, slots=True)
class File:
    """A source's file, read into memory."""

    path: str
    data: bytes


class Tree(Protocol):
    """The files of a folder, an archive or a commit."""

    def paths(self) -> list[str]:
        """Return every file, sorted, with `/` between folders."""

    def read(self, paths: list[str]) -> Iterator[File | Skipped]: ...

    def fingerprint(self, paths: list[str]) -> str:
        """Return text that changes when one of these files does."""


@dataclass(frozen=True)
class Source:
    """Something that can be scanned: its files, and what is known about it."""

    origin: SourceInfo
    """What is known without reading a file."""
    tree: Tree
    describe: Callable[[SourceInfo, Tree], SourceInfo] | None = None

    @cached_property
    def info(self) -> SourceInfo:
        """The `origin`, completed with what the files declare. Ask for it while the source is open."""
        return self.describe(self.origin, self.tree) if self.describe else self.origin


def check_entries(count: int) -> None:
    """Refuse a source with more files than the limit."""
    if count > ENTRIES:
        raise InputError(f"The source has more than {ENTRIES:,} files. Scan a part of it.")


def check_total(size: int) -> None:
    """Refuse a source with more bytes of Python than the limit."""
    if size > TOTAL_BYTES:
        raise InputError(
            f"The source has more than {TOTAL_BYTES // MEGABYTE} MB of Python. Scan a part of it."
        )


def within_total(files: Iterable[File | Skipped]) -> Iterator[File | Skipped]:
    """Yield the files, and refuse the source once they add up to more than the limit."""
    total = 0
    for file in files:
        if isinstance(file, File):
            total += len(file.data)
            check_total(total)
        yield file


def sized(path: str, data: bytes) -> File | Skipped:
    """Return a file, or skip it if it is too large. Callers read one byte past the limit to show that."""
    return Skipped(path, TOO_LARGE) if len(data) > FILE_BYTES else File(path, data)


def printable(path: str) -> str:
    """Return a file's name with U+FFFD for undecodable bytes and control characters."""
    return path if path.isprintable() else "".join(char if char.isprintable() else "\ufffd" for char in path)
