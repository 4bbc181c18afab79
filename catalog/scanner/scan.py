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
    """The cached scan, or else what is needed to make it after the source is closed."""
    with_tests = include_tests or source.info.kind is SnapshotKind.FILE
    paths = [
        path for path in source.tree.paths() if path.endswith(".py") and (with_tests or not is_test(path))
    ]
    requires = {name: wanted for name, wanted in source.info.requires.items() if name in index.libraries()}
    info = replace(source.info, requires=requires)
    entry = None
    if cache is not None:
        content = source.tree.fingerprint(paths)
        entry = scan_cache.entry_for(
            cache, content, paths, info.to_json(), index.fingerprint, sorted(libraries)
        )
        if (known := scan_cache.read(entry)) is not None:
            return known
    from catalog.scanner.pending import PendingScan  # a rescan does without the evaluator

    return PendingScan(info, list(within_total(source.tree.read(paths))), index, libraries, entry)
