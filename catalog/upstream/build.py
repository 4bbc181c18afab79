"""Add releases to an index file."""

import shutil
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from packaging.version import Version

from catalog.domain.errors import InputError
from catalog.sources.archives import ZipTree
from catalog.sources.wheels import cached_wheel, fetch_wheel, newest_version
from catalog.upstream.bindings import Facts
from catalog.upstream.database import Database
from catalog.upstream.files import locked, replacing
from catalog.upstream.tables import Release, Tables, date_key
from catalog.upstream.wheel_reader import Wheel
from catalog.upstream.workers import LazyPool, worker_pool

# Called with what is being done, and how many of how many modules are read (0 of 0 while fetching).
Progress = Callable[[str, int, int], None]


@dataclass
class IndexingOutcome:
    """What indexing one release did."""

    distribution: str
    version: str
    # The import packages that were added: none if the release was already indexed.
    libraries: list[str] = field(default_factory=list)
    modules_read: int = 0
    # The files whose names stay unknown, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        release = f"{self.distribution} {self.version}"
        if not self.libraries:
            return f"{release} is already indexed."
        packages = "" if self.libraries == [self.distribution] else f" as {', '.join(self.libraries)}"
        return f"Indexed {release}{packages}; modules read: {self.modules_read:,}."


def add_releases(
    path: Path,
    pins: Iterable[tuple[str, str | None]],
    cache: Path,
    progress: Progress = lambda *_: None,
    finished: Callable[[IndexingOutcome], None] = lambda _: None,
) -> list[IndexingOutcome]:
    """Index each pin from `parse_pin` (without a version, the newest release), creating the file if need be.

    Each release is swapped in whole before the next begins, so a failure or an interruption
    loses only the one at hand, and a second run carries on from there.
    """
    outcomes = []
    with worker_pool() as pool:
        for name, version in pins:
            progress(f"Fetching {name} {version or ''}".strip(), 0, 0)
            outcome = IndexingOutcome(name, version or newest_version(name))
            if not _is_indexed(path, outcome):
                outcome = _add_wheel(path, Wheel(fetch_wheel(name, outcome.version, cache)), pool, progress)
            outcomes.append(outcome)
            finished(outcome)
    return outcomes


def build_afresh(
    path: Path,
    pins: Iterable[tuple[str, str | None]],
    cache: Path,
    progress: Progress = lambda *_: None,
    finished: Callable[[IndexingOutcome], None] = lambda _: None,
) -> None:
    """Like `add_releases` for a new file, in one step: much faster, but an interruption loses everything."""
    with worker_pool() as pool, locked(path), replacing(path, b"") as tables:
        for name, version in pins:
            progress(f"Fetching {name} {version or ''}".strip(), 0, 0)
            finished(_write_wheel(tables, Wheel(fetch_wheel(name, version, cache)), pool, progress))
        tables.seal()


def add_wheels(path: Path, wheels: Iterable[Wheel]) -> None:
    """Like `add_releases`, for wheels that are at hand."""
    with worker_pool() as pool:
        for wheel in wheels:
            _add_wheel(path, wheel, pool, lambda *_: None)


def add_cached_release(tables: Tables, release: Release, cache: Path) -> bool:
    """Write a release from its wheel in the cache. False, with nothing written, if no sound one is there."""
    try:
        path = cached_wheel(release.distribution, release.version, cache)
        if path is None:
            return False
        wheel = Wheel(path)
        with worker_pool() as pool:
            _write_wheel(tables, wheel, pool, lambda *_: None)
    except InputError:
        pass
    return release in tables.releases()


def _is_indexed(path: Path, wanted: IndexingOutcome) -> bool:
    """Whether the index file exists, and already has the release."""
    return path.exists() and any(
        release.distribution == wanted.distribution and Version(release.version) == Version(wanted.version)
        for release in Database(path).releases
    )


def _add_wheel(path: Path, wheel: Wheel, pool: LazyPool, progress: Progress) -> IndexingOutcome:
    """Add one wheel under the lock, to a copy of the index that is then swapped in."""
    outcome = IndexingOutcome(wheel.distribution, wheel.version)
    with locked(path):
        # Another run may have added it while this one waited.
        if not _is_indexed(path, outcome):
            with replacing(path, partial(shutil.copyfile, path) if path.exists() else b"") as tables:
                outcome = _write_wheel(tables, wheel, pool, progress)
                tables.seal()
    return outcome


def _write_wheel(tables: Tables, wheel: Wheel, pool: LazyPool, progress: Progress) -> IndexingOutcome:
    """Write each of a wheel's libraries into the tables as one release."""
    outcome = IndexingOutcome(wheel.distribution, wheel.version, _own_libraries(wheel, tables.releases()))

    def read(library: str, modules: list[str]) -> dict[str, Facts]:
        facts = {}
        for parsed in wheel.read(modules, pool):
            facts[parsed.member.module] = parsed.facts
            if parsed.problem:
                outcome.skipped[parsed.member.path or parsed.member.module] = parsed.problem
            progress(f"Reading {library} {wheel.version}", len(facts), len(modules))
        outcome.modules_read += len(facts)
        return facts

    day = _day_built(wheel.path)
    for library in outcome.libraries:
        release = Release(library, wheel.version, wheel.distribution)
        tables.add(release, wheel.digests(library), partial(read, library))
        if day:
            tables.note(date_key(library, wheel.version), day)
    return outcome


def _day_built(wheel: Path) -> str | None:
    if not zipfile.is_zipfile(wheel):
        return None
    with zipfile.ZipFile(wheel) as archive:
        return ZipTree(archive, wheel=True).date


def _own_libraries(wheel: Wheel, releases: Iterable[Release]) -> list[str]:
    """Return the wheel's libraries that are not already indexed from another distribution.

    A fork's versions mean nothing among the original's, so a package stays with one distribution.
    """
    owners = {release.library: release.distribution for release in releases}
    own = [name for name in wheel.libraries if owners.get(name, wheel.distribution) == wheel.distribution]
    if not own:
        taken = wheel.libraries[0]
        raise InputError(f"{wheel.path.name} holds {taken}, which is already indexed from {owners[taken]}.")
    return own
