"""An indexed library's own source, in a checkout, a package folder, a wheel or an sdist."""

import re
import zlib
from collections.abc import Collection, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import cached_property

from packaging.version import InvalidVersion, Version

from catalog.domain.errors import InputError
from catalog.domain.scan import Skipped
from catalog.domain.vocabulary import SnapshotKind
from catalog.sources.decoding import decode_source
from catalog.sources.layout import PACKAGE_ROOTS
from catalog.sources.source import File, Source, within_total
from catalog.upstream.wheel_reader import (
    BATCH,
    PARALLEL_BYTES,
    ParsedModule,
    WheelMember,
    members_of,
    read_source,
)
from catalog.upstream.workers import LazyPool

_NOT_READ = (0, 1)  # a size and a checksum that no file has
_VERSION_MODULES = ("__init__.py", "version.py", "_version.py")
_VERSION_FILES = ("VERSION", "version.txt")
_ASSIGNED_VERSION = re.compile(r"""^__version__\b[^\n"'(]*=\s*["']([^"'\n]+)["']""", re.MULTILINE)


class Checkout:
    """One import package of an open source. Its modules have the digests that a wheel's would have."""

    def __init__(self, source: Source, library: str, folder: str) -> None:
        """`folder` is the package's path with a slash, or empty if the source is the package itself."""
        self.source, self.library, self._folder = source, library, folder

    @property
    def is_built(self) -> bool:
        """Whether it has the modules that only a build makes."""
        return self.source.origin.kind is SnapshotKind.WHEEL

    @cached_property
    def members(self) -> dict[str, WheelMember]:
        """Its modules by their dotted names, with the sizes and checksums of their files."""
        paths = [path for path in self.source.tree.paths() if path.startswith(self._folder)]
        entries = dict.fromkeys(paths, _NOT_READ)
        for file in within_total(self.source.tree.read([path for path in paths if path.endswith(".py")])):
            if isinstance(file, File):
                # git may check files out with Windows line ends, which would make every module differ.
                data = file.data if self.is_built else file.data.replace(b"\r\n", b"\n")
                entries[file.path] = len(data), zlib.crc32(data)
            elif file.path.startswith(self._folder) and file.path not in entries:
                # All its modules would seem to have been removed.
                raise InputError(f"The folder {file.path} of {self.library} is not read: {file.reason}.")
        return members_of(
            (f"{self.library}/{path.removeprefix(self._folder)}", *facts) for path, facts in entries.items()
        )

    def version(self, distribution: str) -> str | None:
        """Return the version that the source states, if it is one of `distribution`.

        A fork's metadata counts its own releases. In a checkout, `__version__` is what patches test.
        """
        info = self.source.info
        declared = info.version if info.distribution == distribution else None
        if declared and info.kind is not SnapshotKind.FOLDER:
            return declared
        modules = self._texts([self._folder + name for name in _VERSION_MODULES])
        assigned = [found[1] for text in modules if (found := _ASSIGNED_VERSION.search(text))]
        files = self._texts(_VERSION_FILES) if info.distribution in (None, distribution) else []
        for text in (*assigned, declared or "", *files):
            with suppress(InvalidVersion):
                return str(Version(text))
        return None

    def read(self, modules: list[str], pool: LazyPool) -> Iterator[ParsedModule]:
        """Yield the parsed modules, from several processes if they are large."""
        members = [self.members[module] for module in modules]
        contents = map(self._content, members)
        if sum(member.size for member in members) < PARALLEL_BYTES:
            yield from map(read_source, members, contents)
            return
        try:
            yield from pool().map(read_source, members, contents, chunksize=BATCH)
        except BrokenExecutor as error:
            raise InputError(f"A process that was reading {self.library} was killed.") from error

    def _content(self, member: WheelMember) -> bytes | Skipped:
        if not (member.path and member.is_source):
            return b""
        # A folder's tree first names the folders that it could not list.
        *_, file = self.source.tree.read([self._folder + member.path.removeprefix(f"{self.library}/")])
        return file.data if isinstance(file, File) else file

    def _texts(self, paths: Collection[str]) -> list[str]:
        """Return the texts of those of the files that exist and can be read."""
        present = set(self.source.tree.paths())
        files = self.source.tree.read([path for path in paths if path in present])
        return [decode_source(file.data) for file in files if isinstance(file, File)]


def checkouts_in(source: Source, name: str, libraries: Collection[str]) -> list[Checkout]:
    """Return the packages of a source that are named like one of `libraries`. `name` is its folder's name."""
    paths = [path for path in source.tree.paths() if path.endswith(".py")]
    if source.origin.kind is SnapshotKind.FILE or not paths:
        return []
    itself = [Checkout(source, name, "")] if name in libraries else []
    if itself and "__init__.py" in paths:
        return itself
    inside = [
        Checkout(source, library, folder)
        for library in libraries
        for folder in (f"{root}{library}/" for root in PACKAGE_ROOTS)
        if any(path.startswith(folder) for path in paths)
    ]
    # A namespace package, such as `megatron`, has no `__init__.py` to know it by. Nor has it any metadata.
    return inside or ([] if source.info.distribution else itself)
