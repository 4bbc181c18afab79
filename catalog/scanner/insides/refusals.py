"""The version tests on which a project raises before, or while, it patches."""

from collections import defaultdict

from catalog.domain.conditions import UNKNOWN
from catalog.domain.insides import Action, Routine, Use
from catalog.domain.scan import Part, ScannedPatch
from catalog.domain.vocabulary import Role
from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.evaluation.versions import REQUIRING
from catalog.scanner.insides.routines import patching_functions
from catalog.scanner.state.guards import SILENT, either, tidy
from catalog.scanner.triggers.callers import Callers, as_outer

_CALLER_STEPS = 2
_RAISING = frozenset({"raise", "assert", *REQUIRING})
_MOST_SERVED = 20


def collect_refusals(
    machine: Machine, callers: Callers, patches: list[ScannedPatch], parts: dict[str, Part]
) -> list[Routine]:
    """Return the refusals at the top of a file that patches need, or on the way to a patching function."""
    for outline in machine.project.outlines.values():
        for unit in filter(_may_refuse, outline.units):
            if unit.name or unit.place.path in parts:
                machine.run_unit(unit)
    if not machine.facts.refusals:
        return []
    real = [patch for patch in patches if patch.role is Role.PATCH]
    served = _served(machine, real)
    replacements = {Place(each.replacement_path or "", each.replacement_line or 0) for each in real}
    found = []
    for (root, place), ways in sorted(machine.facts.refusals.items()):
        outer = callers.conditions(root)
        calling = [caller for caller, _ in machine.facts.callers.get(root, ())] if root.line else []
        serves = sorted({each for function in (root, *calling) for each in served.get(function, ())})
        is_on_import = any(not each.line and each.path in parts for each in (root, *calling))
        if not (serves or is_on_import or root in replacements):
            continue
        inner = tidy(either(map(tidy, ways)))
        # Nothing else says that a silent test stands before it.
        inner += (UNKNOWN,) if UNKNOWN not in inner and all(SILENT in way for way in ways) else ()
        definition = machine.facts.definitions.get(root)
        found.append(
            Routine(
                *root,
                definition.name if definition else None,
                is_replacement=root in replacements and not serves,
                uses=(Use(Action.REFUSE, *place, conditions=inner),),
                conditions=as_outer(outer, inner),
                serves=() if is_on_import else tuple(serves[:_MOST_SERVED]),
            )
        )
    return found


def _may_refuse(unit: Unit) -> bool:
    return not _RAISING.isdisjoint(unit.words) and any("version" in word.lower() for word in unit.words)


def _served(machine: Machine, patches: list[ScannedPatch]) -> dict[Place, set[tuple[str, str]]]:
    """Return, for each patching function and its nearer callers, the patching functions that it leads to."""
    found: dict[Place, set[tuple[str, str]]] = defaultdict(set)
    for function in patching_functions(machine, patches):
        places = {function.place}
        for _ in range(_CALLER_STEPS):
            places |= {
                caller for each in places for caller, _ in machine.facts.callers.get(each, ()) if caller.line
            }
        for place in places:
            found[place].add((function.place.path, function.name))
    return found
