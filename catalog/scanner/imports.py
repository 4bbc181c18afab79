"""The names that a project imports from indexed libraries, and what each file has to do with its patches."""

from catalog.domain.scan import Part, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Role
from catalog.scanner.callers import Callers, as_outer
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.guards import either, tidy
from catalog.scanner.project import Project, stem_of


def collect_imports(machine: Machine, callers: Callers, patches: list[ScannedPatch]) -> list[ScannedImport]:
    parts = _parts(machine.project, patches)
    found = []
    for seen, ways in list(machine.facts.imports.items()):
        part = parts.get(seen.place.path)
        inner = tidy(either(map(tidy, ways)))
        outer = as_outer(callers.conditions(seen.root), inner) if part else ()
        found.append(ScannedImport(*seen.place, seen.name, seen.function, outer + inner, part))
    return sorted(found, key=lambda each: (each.path, each.line, each.name))


def _parts(project: Project, patches: list[ScannedPatch]) -> dict[str, Part]:
    real = [patch for patch in patches if patch.role is Role.PATCH]
    parts = {patch.replacement_path: Part.REPLACEMENT for patch in real if patch.replacement_path}
    parts |= {patch.path: Part.PATCHING for patch in real}
    pending = list(parts)
    while pending:
        path = pending.pop()
        loaded = project.files_loading(stem_of(path))
        loaded += [
            file
            for each in project.outlines[path].top.imports
            if each.on_load
            for file in project.loaded_by(each, path)
        ]
        for file in loaded:
            if file not in parts:
                parts[file] = Part.SUPPORT
                pending.append(file)
    return parts
