"""Files on disk: a folder, one file, or the installed files of a distribution."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.domain.scan import Skipped
from catalog.sources.source import FILE_BYTES, File, check_entries, printable, sized, within_total

_OTHER_PEOPLES = frozenset({"node_modules", "site-packages", "__pycache__"})
_OUTSIDE = "a symbolic link that leads out of the tree"


class FolderTree:
    """The files below a folder, or only those of them that `files` names."""

    def __init__(self, root: Path, files: Iterable[str] | None = None) -> None:
        self._root = Path(os.path.realpath(root))
        self._unlisted: list[Skipped] = []
        self._files = {printable(path): path for path in (self._walk() if files is None else files)}

    @classmethod
    def of_python_file(cls, path: Path) -> "FolderTree":
        """Return a tree of one file, under a name that ends in `.py`, as a scan expects."""
        real = path.resolve()
        tree = cls(real.parent, [])
        # `FIX.PY` and a link to a file with no ending are Python too.
        tree._files[printable(real.name if real.suffix == ".py" else f"{path.stem}.py")] = real.name
        return tree

    def paths(self) -> list[str]:
        return sorted(self._files)

    def read(self, paths: list[str]) -> Iterator[File | Skipped]:
        yield from self._unlisted
        yield from map(self._read, paths)

    def fingerprint(self, paths: list[str]) -> str:
        digest = hashlib.sha256()
        for file in within_total(self.read(paths)):
            content = file.data if isinstance(file, File) else file.reason.encode()
            digest.update(f"{file.path}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()

    def _read(self, path: str) -> File | Skipped:
        real = Path(os.path.realpath(self._root / self._files[path]))
        if not real.is_relative_to(self._root):
            return Skipped(path, _OUTSIDE)
        try:
            # Opening a pipe would wait for its writer.
            if not stat.S_ISREG(real.stat().st_mode):
                return Skipped(path, "not a regular file")
            with real.open("rb") as stream:
                return sized(path, stream.read(FILE_BYTES + 1))
        except OSError as error:
            return Skipped(path, f"could not be read: {error.strerror}")

    def _walk(self) -> Iterator[str]:
        """Yield the path of each file. Folders that are not the project's, or are links, are not entered."""
        folders, count = [""], 0
        while folders:
            folder = folders.pop()
            for entry in self._entries(folder):
                count += 1
                check_entries(count)
                path = folder + entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not _is_foreign(entry, path):
                        folders.append(path + "/")
                elif not (entry.is_symlink() and os.path.isdir(entry.path)):  # noqa: PTH112 (never raises)
                    yield path
                elif not Path(os.path.realpath(entry.path)).is_relative_to(self._root):
                    self._unlisted.append(Skipped(printable(path), _OUTSIDE))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self._root / folder) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except OSError as error:
            if not folder:
                raise InputError(f"Could not read {self._root}: {error.strerror}.") from error
            self._unlisted.append(Skipped(printable(folder), f"could not be read: {error.strerror}"))
            return []


def _is_foreign(folder: os.DirEntry[str], path: str) -> bool:
    """Whether a folder is hidden, an environment or a build's copy, and so not the project's source."""
    if folder.name.startswith(".") or folder.name in _OTHER_PEOPLES or path == "build/lib":
        return True
    return any(os.access(Path(folder.path, mark), os.F_OK) for mark in ("pyvenv.cfg", "conda-meta"))
