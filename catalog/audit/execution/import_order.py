"""The order in which importing one of a package's files comes to lines that fail."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import inf
from pathlib import PurePosixPath
from posixpath import dirname

from catalog.audit.findings import Finding
from catalog.audit.package import Package, per_package
from catalog.audit.releases import Releases
from catalog.domain.insides import Load


class ImportOrder:
    """Replays the imports among a package's files, to tell which errors come before a line."""

    def __init__(self, package: Package, at: Releases, failures: Mapping[str, list[Finding]]) -> None:
        """`failures` has, by file, the errors that its top level is sure to raise."""
        self._package, self._at, self._failures = package, at, failures
        self._leading_there = _leading_to(package, frozenset(failures)) if failures else frozenset()
        self._steps: dict[str, list[tuple[int, str | Finding]]] = {}

    def failures_before(self, path: str, line: float = inf) -> Iterator[Finding]:
        """Yield the errors that an import of a file meets before one of its lines, in Python's order."""
        # What is still to happen, the next step last: a file to load, an error, or None for that line.
        pending: list[str | Finding | None] = [*reversed(_with_packages(path))] if self._failures else []
        loaded = set()
        while pending and (step := pending.pop()):
            if isinstance(step, Finding):
                yield step
            elif step not in loaded:
                loaded.add(step)
                end = line if step == path else inf
                if end < inf:
                    pending.append(None)
                pending += [each for step_line, each in self._steps_of(step) if step_line < end]

    def listed_with(self, path: str) -> set[str]:
        """Return the files of one folder that its `__init__.py` imports, if this file is among them."""
        folder = dirname(path)
        listed = {each.path for each in _loads(self._package).get(f"{folder}/__init__.py", ())}
        return {each for each in listed if dirname(each) == folder} if path in listed else set()

    def _steps_of(self, path: str) -> list[tuple[int, str | Finding]]:
        """Return a file's errors and the files that it loads on the way to one, by line, the last first."""
        if path not in self._steps:
            steps: list[tuple[int, str | Finding]] = [
                (each.line or 0, each) for each in self._failures.get(path, ())
            ]
            for load in _loads(self._package).get(path, ()) if path in self._leading_there else ():
                if not load.conditions or self._at.holds(load.conditions):
                    steps += (
                        (load.line, file) for file in _with_packages(load.path) if file in self._leading_there
                    )
            self._steps[path] = sorted(steps, key=lambda pair: pair[0])[::-1]
        return self._steps[path]


@lru_cache(maxsize=10_000)
def _with_packages(path: str) -> tuple[str, ...]:
    """Return the `__init__.py` files that may stand above a file, the outermost first, and then the file."""
    folders = PurePosixPath(path).parents[:-1]
    return (*(f"{folder}/__init__.py" for folder in reversed(folders)), path)


@per_package
def _loads(package: Package) -> dict[str, tuple[Load, ...]]:
    """Return, by file, the imports of the package's own files at its top level."""
    return {each.path: each.loads for each in package.scan.routines if each.loads}


@per_package
def _leading_to(package: Package, files: frozenset[str]) -> frozenset[str]:
    """Return these files, and all whose own lines may load one of them."""
    loaders, found, pending = _loaders(package), set(files), list(files)
    while pending:
        fresh = loaders.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return frozenset(found)


@per_package
def _loaders(package: Package) -> dict[str, set[str]]:
    """Return, for each file, the files whose top level may load it."""
    found = defaultdict(set)
    for path, loads in _loads(package).items():
        for file in {file for load in loads for file in _with_packages(load.path)}:
            found[file].add(path)
    return dict(found)
