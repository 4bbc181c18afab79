"""The names that a project imports from indexed libraries, and what each file has to do with its patches."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from posixpath import dirname

from catalog.domain.conditions import UNKNOWN
from catalog.domain.scan import Part, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Role
from catalog.scanner.code.areas import area_of
from catalog.scanner.code.project import Project, stem_of
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.facts import SeenImport
from catalog.scanner.state.guards import SILENT, either, tidy
from catalog.scanner.state.values import When
from catalog.scanner.triggers.callers import Callers, as_outer

_MOST_LOADERS = 3
_QUOTED_NAME = re.compile(r"""["']([a-z]\w*(?:\.\w+)+)(?::\w+)?["']""")


def collect_imports(machine: Machine, callers: Callers, patches: list[ScannedPatch]) -> list[ScannedImport]:
    """Return the project's imports of upstream names, each with its conditions and who loads it."""
    real = [patch for patch in patches if patch.role is Role.PATCH]
    graph = _LoadGraph(machine.project)
    parts, loaders = parts_of(machine.project, real), _loaders(graph, real)
    eager = graph.loaded(_ordinarily_loaded(machine.project, graph, parts), certainly=True)
    found = []
    for seen, ways, own_name in _seen(machine, parts):
        part = parts.get(seen.place.path)
        if part is None and not machine.knowledge.is_indexed(seen.name):
            continue
        inner = tidy(either(map(tidy, ways)))
        if seen.function is None and all(SILENT in way for way in ways):
            # At the top level no test is a check for "patched already".
            inner = tidy((*inner, UNKNOWN))
        outer = as_outer(callers.conditions(seen.root), inner) if part else ()
        loaded_by = () if seen.function else tuple(loaders[seen.place.path][:_MOST_LOADERS])
        is_eager = bool(part) and seen.function is None and seen.place.path in eager
        where = (*seen.place, seen.name, seen.function)
        found.append(ScannedImport(*where, outer + inner, part, loaded_by, own_name, is_eager))
    return sorted(found, key=lambda each: (each.path, each.line, each.name))


def parts_of(project: Project, patches: list[ScannedPatch]) -> dict[str, Part]:
    """Return what each file has to do with the patches, if anything."""
    real = [patch for patch in patches if patch.role is Role.PATCH]
    parts = {patch.replacement_path: Part.REPLACEMENT for patch in real if patch.replacement_path}
    parts |= {patch.path: Part.PATCHING for patch in real}
    patching = {patch.path for patch in real}
    on_demand = {file: Part.REPLACEMENT for path in sorted(patching) for file in _named_in(project, path)}
    return dict.fromkeys(_LoadGraph(project).loaded(parts | on_demand), Part.SUPPORT) | on_demand | parts


def _named_in(project: Project, path: str) -> Iterator[str]:
    """Yield the project's modules that a file names in strings, as it does to import them lazily."""
    for dotted in _QUOTED_NAME.findall(project.texts[path]):
        stems = (project.find(name, 0, path) for name in (dotted, dotted.rpartition(".")[0]))
        file = next((project.file_of(stem) for stem in stems if stem), None)
        if file and not file.endswith("__init__.py"):
            yield file


def _seen(machine: Machine, parts: dict[str, Part]) -> list[tuple[SeenImport, list[When], str | None]]:
    """Return the imports of upstream names, and of own names that are bound only if such an import worked."""
    facts = machine.facts
    found: list[tuple[SeenImport, list[When], str | None]] = [(*each, None) for each in facts.imports.items()]
    for (seen, stem), ways in facts.own_imports.items():
        guarded = facts.guarded_names.get((machine.project.file_of(stem) or "", seen.name))
        if guarded and guarded.is_unbound and seen.place.path in parts:
            found.append((replace(seen, name=guarded.upstream), ways, seen.name))
    return found


def _ordinarily_loaded(project: Project, graph: "_LoadGraph", parts: dict[str, Part]) -> Iterator[str]:
    """Yield the top packages, and the patches' files that code elsewhere imports under no condition."""
    for path in project.outlines:
        if path.endswith("__init__.py") and "." not in project.dotted(stem_of(path)):
            yield path
        elif path not in parts and not area_of(project, path):
            # A plug-in's own folder is loaded only with the plug-in.
            loaded = graph.loaded_directly(path, True)
            yield from (each for each in loaded if each in parts and not path.startswith(dirname(each)))


class _LoadGraph:
    """Which of the project's files each file loads when it is imported."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.loaded_directly = cache(self._loaded_directly)

    def loaded(self, starts: Iterable[str], *, certainly: bool = False) -> set[str]:
        """Return these files and all that importing them may load, or with `certainly` must load."""
        found = set(starts)
        pending = list(found)
        while pending:
            fresh = self.loaded_directly(pending.pop(), certainly) - found
            found |= fresh
            pending += fresh
        return found

    def _loaded_directly(self, path: str, certainly: bool) -> set[str]:
        project = self._project
        outline = project.outlines[path]
        imports = outline.unguarded if certainly else [each for each in outline.top.imports if each.on_load]
        return {
            *project.files_loading(stem_of(path)),
            *(file for each in imports for file in project.loaded_by(each, path)),
        }


def _loaders(graph: _LoadGraph, patches: list[ScannedPatch]) -> dict[str, list[str]]:
    """Return, for each file, the other patching files that load it, those with the most patches first."""
    found = defaultdict(list)
    for path, _ in Counter(patch.path for patch in patches).most_common():
        for file in graph.loaded([path]) - {path}:
            found[file].append(path)
    return found
