"""A scan that is still to be done: from files in memory to their patches and imports."""

import gc
import json
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from catalog.domain.scan import SUBMODULE, Scan, Skipped, SourceInfo
from catalog.domain.vocabulary import Role
from catalog.scanner import cache, limits
from catalog.scanner.cache import FinishedScan
from catalog.scanner.code.project import Project
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.insides.loads import collect_loads
from catalog.scanner.insides.refusals import collect_refusals
from catalog.scanner.insides.routines import Routines
from catalog.scanner.results.imports import collect_imports, parts_of
from catalog.scanner.results.patches import collect_patches
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.triggers.callers import Callers
from catalog.sources.layout import PACKAGE_ROOTS
from catalog.sources.source import File
from catalog.upstream.index import SymbolIndex

# Raise it when the rules come to find other patches in the same source.
EDITION = 3


@dataclass(frozen=True, eq=False)
class PendingScan:
    """A source's files in memory, with all else that is needed to scan them."""

    info: SourceInfo
    files: list[File | Skipped]
    index: SymbolIndex
    libraries: Collection[str]
    cache_entry: Path | None

    @cached_property
    def size(self) -> int:
        """A rough count of its calls and definitions, to which comments and docstrings add little."""
        return 1 + sum(file.data.count(b"(") for file in self.files if isinstance(file, File))

    def run(self, progress: Callable[[int, int], object]) -> FinishedScan:
        """Scan the files, and cache the result.

        `progress` is told how many steps are done, and of how many.
        """
        with _room_to_work():
            scan = _collect(self._evaluate(progress), self.info)
            finished = FinishedScan(json.dumps(scan.to_json()))
        if self.cache_entry is not None:
            cache.write(self.cache_entry, finished)
        return finished

    def _evaluate(self, progress: Callable[[int, int], object]) -> Machine:
        """Parse every file, then evaluate the code that may take part in a patch."""
        paths = [file.path for file in self.files]
        # A submodule is no module of the project, though an import may have its name.
        modules = [file.path for file in self.files if isinstance(file, File) or file.reason != SUBMODULE]
        knowledge = Knowledge(self.index, self.libraries, _own_packages(paths))
        project = Project(modules, knowledge.libraries)
        for done, file in enumerate(self.files, 1):
            project.add(file)
            progress(done, 2 * len(paths))
        machine = Machine(project, knowledge)
        for path in project.outlines:
            machine.prepare(path)
        for done, path in enumerate(paths, len(paths) + 1):
            if path in project.outlines:
                machine.explore(path)
            progress(done, 2 * len(paths))
        machine.follow_helpers()
        return machine


def _collect(machine: Machine, info: SourceInfo) -> Scan:
    """Return the scan that follows from what the evaluator recorded."""
    callers = Callers(machine)
    patches = collect_patches(machine, callers, _own_words(info))
    imports = collect_imports(machine, callers, patches)
    skipped, unread = sorted(machine.project.skipped), sorted(machine.facts.unread)
    # These come last, since reading them makes the evaluator look at more of the project.
    parts = parts_of(machine.project, patches)
    routines = collect_refusals(machine, callers, patches, parts)
    routines += Routines(machine, callers).collect(patches, parts)
    routines += collect_loads(machine, parts, imports, routines)
    families = {family for patch in patches if patch.role is Role.PATCH for family in patch.families}
    new_families = tuple(sorted(filterfalse(machine.knowledge.naming.is_known, families)))
    found = tuple(patches), tuple(imports), tuple(skipped), tuple(unread)
    return Scan(info, *found, new_families, EDITION, tuple(routines))


def _own_packages(paths: list[str]) -> set[str]:
    """Return the names that the project's packages may be imported by.

    A library's own source does not patch that library. A root that is itself a package holds none.
    """
    folders = [path.removesuffix("/__init__.py") for path in paths if path.endswith("/__init__.py")]
    names = {folder.removeprefix(root) for folder in folders for root in PACKAGE_ROOTS}
    return set() if "__init__.py" in paths else names


def _own_words(info: SourceInfo) -> set[str]:
    """Return the words that a project signs its markers with: `_acme_ready`."""
    names = [*info.packages, info.distribution or ""]
    common = {"model", "models", "kernel", "train", "trainer", "auto", "utils", "eval", "fast", "flash"}
    return {word for name in names if len(word := re.split(r"[-_]", name.lower())[0]) > 3} - common


@contextmanager
def _room_to_work() -> Iterator[None]:
    """Turn the garbage collector off and raise the recursion limit, for the length of a scan.

    The collector would walk millions of live syntax nodes many times, and `elif` chains nest deeply.
    """
    was_collecting, depth = gc.isenabled(), sys.getrecursionlimit()
    gc.disable()
    sys.setrecursionlimit(max(depth, limits.PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        if was_collecting:
            gc.enable()
