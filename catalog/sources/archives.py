"""Wheels and sdists, read in memory. Nothing is unpacked to disk."""

import hashlib
import lzma
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.domain.scan import LINK, Skipped
from catalog.sources.source import (
    FILE_BYTES,
    MEGABYTE,
    TOO_LARGE,
    File,
    check_entries,
    check_total,
    printable,
    sized,
)

TAR_BYTES = 4096 * MEGABYTE

# RuntimeError: an encrypted member, or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
_UNREADABLE = (*_DAMAGE, EOFError, OSError, RuntimeError, ValueError)
_WANTED = (".py", ".toml", ".cfg", ".txt", "PKG-INFO", ".gitmodules")
_ESCAPE = re.compile(r"^/|^\w:|(^|/)\.\.(/|$)")
# An installer moves these to the top.
_LIBRARY_DATA = re.compile(r"^[^/]+\.data/(purelib|platlib)/")
_LEAVES = "its path leads out of the archive"
# Reproducible builds stamp every member with a fixed day: 1980, or the default of flit or hatch.
_PLACEHOLDER_DAYS = ("2016-01-01", "2020-02-02")


class ZipTree:
    """The files of a wheel or a zipped sdist. `date` is the day of its newest member."""

    def __init__(self, archive: zipfile.ZipFile, *, wheel: bool) -> None:
        self._archive = archive
        members = [member for member in archive.infolist() if not member.is_dir()]
        check_entries(len(members))
        prefix = "" if wheel else _top_folder(member.filename for member in members)
        names = (_LIBRARY_DATA.sub("", member.filename).removeprefix(prefix) for member in members)
        self._members = dict(zip(map(printable, names), members, strict=True))
        self.date = _newest("{:04}-{:02}-{:02}".format(*member.date_time) for member in members)

    def paths(self) -> list[str]:
        return sorted(self._members)

    def read(self, paths: list[str]) -> Iterator[File | Skipped]:
        return map(self._read, paths)

    def fingerprint(self, paths: list[str]) -> str:
        facts = [(path, self._members[path].CRC, self._members[path].file_size) for path in paths]
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def _read(self, path: str) -> File | Skipped:
        member = self._members[path]
        if _ESCAPE.search(path):
            return Skipped(path, _LEAVES)
        if stat.S_ISLNK(member.external_attr >> 16):
            return Skipped(path, LINK)
        if member.file_size > FILE_BYTES:
            return Skipped(path, TOO_LARGE)
        # For bzip2 and LZMA, zipfile inflates a whole block whatever size was asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return Skipped(path, "compressed with a method other than deflate")
        try:
            with self._archive.open(member) as stream:
                return sized(path, stream.read(FILE_BYTES + 1))
        except _UNREADABLE:
            return Skipped(path, "damaged or encrypted in the archive")


class _PlainMember(tarfile.TarInfo):
    """A member of a tar, which is refused if its header is huge."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads an extended header whole, however large it claims to be.
        if self.size > MEGABYTE and not self.isreg():
            raise tarfile.TarError("a member's header is larger than 1 MB")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


class TarTree:
    """The files of a tar. It has no directory, so one pass keeps every file that a scan may ask for."""

    def __init__(self, path: Path) -> None:
        try:
            with tarfile.open(path, "r:*", tarinfo=_PlainMember) as archive:
                files = list(_tar_files(archive))
                stamps = {min(max(member.mtime, 0), 2**33) for member in archive}
                prefix = _top_folder(_tar_name(member) for member in archive if not member.isdir())
                self.date = _newest(datetime.fromtimestamp(at, UTC).date().isoformat() for at in stamps)
        except _UNREADABLE as error:
            raise InputError(f"{path.name} is damaged, or is not a tar archive.") from error
        self._files = {name.removeprefix(prefix): content for name, content in files}

    def paths(self) -> list[str]:
        return sorted(self._files)

    def read(self, paths: list[str]) -> Iterator[File | Skipped]:
        for path in paths:
            content = self._files[path]
            yield File(path, content) if isinstance(content, bytes) else Skipped(path, content)

    def fingerprint(self, paths: list[str]) -> str:
        digest = hashlib.sha256()
        for file in self.read(paths):
            digest.update(repr(file).encode())
        return digest.hexdigest()


def open_zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except _UNREADABLE as error:
        raise InputError(f"{path.name} is damaged, or is not a zip archive.") from error


def _tar_files(archive: tarfile.TarFile) -> Iterator[tuple[str, bytes | str]]:
    """Yield each wanted member's content, or the reason why it has none."""
    kept = 0
    for count, member in enumerate(archive, 1):
        check_entries(count)
        if member.offset_data + member.size > TAR_BYTES:
            raise InputError(f"The archive unpacks to more than {TAR_BYTES // MEGABYTE} MB.")
        name = _tar_name(member)
        if member.isdir() or not name.endswith(_WANTED):
            continue
        if _ESCAPE.search(name):
            yield name, _LEAVES
        elif not member.isreg():
            yield name, LINK
        elif member.size > FILE_BYTES:
            yield name, TOO_LARGE
        elif stream := archive.extractfile(member):
            kept += member.size
            check_total(kept)
            yield name, stream.read()


def _tar_name(member: tarfile.TarInfo) -> str:
    return printable(member.name.removeprefix("./"))


def _top_folder(names: Iterable[str]) -> str:
    """Return the one folder that wraps an sdist, unless that is itself a package."""
    inside = {name for name in names if not _ESCAPE.search(name)}
    tops = {"".join(name.partition("/")[:2]) for name in inside}
    top = tops.pop() if len(tops) == 1 else ""
    return top if top.endswith("/") and f"{top}__init__.py" not in inside else ""


def _newest(days: Iterable[str]) -> str | None:
    """Return the latest of these days that is a real one, and no placeholder of a reproducible build."""
    real = re.compile(r"2\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")
    return max(
        (day for day in set(days) if real.fullmatch(day) and day not in _PLACEHOLDER_DAYS), default=None
    )
