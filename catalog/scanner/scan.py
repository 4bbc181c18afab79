"""From a source to the patches and imports in it."""

import gc
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from catalog.domain.scan import Scan, Skipped, SourceInfo
from catalog.domain.vocabulary import MODEL_LIBRARIES, SnapshotKind
from catalog.scanner import cache as scan_cache
from catalog.scanner import limits
from catalog.scanner.callers import Callers
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.imports import collect_imports
from catalog.scanner.knowledge import Knowledge
from catalog.scanner.patches import collect_patches
from catalog.scanner.project import Project
from catalog.sources.layout import PACKAGE_ROOTS, is_test
from catalog.sources.source import File, Source, within_total
from catalog.upstream.index import SymbolIndex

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
    return work if isinstance(work, Scan) else work.run(progress or (lambda done, total: None))


@dataclass(frozen=True, slots=True, eq=False)
class PendingScan:
    """A source's files, in memory, and all else that scanning them takes."""

    info: SourceInfo
    files: list[File | Skipped]
    knowledge: Knowledge
    cache_entry: Path | None

    @property
    def size(self) -> int:
        return sum(len(file.data) for file in self.files if isinstance(file, File))

    def run(self, progress: Progress) -> Scan:
        with _room_to_work():
            scan = _collect(self._evaluate(progress), self.info)
        if self.cache_entry is not None:
            scan_cache.write(self.cache_entry, scan)
        return scan

    def _evaluate(self, progress: Progress) -> Machine:
        paths = [file.path for file in self.files]
        project = Project(paths, self.knowledge.libraries)
        for done, file in enumerate(self.files, 1):
            project.add(file)
            progress(done, 2 * len(paths))
        machine = Machine(project, self.knowledge)
        for path in project.outlines:
            machine.prepare(path)
        for done, path in enumerate(paths, len(paths) + 1):
            if path in project.outlines:
                machine.explore(path)
            progress(done, 2 * len(paths))
        machine.follow_helpers()
        return machine


def take_in(
    source: Source, index: SymbolIndex, *, libraries: Collection[str], cache: Path | None, include_tests: bool
) -> Scan | PendingScan:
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
    files = list(within_total(source.tree.read(paths)))
    return PendingScan(info, files, Knowledge(index, libraries, _own_packages(paths)), entry)


def _collect(machine: Machine, info: SourceInfo) -> Scan:
    callers = Callers(machine)
    patches = collect_patches(machine, callers, _own_words(info))
    imports = collect_imports(machine, callers, patches)
    skipped, unread = sorted(machine.project.skipped), sorted(machine.facts.unread)
    return Scan(info, tuple(patches), tuple(imports), tuple(skipped), tuple(unread))


def _own_packages(paths: list[str]) -> set[str]:
    """A library's own source does not patch that library. A folder that is a package holds none."""
    folders = [path.removesuffix("/__init__.py") for path in paths if path.endswith("/__init__.py")]
    names = {folder.removeprefix(root) for folder in folders for root in PACKAGE_ROOTS}
    return set() if "__init__.py" in paths else names


def _own_words(info: SourceInfo) -> set[str]:
    """The words that a project signs its markers with: `_acme_ready`."""
    names = [*info.packages, info.distribution or ""]
    common = {"model", "models", "kernel", "train", "trainer", "auto", "utils", "eval", "fast", "flash"}
    return {word for name in names if len(word := re.split(r"[-_]", name.lower())[0]) > 3} - common


@contextmanager
def _room_to_work() -> Iterator[None]:
    """The collector would walk millions of live syntax nodes many times, and `elif` chains nest deeply."""
    was_collecting, depth = gc.isenabled(), sys.getrecursionlimit()
    gc.disable()
    sys.setrecursionlimit(max(depth, limits.PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        if was_collecting:
            gc.enable()
