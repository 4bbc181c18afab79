"""Read an index file: each name's bindings along its library's releases."""

import os
import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from catalog.domain.errors import InputError
from catalog.upstream.bindings import EXPORTS, Binding, BindingKind, decode
from catalog.upstream.files import WriteError, connect_read_only, forget_check
from catalog.upstream.tables import FORMAT, in_version_order

CACHED_NAMES = 20_000
_CACHED_SEARCHES = 500
_READ_FAILURES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR)

# A child keeps its parent's connection, since the path may lead to a newer file by then. That is safe
# for an immutable file, which takes no file locks, as long as no query is under way during the fork.
_QUERYING = threading.Lock()
os.register_at_fork(
    before=_QUERYING.acquire, after_in_parent=_QUERYING.release, after_in_child=_QUERYING.release
)

# The positions, in its library's version order, at which a name changes, and what it is from there on.
Timeline = list[tuple[int, Binding | None]]


class UnusableIndexError(Exception):
    """The index is damaged, or cannot be built. Unlike an `InputError`, it is no fault of the question."""


class ScopePath(NamedTuple):
    """A module, and the dotted name of a class in it. `scope` is empty for the module itself."""

    module: str
    scope: str

    def dotted(self, name: str = "") -> str:
        return ".".join(filter(None, (self.module, self.scope, name)))


def extent(timeline: Timeline, releases: int) -> tuple[int, int]:
    """Return the positions of the first and the last release that bind a name."""
    last_change, binding = timeline[-1]
    return timeline[0][0], (releases if binding else last_change) - 1


class Database:
    """An open, read-only index file."""

    def __init__(self, path: Path) -> None:
        self._path, self._has_failed = path, False
        try:
            # Held beside the connection, since the path may soon lead to a newer file.
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor)
            self._as_opened = self._size_and_date()
            self._connection = connect_read_only(path)
            weakref.finalize(self, self._connection.close)
            if self._query("PRAGMA user_version") != [(FORMAT,)]:
                raise InputError(f"{path} is not a symbol index that this version can read.")
            self.meta: dict[str, str] = dict(self._query("SELECT key, value FROM meta"))
            self.releases = in_version_order(self._query("SELECT * FROM releases"))
        except (OSError, sqlite3.Error, UnusableIndexError) as error:
            cause = getattr(error, "strerror", None) or error.__cause__ or error
            raise InputError(f"{path} is not a readable symbol index: {cause}.") from error
        self.versions: dict[str, list[str]] = {}
        self._positions = {}
        for release, key in self.releases.items():
            versions = self.versions.setdefault(release.library, [])
            self._positions[key] = len(versions)
            versions.append(release.version)
        self.timeline = lru_cache(CACHED_NAMES)(self._timeline)
        self.remembered_places = lru_cache(_CACHED_SEARCHES)(self.everywhere)
        self.exporters = lru_cache(CACHED_NAMES)(self._exporters)

    def is_sound(self) -> bool:
        """Whether no query has met damage, and nothing has written into the open file."""
        return not self._has_failed and self._size_and_date() == self._as_opened

    def copy_to(self, target: Path) -> None:
        """Write a copy of the open file to `target`."""
        try:
            with closing(sqlite3.connect(target)) as copy, _QUERYING:
                copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                self._connection.backup(copy)
        except sqlite3.Error as error:
            raise WriteError(f"Could not copy the symbol index to {target}: {error}.") from error

    @contextmanager
    def copied(self) -> Iterator[Path]:
        """Provide the path of a temporary copy of the open file."""
        with TemporaryDirectory(prefix="patchatlas-") as folder:
            self.copy_to(copy := Path(folder, "symbols.sqlite"))
            yield copy

    def serialize(self) -> bytes:
        with self.copied() as copy:  # some builds of SQLite lack `Connection.serialize`
            return copy.read_bytes()

    def everywhere(self, name: str, modules: str = "*", scopes: str = "*") -> dict[ScopePath, Timeline]:
        """Return a name's timeline in each place that ever bound it and fits the two glob patterns."""
        rows = self._query(
            "SELECT module, path, release, text FROM bindings CROSS JOIN scopes ON scopes.id = scope"
            " LEFT JOIN records ON records.id = record WHERE name = ? AND module GLOB ? AND path GLOB ?",
            (name, modules, scopes),
        )
        changes = defaultdict(list)
        for module, scope, release, text in rows:
            changes[module, scope].append((release, text))
        return {ScopePath(*place): self._in_order(changes[place]) for place in sorted(changes)}

    def has_name(self, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM bindings WHERE name = ? LIMIT 1", (name,)))

    def scopes(self, modules: str) -> list[ScopePath]:
        """Return the modules that fit a glob pattern, and the classes that any release has in them."""
        rows = self._query("SELECT module, path FROM scopes WHERE module GLOB ? ORDER BY 1, 2", (modules,))
        return [ScopePath(*row) for row in rows]

    def names_in(self, modules: str, scope: str) -> list[str]:
        """Return the names that any release binds in one scope of the modules that fit a glob pattern."""
        rows = self._query(
            "SELECT DISTINCT name FROM bindings"
            " WHERE +scope IN (SELECT id FROM scopes WHERE module GLOB ? AND path = ?) ORDER BY 1",
            (modules, scope),
        )
        return [name for (name,) in rows]

    def references(self) -> set[str]:
        """Return the dotted name of everything that any release imports or gives another name."""
        bindings = (decode(text) for (text,) in self._query("SELECT text FROM records WHERE text GLOB '{*'"))
        targets = (each.target for each in bindings if each.kind == BindingKind.REFERENCE and each.target)
        return {target.replace(":", ".").rstrip(".") for target in targets if not target.startswith(":")}

    def _exporters(self, name: str) -> dict[ScopePath, Timeline]:
        return self.everywhere(name, scopes=EXPORTS)

    def _timeline(self, module: str, scope: str, name: str) -> Timeline:
        rows = self._query(
            "SELECT release, text FROM scopes JOIN bindings ON scopes.id = scope"
            " LEFT JOIN records ON records.id = record WHERE module = ? AND path = ? AND name = ?",
            (module, scope, name),
        )
        return self._in_order(rows)

    def _in_order(self, rows: list[tuple[int, str | None]]) -> Timeline:
        """Return rows of a release's id and an encoded binding as a timeline."""
        try:
            timeline = [(self._positions[release], decode(text) if text else None) for release, text in rows]
        except (KeyError, TypeError, ValueError) as error:
            raise self._damaged() from error
        return sorted(timeline)

    def _query(self, sql: str, parameters: tuple[str, ...] = ()) -> list[Any]:
        with _QUERYING:
            try:
                return self._connection.execute(sql, parameters).fetchall()
            except UnicodeEncodeError:
                return []  # No stored name holds a lone surrogate.
            except sqlite3.DatabaseError as error:
                # Python's own error for text that is no UTF-8 has no code.
                if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _READ_FAILURES:
                    raise self._damaged() from error
                raise

    def _size_and_date(self) -> tuple[int, int]:
        found = os.fstat(self._descriptor)
        return found.st_size, found.st_mtime_ns

    def _damaged(self) -> UnusableIndexError:
        """Mark the file as damaged, so that it is rebuilt, and return the error to raise."""
        self._has_failed = True
        forget_check(self._path)
        return UnusableIndexError(f"The symbol index {self._path} is damaged. Try again: that rebuilds it.")
