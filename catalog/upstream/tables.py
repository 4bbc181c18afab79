"""The index file's tables, and how a release is written into them.

A row of `bindings` or `sources` starts a span: it holds from its release until the next row with its key,
and a NULL ends the span. So a release costs only what it changed, wherever it falls in version order.
"""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

from packaging.version import Version

from catalog.upstream.bindings import Facts

FORMAT = 1
_SCHEMA = f"""
PRAGMA user_version = {FORMAT};
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE releases (
    id INTEGER PRIMARY KEY, library TEXT NOT NULL, version TEXT NOT NULL, distribution TEXT NOT NULL,
    UNIQUE (library, version)
);
CREATE TABLE scopes (id INTEGER PRIMARY KEY, module TEXT NOT NULL, path TEXT NOT NULL, UNIQUE (module, path));
CREATE TABLE records (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE bindings (
    name TEXT, scope INTEGER, release INTEGER, record INTEGER, PRIMARY KEY (name, scope, release)
) WITHOUT ROWID;
CREATE TABLE sources (
    module TEXT, release INTEGER, digest INTEGER, PRIMARY KEY (module, release)
) WITHOUT ROWID;
"""


class Release(NamedTuple):
    """One version of an import package, and the distribution that installs it."""

    library: str
    version: str
    distribution: str


def in_version_order(rows: Iterable[tuple[int, str, str, str]]) -> dict[Release, int]:
    """Return the rows of `releases` by library and version, each release with its id."""
    ordered = sorted(rows, key=lambda row: (row[1], Version(row[2])))
    return {Release(library, version, distribution): key for key, library, version, distribution in ordered}


def date_key(library: str, version: str) -> str:
    """Return the key in `meta` for the day on which a release was built."""
    return f"built {library} {version}"


class Tables:
    """The tables of an index file, for writing a private copy or for copying releases out of one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._known_ids: dict[str, dict[tuple[str, ...], int]] = {}
        # The release that was added last, with its facts: the next one is usually its successor.
        self._latest: tuple[Release | None, dict[str, Facts]] = None, {}

    def create(self) -> None:
        self._db.executescript(_SCHEMA)
        self.seal()

    def note(self, key: str, value: str) -> None:
        """Store a value in the table `meta`."""
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def notes(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT key, value FROM meta"))

    def seal(self) -> None:
        """Note a fingerprint that does not depend on the order in which the releases came."""
        content = self._db.execute(
            "SELECT (SELECT count(*) FROM bindings), (SELECT total(length(text)) FROM records),"
            " (SELECT sum(digest % 1000000007) FROM sources)"
        ).fetchone()
        summary = json.dumps([list(self.releases()), content])
        self.note("fingerprint", hashlib.sha256(summary.encode()).hexdigest()[:32])

    def releases(self) -> dict[Release, int]:
        return in_version_order(self._db.execute("SELECT * FROM releases"))

    def digests(self, release: Release | None) -> dict[str, int]:
        """Return each module of a release, with the digest of its source."""
        self._rank_until(release)
        rows = self._db.execute(
            "SELECT module, digest, max(rank) FROM sources JOIN ranks USING (release) GROUP BY module"
        )
        return {module: digest for module, digest, _ in rows if digest is not None}

    def facts(self, release: Release | None, modules: list[str]) -> dict[str, Facts]:
        """Return the encoded bindings that a release has in these modules. With no release they are empty."""
        if release is None:
            return {module: {} for module in modules}
        latest, held = self._latest
        found = {module: held[module] for module in modules if release == latest and module in held}
        modules = [module for module in modules if module not in found]
        if not modules:
            return found
        self._rank_until(release)
        rows = self._db.execute(
            """SELECT module, path, name, text FROM (
                SELECT name, scope, record, max(rank) FROM bindings CROSS JOIN ranks USING (release)
                WHERE +scope IN (SELECT id FROM scopes WHERE module IN (SELECT value FROM json_each(?)))
                GROUP BY name, scope
            ) JOIN scopes ON scopes.id = scope JOIN records ON records.id = record""",
            (json.dumps(modules),),
        )
        found |= {module: {} for module in modules}
        for module, path, name, text in rows:
            found[module][path, name] = text
        return found

    def add(
        self, release: Release, digests: dict[str, int], read: Callable[[list[str]], dict[str, Facts]]
    ) -> None:
        """Write a release. `read` is asked only for the modules that differ from both its neighbours."""
        before, after = self._neighbours(release)
        old, later = self.digests(before), self.digests(after)
        changed = _differing(old, digests)
        # Where the next release has the same source as the one before, it has no rows to say so yet.
        to_restate = _differing(later, digests) if after else []
        involved = sorted({*changed, *to_restate})
        old_facts, later_facts = self._facts_in(before, old, involved), self.facts(after, involved)
        facts = old_facts | {module: later_facts[module] for module in changed}
        facts |= {module: {} for module in changed if module not in digests}
        facts |= read([name for name in changed if name in digests and digests[name] != later.get(name)])

        new = self._db.execute("INSERT INTO releases VALUES (NULL, ?, ?, ?)", release).lastrowid
        assert new is not None
        self._write_sources(new, old, digests)
        self._write_bindings(new, old_facts, facts)
        self._latest = release, (self._latest[1] if self._latest[0] == before else {}) | facts
        if after:
            following = self.releases()[after]
            for table in ("sources", "bindings"):
                self._db.execute(f"DELETE FROM {table} WHERE release = ?", (following,))
            self._write_sources(following, digests, later)
            self._write_bindings(following, facts, later_facts)

    def _facts_in(self, release: Release | None, has: dict[str, int], modules: list[str]) -> dict[str, Facts]:
        """Like `facts`, without a search of the whole table for the modules that the release lacks."""
        return {each: {} for each in modules} | self.facts(release, [each for each in modules if each in has])

    def _neighbours(self, release: Release) -> tuple[Release | None, Release | None]:
        """Return the indexed releases of the same library just before and just after one."""
        version = Version(release.version)
        siblings = [other for other in self.releases() if other.library == release.library]
        older = [other for other in siblings if Version(other.version) < version]
        return (older[-1] if older else None), next(iter(siblings[len(older) :]), None)

    def _rank_until(self, last: Release | None) -> None:
        """Fill the temporary table `ranks` with the library's releases up to this one."""
        self._db.execute("CREATE TEMP TABLE IF NOT EXISTS ranks (release INTEGER PRIMARY KEY, rank INTEGER)")
        self._db.execute("DELETE FROM ranks")
        if last:
            self._db.executemany(
                "INSERT INTO ranks VALUES (?, ?)",
                [
                    (key, rank)
                    for rank, (release, key) in enumerate(self.releases().items())
                    if release.library == last.library and Version(release.version) <= Version(last.version)
                ],
            )

    def _write_sources(self, release: int, old: dict[str, int], new: dict[str, int]) -> None:
        rows = [(module, release, new.get(module)) for module in _differing(old, new)]
        self._db.executemany("INSERT INTO sources VALUES (?, ?, ?)", rows)

    def _write_bindings(self, release: int, old: dict[str, Facts], new: dict[str, Facts]) -> None:
        """Write a row for each name whose binding differs between `old` and `new`."""
        changes = [
            (name, (module, path), new[module].get((path, name)))
            for module in sorted(new)
            for path, name in sorted({key for key, _ in old[module].items() ^ new[module].items()})
        ]
        scopes = self._ids("scopes", [scope for _, scope, _ in changes])
        records = self._ids("records", [(text,) for _, _, text in changes if text])
        rows = [(name, scopes[scope], release, text and records[text,]) for name, scope, text in changes]
        self._db.executemany("INSERT INTO bindings VALUES (?, ?, ?, ?)", sorted(rows))

    def _ids(self, table: str, wanted: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
        """Return the ids in a table of shared values, after adding the values that it lacks."""
        if table not in self._known_ids:
            self._known_ids[table] = {row[1:]: row[0] for row in self._db.execute(f"SELECT * FROM {table}")}
        ids = self._known_ids[table]
        for value in wanted:
            if value not in ids:
                ids[value] = len(ids) + 1
                self._db.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(value)})", (ids[value], *value))
        return ids


def _differing(old: dict[str, int], new: dict[str, int]) -> list[str]:
    """Return the modules that were added, removed or changed."""
    return sorted({module for module, _ in old.items() ^ new.items()})
