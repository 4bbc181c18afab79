"""The names that a project imports from indexed libraries, and what each file has to do with its patches."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from catalog.domain.conditions import UNKNOWN
from catalog.domain.scan import Part, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Role
from catalog.scanner.callers import Callers, as_outer
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.guards import SILENT, either, tidy
from catalog.scanner.project import Project, stem_of

_MOST_LOADERS = 3


def collect_imports(machine: Machine, callers: Callers, patches: list[ScannedPatch]) -> list[ScannedImport]:
    real = [patch for patch in patches if patch.role is Role.PATCH]
    graph = _LoadGraph(machine.project)
    parts, loaders = _parts(graph, real), _loaders(graph, real)
    found = []
    for seen, ways in list(machine.facts.imports.items()):
        part = parts.get(seen.place.path)
        inner = tidy(either(map(tidy, ways)))
        if seen.function is None and all(SILENT in way for way in ways):
            # At the top level no test is a check for "patched already".
            inner = tidy((*inner, UNKNOWN))
        outer = as_outer(callers.conditions(seen.root), inner) if part else ()
        loaded_by = () if seen.function else tuple(loaders[seen.place.path][:_MOST_LOADERS])
        found.append(ScannedImport(*seen.place, seen.name, seen.function, outer + inner, part, loaded_by))
    return sorted(found, key=lambda each: (each.path, each.line, each.name))


class _LoadGraph:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._next = cache(self._loaded_directly)

    def loaded(self, starts: Iterable[str]) -> set[str]:
        """These files, and all that importing them loads."""
        found = set(starts)
        pending = list(found)
        while pending:
            fresh = self._next(pending.pop()) - found
            found |= fresh
            pending += fresh
        return found

    def _loaded_directly(self, path: str) -> set[str]:
        project = self._project
        imports = [each for each in project.outlines[path].top.imports if each.on_load]
        return {
            *project.files_loading(stem_of(path)),
            *(file for each in imports for file in project.loaded_by(each, path)),
        }


def _loaders(graph: _LoadGraph, patches: list[ScannedPatch]) -> dict[str, list[str]]:
    """For each file, the other patching files that load it, those with the most patches first."""
    found = defaultdict(list)
    for path, _ in Counter(patch.path for patch in patches).most_common():
        for file in graph.loaded([path]) - {path}:
            found[file].append(path)
    return found


def _parts(graph: _LoadGraph, patches: list[ScannedPatch]) -> dict[str, Part]:
    parts = {patch.replacement_path: Part.REPLACEMENT for patch in patches if patch.replacement_path}
    parts |= {patch.path: Part.PATCHING for patch in patches}
    return dict.fromkeys(graph.loaded(parts), Part.SUPPORT) | parts
