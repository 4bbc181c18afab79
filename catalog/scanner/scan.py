"""From a source to the patches and imports in it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from catalog.domain.scan import Scan
from catalog.domain.vocabulary import MODEL_LIBRARIES, SnapshotKind
from catalog.scanner import cache as scan_cache
from catalog.scanner.cache import FinishedScan
from catalog.sources.layout import is_test
from catalog.sources.source import Source, within_total
from catalog.sources.submodules import absent_submodules
from catalog.upstream.index import SymbolIndex

if TYPE_CHECKING:
    from catalog.scanner.pending import PendingScan

Progress = Callable[[int, int], object]
"""Told how many steps are done, and of how many."""


def scan_source(
    source: Source,
    index: SymbolIndex,
    *,
    libraries: Collection[str] = MODEL_LIBRARIES,
    cache: Path | None = None,
    progress: Progress | None = None,
    include_tests: bool = False,
) -> Scan:
    """Scan a source in this process. With `cache`, a folder, an unchanged source is read only once."""
    work = take_in(source, index, libraries=libraries, cache=cache, include_tests=include_tests)
    if isinstance(work, FinishedScan):
        return work.read()
    return work.run(progress or (lambda done, total: None)).read()


def take_in(
    source: Source, index: SymbolIndex, *, libraries: Collection[str], cache: Path | None, include_tests: bool
) -> "FinishedScan | PendingScan":
    """Return the cached scan, or else what is needed to make it after the source is closed."""
    entry = None
    if cache is not None:
        entry = scan_cache.entry_for(
            cache, _identity(source, include_tests), index.fingerprint, sorted(libraries)
        )
        if (known := scan_cache.read(entry)) is not None:
            return known
    from catalog.scanner.pending import PendingScan  # a rescan does without the evaluator

    declared = source.info.requires.items()
    requires = {library: wanted for name, wanted in declared if (library := index.library_in(name))}
    others = {name: wanted for name, wanted in declared if wanted and not index.library_in(name)}
    info = replace(source.info, requires=requires, other_requires=others)
    files = list(within_total(source.tree.read(_python_files(source, include_tests))))
    files += [
        each for each in absent_submodules(source.tree) if include_tests or not is_test(f"{each.path}/")
    ]
    return PendingScan(info, files, index, libraries, entry)


def _identity(source: Source, include_tests: bool) -> object:
    """Return all about a source that could change its scan.

    A commit stands for its files and what they declare.
    """
    if source.origin.kind is SnapshotKind.COMMIT:
        return source.tree.fingerprint([]), include_tests
    paths = _python_files(source, include_tests)
    return source.tree.fingerprint(paths), paths, source.info.to_json(), absent_submodules(source.tree)


def _python_files(source: Source, include_tests: bool) -> list[str]:
    with_tests = include_tests or source.origin.kind is SnapshotKind.FILE
    return [
        path for path in source.tree.paths() if path.endswith(".py") and (with_tests or not is_test(path))
    ]
