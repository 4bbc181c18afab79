"""Which of its own files each file is sure to load, so that a failed import can be traced to all it stops."""

from collections import defaultdict
from collections.abc import Iterator

from catalog.domain.conditions import UNKNOWN, Kind
from catalog.domain.insides import Load, Routine
from catalog.domain.scan import Part, ScannedImport
from catalog.scanner.code.outline import Place
from catalog.scanner.code.project import stem_of
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.guards import tidy


def collect_loads(
    machine: Machine, parts: dict[str, Part], imports: list[ScannedImport], routines: list[Routine]
) -> list[Routine]:
    """Return a routine for each file whose imports lead to a top level that uses upstream."""
    project = machine.project
    loads = {path: list(_loads_of(machine, path)) for path in sorted(parts) if path in project.outlines}
    loaders = defaultdict(list)
    for path, own in loads.items():
        for file in (*project.files_loading(stem_of(path)), *(each.path for each in own)):
            loaders[file].append(path)
    may_fail = {each.path for each in imports if each.part and each.function is None}
    may_fail |= {each.path for each in routines if each.name is None}
    pending = list(may_fail)
    while pending:
        fresh = set(loaders[pending.pop()]) - may_fail
        may_fail |= fresh
        pending += fresh
    kept = {path: tuple(each for each in own if each.path in may_fail) for path, own in loads.items()}
    return [Routine(path, 0, loads=own) for path, own in kept.items() if own]


def _loads_of(machine: Machine, path: str) -> Iterator[Load]:
    """Yield the project's files that a file imports under no test but one of versions."""
    project, outline = machine.project, machine.project.outlines[path]
    unguarded, loaded = set(outline.unguarded), set(project.files_loading(stem_of(path)))
    for each in outline.top.imports:
        guards = (
            () if each in unguarded else machine.facts.import_guards.get(Place(path, each.line)) or (UNKNOWN,)
        )
        if any(leaf.kind is not Kind.VERSION for guard in guards for leaf in guard.leaves()):
            continue
        file = next(project.loaded_by(each, path), None)
        if file and file not in loaded:
            if not guards:
                loaded.add(file)
            yield Load(each.line, file, tidy(guards))
