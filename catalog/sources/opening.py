"""From what a user names to a source that can be scanned."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

from catalog.domain.errors import InputError
from catalog.domain.scan import SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.sources import git
from catalog.sources.archives import TarTree, ZipTree, open_zip
from catalog.sources.folders import FolderTree
from catalog.sources.metadata import describe
from catalog.sources.source import Source, Tree
from catalog.sources.wheels import fetch_wheel, parse_pin

_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz", ".tar.xz", ".txz")
_KINDS = "a folder, a Python file, a wheel, an sdist, a git directory, a git URL or NAME==VERSION"


@contextmanager
def open_source(
    text: str, wheel_cache: Path, *, commit: str | None = None, hosts: Collection[str] | None = None
) -> Iterator[Source]:
    """Open a folder, file, wheel, sdist, git directory, git URL or `name==version`.

    `commit` chooses a commit, branch or tag of a repository.
    With `hosts`, a git URL must be https on one of them.
    """
    with ExitStack() as stack:
        if git.is_git_url(text) or "://" in text:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="patchatlas-")))
            yield _commit(git.fetch(text, commit, folder, hosts))
        elif text and "\0" not in text and os.access(text, os.F_OK):
            yield _local(Path(text), commit, stack)
        elif "==" in text and commit is None:
            yield _local(fetch_wheel(*parse_pin(text), wheel_cache), None, stack)
        else:
            raise InputError(f"{text!r} does not exist. A source is {_KINDS}.")


def installed_source(
    root: Path, files: Iterable[str], distribution: str | None = None, version: str | None = None
) -> Source:
    """Return the source of an installed distribution. `files` are named from `root`, as in its RECORD."""
    inside = [path for path in map(PurePosixPath, files) if not path.is_absolute() and ".." not in path.parts]
    info = SourceInfo(SnapshotKind.WHEEL, None, distribution, version)
    return _described(info, FolderTree(root, map(str, inside)))


def _local(path: Path, commit: str | None, stack: ExitStack) -> Source:
    """Open a path as what its content or its ending shows it to be. `stack` closes an archive."""
    name = path.name.lower()
    if git.is_git_directory(path):
        return _commit(git.GitTree(path, commit))
    if commit is not None:
        if not (path / ".git").exists():
            raise InputError(f"{path} is not a git repository, so it has no commit {commit}.")
        return _commit(git.GitTree(path / ".git", commit))
    if path.is_dir():
        return _described(SourceInfo(SnapshotKind.FOLDER), FolderTree(path))
    if not path.is_file():
        raise InputError(f"{path} is not a regular file.")
    if name.endswith((".whl", ".zip")):
        kind = SnapshotKind.WHEEL if name.endswith(".whl") else SnapshotKind.SDIST
        archive = ZipTree(stack.enter_context(open_zip(path)), wheel=kind is SnapshotKind.WHEEL)
        return _described(SourceInfo(kind, date=archive.date), archive)
    if name.endswith(_TARS):
        tar = TarTree(path)
        return _described(SourceInfo(SnapshotKind.SDIST, date=tar.date), tar)
    if name.endswith(".py"):
        return Source(SourceInfo(SnapshotKind.FILE), FolderTree.of_python_file(path))
    raise InputError(f"{path} is not {_KINDS}.")


def _commit(tree: git.GitTree) -> Source:
    return _described(SourceInfo(SnapshotKind.COMMIT, tree.commit, date=tree.date), tree)


def _described(info: SourceInfo, tree: Tree) -> Source:
    return Source(info, tree, describe)
