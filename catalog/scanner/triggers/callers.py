"""The conditions under which a project calls one of its functions or imports one of its modules."""

from catalog.domain.conditions import Condition, Kind
from catalog.scanner import limits
from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.guards import either, tidy
from catalog.scanner.state.values import When
from catalog.scanner.triggers.declared_versions import DeclaredVersions

_MOST_CALLERS = 12


class Callers:
    """Works out the conditions that hold wherever the project calls a function or imports a module."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._known: dict[tuple[Place, int], When] = {}
        self._declared = DeclaredVersions(machine)
        self._open: set[Place] = set()

    def conditions(self, place: Place, depth: int = limits.CALLER_DEPTH) -> When:
        """Return what holds on every way to a place. Nothing, if a user may go there directly."""
        if depth == 0 or place in self._open:
            return ()
        if (place, depth) not in self._known:
            self._open.add(place)
            self._known[place, depth] = self._over_callers(place, depth) + self._declared.around(place)
            self._open.remove(place)
        return self._known[place, depth]

    def _over_callers(self, place: Place, depth: int) -> When:
        machine = self._machine
        if unit := machine.project.unit_at(place):
            candidates = machine.project.mentioning(unit)
            if len(candidates) > _MOST_CALLERS:
                return ()
            for candidate in candidates:
                if self._is_called_blindly(unit):
                    break
                machine.run_unit(candidate)
            if self._is_called_blindly(unit):
                return ()
        ways = [
            (caller, guards)
            for caller, guards in dict.fromkeys(machine.facts.callers.get(place, ()))
            if caller != place and not any(guard.kind is Kind.TYPE_CHECKING for guard in guards)
        ]
        if not place.line:
            # A package's own modules are loaded only after it.
            ways = [way for way in ways if not _is_inside(way[0].path, place.path)]
        if not ways:
            definer = machine.facts.definers.get(place)
            return (
                tuple(each for each in self.conditions(definer, depth) if each.kind is not Kind.TRY)
                if definer
                else ()
            )
        return tidy(
            either(tidy((*self.conditions(caller, depth - 1), *guards)) for caller, guards in ways[:50])
        )

    def _is_called_blindly(self, unit: Unit) -> bool:
        """Whether a method's name is called on an object of unknown class, which hides its callers."""
        return bool(unit.owner) and unit.name in self._machine.facts.blind_calls


def as_outer(conditions: When, inner: When) -> When:
    """Return the conditions that `inner` lacks, marked as outer.

    Vague ones are dropped, since they tell a reader nothing at that distance.
    """
    kept = [each for each in conditions if each not in inner and _is_clear(each)]
    return tuple(each._replace(outer=True) for each in kept)


def _is_clear(condition: Condition) -> bool:
    kinds = [leaf.kind for leaf in condition.leaves()]
    if any(leaf.name == "__name__" for leaf in condition.leaves()):
        return False  # one script's call says nothing of a user's
    is_nested = any(term.kind in (Kind.ALL, Kind.ANY) for term in condition.terms)
    return Kind.UNKNOWN not in kinds and not (Kind.OPTION in kinds and (is_nested or len(kinds) > 4))


def _is_inside(path: str, package: str) -> bool:
    """Whether a file is this module, or lies in this package."""
    return path == package or (
        package.endswith("__init__.py") and path.startswith(package.removesuffix("__init__.py"))
    )
