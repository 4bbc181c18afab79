"""The modules in a wheel, read in place, on several cores when there are many."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from catalog.domain.errors import InputError
from catalog.domain.names import library_of
from catalog.domain.scan import Skipped
from catalog.upstream.bindings import OPEN_MODULE, SELF, Binding, BindingKind, Facts
from catalog.upstream.reading.modules import read_module
from catalog.upstream.workers import LazyPool

MAX_SOURCE_BYTES = 8_000_000
# Less source than this is read sooner than workers start.
PARALLEL_BYTES = 4_000_000
BATCH = 32
# Top-level folders that wheels carry by accident, or for their own build.
_STRAYS = frozenset(
    {"test", "tests", "docs", "examples", "benchmarks", "scripts", "setup"} | {"functorch", "torchgen"}
)
_ZIP_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError)


class WheelMember(NamedTuple):
    """One module of a wheel, with the size and the CRC-32 of its file."""

    module: str
    # None for a folder without `__init__.py`.
    path: str | None = None
    size: int = 0
    checksum: int = 0

    @property
    def is_source(self) -> bool:
        """Whether it is a Python file, and so neither compiled nor a bare folder."""
        return self.path is not None and self.path.endswith(".py")

    @property
    def digest(self) -> int:
        """A number that changes with the module's source, and is known without unpacking it."""
        is_package = self.path is None or self.path.endswith("/__init__.py")
        return (self.size % 2**28 << 33) + (self.checksum << 1) + is_package


class ParsedModule(NamedTuple):
    """A module's facts. `problem` says why its source could not be read, if so."""

    member: WheelMember
    facts: Facts
    problem: str | None = None


class Wheel:
    """A wheel on disk, with its modules and its top-level import packages."""

    def __init__(self, path: Path) -> None:
        try:
            name, version, _, _ = parse_wheel_filename(path.name)
        except InvalidWheelFilename as error:
            raise InputError(f"{path.name} is not named like a wheel.") from error
        self.path, self.distribution, self.version = path, str(name), str(version)
        with _archive(path) as archive:
            self.members = members_of(
                (info.filename, info.file_size, info.CRC) for info in archive.infolist()
            )
        tops = {library_of(module) for module in self.members}
        self.libraries = sorted(tops - (_STRAYS - {self.distribution}))
        if not self.libraries:
            raise InputError(f"{path.name} holds no Python modules.")

    def digests(self, library: str) -> dict[str, int]:
        """Return the digest of each of a library's modules."""
        return {
            module: member.digest for module, member in self.members.items() if library_of(module) == library
        }

    def facts(self, module: str) -> Facts:
        """Return the encoded bindings of one module."""
        if module not in self.members:
            raise InputError(f"{self.path.name} has no module {module}.")
        with _archive(self.path) as archive:
            return _read(archive, self.members[module]).facts

    def read(self, modules: list[str], pool: LazyPool) -> Iterator[ParsedModule]:
        """Yield the parsed modules, from several processes if they are large."""
        members = [self.members[module] for module in modules]
        try:
            if sum(member.size for member in members) < PARALLEL_BYTES:
                with _archive(self.path) as archive:
                    yield from (_read(archive, member) for member in members)
            else:
                yield from pool().map(partial(_read_in_worker, self.path), members, chunksize=BATCH)
        except BrokenExecutor as error:
            raise InputError(f"A process that was reading {self.path.name} was killed.") from error


@contextmanager
def _broken_wheel(path: Path | str | None) -> Iterator[None]:
    """Turn the errors of a damaged zip file into a message for the user."""
    try:
        yield
    except _ZIP_ERRORS as error:
        raise InputError(f"{path} is a broken wheel ({error}). Delete it to download it again.") from error


def _archive(path: Path) -> zipfile.ZipFile:
    with _broken_wheel(path):
        return zipfile.ZipFile(path)


_worker_archive = lru_cache(maxsize=1)(_archive)


def members_of(files: Iterable[tuple[str, int, int]]) -> dict[str, WheelMember]:
    """Return the modules among files, each given by its path in a wheel, its size and its CRC-32."""
    members: dict[str, WheelMember] = {}
    # In this order a package replaces a module of its name, as on import.
    for path, size, checksum in sorted(files):
        *folders, file = path.split("/")
        if folders[1:2] in (["purelib"], ["platlib"]) and folders[0].endswith(".data"):
            folders = folders[2:]
        stem, _, suffix = file.partition(".")
        parts = folders if stem == "__init__" else [*folders, stem]
        is_code = suffix == "py" or file.endswith((".so", ".pyd"))
        if is_code and parts and all(part.isidentifier() for part in parts):
            module = ".".join(parts)
            members[module] = WheelMember(module, path, size, checksum)
            while module := module.rpartition(".")[0]:
                members.setdefault(module, WheelMember(module))
    return members


def _read_in_worker(path: Path, member: WheelMember) -> ParsedModule:
    return _read(_worker_archive(path), member)


def _read(archive: zipfile.ZipFile, member: WheelMember) -> ParsedModule:
    if not (member.path and member.is_source):
        return read_source(member, b"")
    if member.size > MAX_SOURCE_BYTES:
        return read_source(member, Skipped(member.path, f"it is larger than {MAX_SOURCE_BYTES:,} bytes"))
    with _broken_wheel(archive.filename):
        source = archive.read(member.path)
    return read_source(member, source)


def read_source(member: WheelMember, source: bytes | Skipped) -> ParsedModule:
    """Return a module's facts. The names of one that is compiled or cannot be read stay unknown."""
    unknown = {(SELF, SELF): OPEN_MODULE.encode()}
    if member.path is None:
        # Other distributions may add to a top-level namespace package.
        return ParsedModule(
            member, {(SELF, SELF): Binding(BindingKind.MODULE).encode()} if "." in member.module else unknown
        )
    if not member.is_source:
        return ParsedModule(member, unknown)
    if isinstance(source, Skipped):
        return ParsedModule(member, unknown, source.reason)
    try:
        return ParsedModule(member, read_module(member.module, source, member.path.endswith("/__init__.py")))
    except (SyntaxError, ValueError) as error:
        return ParsedModule(member, unknown, str(error))
    except RecursionError:
        return ParsedModule(member, unknown, "it is nested too deeply")
