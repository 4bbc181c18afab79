"""Commits, read from git's object store with no work tree, hook or filter."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from catalog.domain.errors import InputError
from catalog.domain.scan import LINK, Skipped
from catalog.sources.git_failures import meaning_of
from catalog.sources.source import (
    FILE_BYTES,
    TOO_LARGE,
    File,
    check_entries,
    check_total,
    printable,
)

READ_SECONDS = 120
FETCH_SECONDS = 900

_PROTOCOLS = "https:http:ssh:git:file"
_URL = re.compile(r"(?:(?:https?|ssh|git)://[\w\[]|file:///|\w[\w.-]*@\w[\w.-]*:(?!-))[^\s\\]*")
_REVISION = re.compile(r"\w[\w./+-]{0,200}")
_SHORT_HASH = re.compile(r"[0-9a-fA-F]{4,39}")
_UNKNOWN_REVISION = re.compile(
    "couldn't find remote ref|not our ref|unadvertised object|Needed a single revision"
)
_SYMLINK_MODE = b"120000"
# A hook that starts a scan exports these, and they would redirect git to its own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE")
# Nobody may be there to answer. An empty GIT_ASKPASS also overrides `core.askPass` and SSH_ASKPASS.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "DISPLAY": "",  # for an ssh too old to know the last
}


class GitError(InputError):
    """git ended with an error."""

    complaints = ""
    """What it printed."""


class GitTree:
    """The files of one commit in a git directory."""

    def __init__(self, directory: Path, revision: str | None = None) -> None:
        self._directory = directory.absolute()
        wanted = _checked_revision(revision or "HEAD")
        try:
            self.commit = self._run("rev-parse", "--verify", f"{wanted}^{{commit}}").decode().strip()
        except GitError as error:
            raise _lacking(str(directory), wanted, error) from None
        stamp = re.search(
            rb"^committer .* (\d{1,10}) [+-]\d+$", self._run("cat-file", "commit", self.commit), re.M
        )
        self.date = datetime.fromtimestamp(int(stamp[1]), UTC).date().isoformat() if stamp else None

    def paths(self) -> list[str]:
        return sorted(self._entries)

    def submodules(self) -> list[str]:
        return [path for path, _, _ in self._listing(b"commit")]

    def fingerprint(self, paths: list[str]) -> str:
        return " ".join([self.commit, *sorted(blob.decode() for blob in self._absent)])

    def read(self, paths: list[str]) -> Iterator[File | Skipped]:
        blobs = {self._entries[path][1] for path in paths} - self._absent
        headers = self._run("cat-file", "--batch-check", feed=b"\n".join(blobs)).splitlines()
        sizes = {words[0]: int(words[2]) for words in map(bytes.split, headers) if len(words) == 3}
        small = [blob for blob, size in sizes.items() if size <= FILE_BYTES]
        check_total(sum(sizes[blob] for blob in small))
        contents = self._contents(small, sizes)
        for path in paths:
            mode, blob = self._entries[path]
            if mode == _SYMLINK_MODE:
                yield Skipped(path, LINK)
            elif blob in contents:
                yield File(path, contents[blob])
            else:
                yield Skipped(path, TOO_LARGE if blob in sizes else "absent from this copy of the repository")

    def _contents(self, blobs: list[bytes], sizes: dict[bytes, int]) -> dict[bytes, bytes]:
        """Return the contents of the blobs, read with one run of git."""
        stream = self._run("cat-file", "--batch", feed=b"\n".join(blobs))
        found, at = {}, 0
        for blob in blobs:
            start = stream.index(b"\n", at) + 1
            found[blob] = stream[start : start + sizes[blob]]
            at = start + sizes[blob] + 1
        return found

    @cached_property
    def _entries(self) -> dict[str, tuple[bytes, bytes]]:
        return {path: (mode, blob) for path, mode, blob in self._listing(b"blob")}

    def _listing(self, wanted: bytes) -> Iterator[tuple[str, bytes, bytes]]:
        """Yield the path, mode and hash of each entry of one kind. A submodule's kind is `commit`."""
        for row in self._rows:
            facts, _, path = row.partition(b"\t")
            mode, kind, name = facts.split()
            if kind == wanted:
                yield printable(path.decode(errors="replace")), mode, name

    @cached_property
    def _rows(self) -> list[bytes]:
        rows = self._run("ls-tree", "-r", "-z", "--full-tree", self.commit).split(b"\0")[:-1]
        check_entries(len(rows))
        return rows

    @cached_property
    def _absent(self) -> frozenset[bytes]:
        """The blobs that a partial clone lacks. It would try to fetch them if they were asked for."""
        options = ("--objects", "--no-object-names", "--missing=print")
        rows = self._run("rev-list", *options, f"{self.commit}^{{tree}}", "--").split()
        return frozenset(row[1:] for row in rows if row.startswith(b"?"))

    def _run(self, *arguments: str, feed: bytes = b"") -> bytes:
        return _git(f"--git-dir={self._directory}", *arguments, feed=feed)


def is_git_url(text: str) -> bool:
    return bool(_URL.fullmatch(text.removeprefix("git+")))


def is_git_directory(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def checked_url(url: str, hosts: Collection[str] | None = None) -> str:
    """Return a URL as git takes it, or refuse it. With `hosts`, only plain https to one of them passes."""
    if not is_git_url(url) or not url.isprintable():
        raise InputError(f"{_without_login(url)!r} is not a git URL.")
    url = url.removeprefix("git+")
    if hosts is not None:
        plain = re.fullmatch(r"https://[\w.:-]+/[\w./~+-]+", url, re.ASCII)
        if not plain or urlsplit(url).netloc.lower() not in {host.lower() for host in hosts}:
            allowed = ", ".join(sorted(hosts)) or "no host"
            raise InputError(f"{_without_login(url)} is refused: only https URLs on {allowed} are read.")
    return url


def newest_commit(url: str, hosts: Collection[str] | None = None) -> str:
    """Return the commit of the default branch, learnt without fetching anything."""
    url = checked_url(url, hosts)
    listing = _remote(url, "ls-remote", "--", url, "HEAD", hosts=hosts, seconds=READ_SECONDS)
    found = re.search(rb"^([0-9a-f]+)\tHEAD$", listing, re.M)
    if not found:
        raise InputError(f"{_without_login(url)} has no commit.")
    return found[1].decode()


def tag_names(place: str) -> list[str]:
    """Return the tags of a repository, given as a URL or a folder."""
    place = checked_url(place) if is_git_url(place) else str(Path(place).absolute())
    listing = _remote(place, "ls-remote", "--tags", "--refs", "--", place, hosts=None, seconds=READ_SECONDS)
    names = re.findall(r"\trefs/tags/(.+)", listing.decode(errors="replace"))
    return [name for name in names if _REVISION.fullmatch(name)]


def fetch(url: str, revision: str | None, into: Path, hosts: Collection[str] | None = None) -> GitTree:
    """Fetch one commit into an empty folder, without history or the files that are too large to scan."""
    url, revision = checked_url(url, hosts), _checked_revision(revision or "HEAD")
    options = ("--depth=1", "--no-tags", f"--filter=blob:limit={FILE_BYTES + 1}")
    try:
        try:
            _fetch(url, into, options, revision, hosts)
        except GitError as error:
            if not (_SHORT_HASH.fullmatch(revision) and _UNKNOWN_REVISION.search(error.complaints)):
                raise
            _fetch(url, into, options, _whole_hash(url, revision, hosts), hosts)
    except GitError as error:
        raise _lacking(url, revision, error) from None
    return GitTree(into, "FETCH_HEAD")


def _fetch(
    url: str, into: Path, options: tuple[str, ...], wanted: str, hosts: Collection[str] | None
) -> None:
    _git("init", "--bare", "--quiet", "--template=", "--", str(into))
    _git(f"--git-dir={into}", "config", "--", "remote.origin.url", url)
    command = (f"--git-dir={into}", "fetch", "--quiet", *options, "--", "origin", wanted)
    _remote(url, *command, hosts=hosts, seconds=FETCH_SECONDS)


def _whole_hash(url: str, start: str, hosts: Collection[str] | None) -> str:
    """Look a short hash up in the history, fetched without files. A server knows only whole hashes."""
    with tempfile.TemporaryDirectory(prefix="patchatlas-") as folder:
        _fetch(url, Path(folder), ("--tags", "--filter=tree:0"), "refs/heads/*:refs/heads/*", hosts)
        return _git(f"--git-dir={folder}", "rev-parse", "--verify", f"{start}^{{commit}}").decode().strip()


def _lacking(place: str, revision: str, error: GitError) -> InputError:
    """Return the error for a revision that could not be had. Any other failure stays as it is."""
    place = _without_login(place)
    if "is ambiguous" in error.complaints:
        return InputError(f"More than one commit of {place} begins with {revision}. Give more of its hash.")
    if not _UNKNOWN_REVISION.search(error.complaints):
        return error
    return InputError(f"{place} has no commit{'' if revision == 'HEAD' else f', branch or tag {revision}'}.")


def _checked_revision(revision: str) -> str:
    if not _REVISION.fullmatch(revision) or ".." in revision:
        raise InputError(f"{revision!r} is not a commit, branch or tag.")
    return revision


def _remote(url: str, *arguments: str, hosts: Collection[str] | None, seconds: int) -> bytes:
    """Run git against a remote repository, and put its usual failures into plain words."""
    try:
        if hosts is None:
            return _git(*arguments, protocols=_PROTOCOLS, seconds=seconds)
        # A redirect could lead to a host that is not named.
        return _git("-c", "http.followRedirects=false", *arguments, protocols="https", seconds=seconds)
    except GitError as error:
        if meaning := meaning_of(error.complaints, _without_login(url)):
            raise InputError(meaning) from None
        raise


def _git(*arguments: str, feed: bytes = b"", protocols: str = "", seconds: int = READ_SECONDS) -> bytes:
    """Run git and return its output. It may use no network but the `protocols`, and can ask for nothing."""
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # Its complaints are recognised only in English.
    environment |= _NO_PROMPTS | {"GIT_ALLOW_PROTOCOL": protocols, "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    command = ["git", "--no-replace-objects", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
    pipe = subprocess.PIPE
    try:
        # Its own session has no terminal to ask for a password on, and can be ended with its helpers.
        git = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
    except OSError as error:
        raise InputError(f"Could not run git: {error.strerror}.") from error
    with git:
        try:
            output, complaints = git.communicate(feed, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise InputError(f"git took more than {seconds} seconds.") from None
        finally:
            if git.poll() is None:
                os.killpg(git.pid, signal.SIGKILL)
    if git.returncode:
        lines = complaints.decode(errors="replace").strip().splitlines() or ["no reason given"]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
        failure = GitError(
            f"git failed: {printable(_without_login(cause.removeprefix('fatal: '))).rstrip('.')}."
        )
        failure.complaints = "\n".join(lines)
        raise failure
    return output


def _without_login(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
