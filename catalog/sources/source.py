"""What every kind of source offers: named files that are read into memory, within limits."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from catalog.domain.errors import InputError
from catalog.domain.scan import LINK as LINK
from catalog.domain.scan import Skipped, SourceInfo

MEGABYTE = 1024**2
FILE_BYTES = 4 * MEGABYTE
TOTAL_BYTES = 256 * MEGABYTE
ENTRIES = 500_000

TOO_LARGE = f"larger than {FILE_BYTES // MEGABYTE} MB"


@dataclass(frozen=True, slots=True)
class File:
    path: str
    data: bytes


class Tree(Protocol):
    def paths(self) -> list[str]:
        """Every file, sorted, with `/` between folders."""

    def read(self, paths: list[str]) -> Iterator[File | Skipped]: ...

    def fingerprint(self, paths: list[str]) -> str:
        """Text that changes when one of these files does."""


@dataclass(frozen=True)
class Source:
    origin: SourceInfo
    """What is known without reading a file."""
    tree: Tree
    describe: Callable[[SourceInfo, Tree], SourceInfo] | None = None

    @cached_property
    def info(self) -> SourceInfo:
        """With what the files declare. Ask for it while the source is open."""
        return self.describe(self.origin, self.tree) if self.describe else self.origin


def check_entries(count: int) -> None:
    if count > ENTRIES:
        raise InputError(f"The source has more than {ENTRIES:,} files. Scan a part of it.")


def check_total(size: int) -> None:
    if size > TOTAL_BYTES:
        raise InputError(
            f"The source has more than {TOTAL_BYTES // MEGABYTE} MB of Python. Scan a part of it."
        )


def within_total(files: Iterable[File | Skipped]) -> Iterator[File | Skipped]:
    total = 0
    for file in files:
        if isinstance(file, File):
            total += len(file.data)
            check_total(total)
        yield file


def sized(path: str, data: bytes) -> File | Skipped:
    """A file of which at most one byte beyond the limit was read."""
    return Skipped(path, TOO_LARGE) if len(data) > FILE_BYTES else File(path, data)


def printable(path: str) -> str:
    """A file's name without the undecodable bytes and control characters that no terminal or table takes."""
    return path if path.isprintable() else "".join(char if char.isprintable() else "\ufffd" for char in path)
