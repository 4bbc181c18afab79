"""How a user comes to a write: the public function, the options on the way, and on which hardware."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import Option
from catalog.domain.vocabulary import Hardware, Trigger
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.facts import CodeMention
from catalog.scanner.state.mentions import mentions_by_running
from catalog.scanner.state.stores import RecordedWrite
from catalog.scanner.state.values import Class, Function, When
from catalog.scanner.triggers.hardware import DRIVERS, hardware_of
from catalog.scanner.triggers.options import Options, must_be_set

# The names of functions and contexts that are there to apply patches.
_APPLIES = re.compile(
    r"patch|apply|replace|enable|install|inject|adapt|convert|optimi[sz]e|context", re.IGNORECASE
)
# Which trigger tells a user most, where the ways differ: the least that it takes.
_BY_EASE = (Trigger.IMPORT, Trigger.AUTOMATIC, None, Trigger.OPTION, Trigger.CALL, Trigger.UNUSED)
_MOST_NAMED = 8
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class WayIn:
    """How a user comes to a piece of code."""

    trigger: Trigger | None = None
    """None where the way could not be followed to its start."""
    entry_points: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()
    hardware: Hardware | None = None


_UNUSED = WayIn(Trigger.UNUSED)


class WaysIn:
    """Follows the mentions of a write's function back to an import, or to what the package offers."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._facts, self._project = machine, machine.facts, machine.project
        self._options = Options(machine, self._is_entry_point)
        self._known: dict[Place, WayIn] = {}
        self._depth = 0

    def of(self, writes: list[RecordedWrite]) -> WayIn:
        """Return the way in to one statement, given the ways in which evaluation reached it."""
        starts = dict.fromkeys((each.root, each.outer + each.inner) for each in writes)
        way = _merged(self._through(root, guards) for root, guards in starts)
        # An option that turns the write off is worth naming here, though not all along the way.
        nearby = [option for root, guards in starts for option in self._options.tested(guards, root)]
        hardware = way.hardware or self._hardware_of_file(writes[0].site.path)
        return replace(way, options=_few([*nearby, *way.options]), hardware=hardware)

    def _through(self, place: Place, guards: When) -> WayIn:
        """Return the way to a line that stands under these conditions, in the code at a place."""
        way = self._way_to(place)
        if any(guard.name == "__name__" and guard.op == "==" for guard in guards):
            way = WayIn(Trigger.AUTOMATIC)  # the file is run as a script
            guards = tuple(guard for guard in guards if guard.name != "__name__")
        if any(guard.kind is Kind.TYPE_CHECKING for guard in guards):
            return _UNUSED
        options = self._options.needed(guards, place)
        trigger = way.trigger
        if options and trigger is not Trigger.UNUSED:
            trigger = Trigger.OPTION
        elif trigger is Trigger.AUTOMATIC and any(map(_may_hide_an_option, guards)):
            trigger = None
        return WayIn(
            trigger,
            way.entry_points,
            _few([*options, *way.options]),
            hardware_of(guards) or way.hardware,
        )

    def _way_to(self, place: Place) -> WayIn:
        """Return the way to the function, class or module at a place, working it out once."""
        if place not in self._known:
            if self._depth >= limits.WAY_DEPTH:
                return WayIn()
            self._known[place] = _UNUSED  # a way that leads back here starts nowhere
            self._depth += 1
            self._known[place] = self._work_out(place)
            self._depth -= 1
        return self._known[place]

    def _work_out(self, place: Place) -> WayIn:
        definition = self._facts.definitions.get(place)
        if definition is None:
            return self._to_module(place)
        if definer := self._facts.definers.get(place):
            return self._way_to(definer)
        if type(definition) is Function and definition.owner:
            return self._to_method(definition, definition.owner)
        units = self._project.naming(definition.name, place.path)
        if self._is_offered(definition):
            # Its own callers may well guard it, but a user who calls it is not bound by that.
            way = self._by_mentions(definition) if len(units) <= limits.WAY_MENTIONS else _UNUSED
            return _with_entry_point(way, definition.name)
        if len(units) > limits.WAY_MENTIONS:
            return WayIn()
        way = self._by_mentions(definition)
        if way.trigger is not Trigger.UNUSED:
            return way
        # A decorator, a string or code that was not followed may still reach it.
        is_named = (
            any(unit.name and unit.place != place for unit in units) and not self._facts.mentions[place]
        )
        is_decorated = bool(getattr(definition.node, "decorator_list", ()))
        if is_named or is_decorated or self._project.is_quoted(definition.name):
            return WayIn()
        return WayIn(Trigger.CALL, (definition.name,)) if self._is_left_to_users(definition) else way

    def _by_mentions(self, definition: Function | Class) -> WayIn:
        """Return the way to a definition through the code that names it, or through its heirs."""
        units = self._project.naming(definition.name.rpartition(".")[2], definition.place.path)
        way = _merged(map(self._through_mention, mentions_by_running(self._machine, units, definition.place)))
        heirs = definition.heirs[: limits.WAY_MENTIONS] if type(definition) is Class else []
        return _merged([way, *(self._way_to(heir.place) for heir in heirs)])

    def _through_mention(self, mention: CodeMention) -> WayIn:
        way = self._through(mention.member[0].place if mention.member else mention.referrer, mention.guards)
        # What a module only lists in a table runs when the table's reader chooses it.
        is_listed = way.trigger is Trigger.IMPORT and mention.families is not None
        return replace(way, trigger=Trigger.AUTOMATIC) if is_listed else way

    def _to_module(self, place: Place) -> WayIn:
        """Return the way to a module's top level, through the code that imports it."""
        importers = self._project.mentioning(self._project.outlines[place.path].top)
        if len(importers) > limits.WAY_MENTIONS:
            return WayIn(Trigger.IMPORT)
        # A package's own modules are loaded only after it.
        folder = place.path.removesuffix("__init__.py")
        outside = [unit for unit in importers if not unit.place.path.startswith(folder)]
        mentions = mentions_by_running(self._machine, outside, place)
        way = _merged(
            self._through_mention(each) for each in mentions if not each.referrer.path.startswith(folder)
        )
        return WayIn(Trigger.IMPORT) if way.trigger is Trigger.UNUSED else way

    def _to_method(self, method: Function, owner: Class) -> WayIn:
        """Return the way to a method: through its callers in sight, or else through its class's users."""
        name = method.name.rpartition(".")[2]
        is_special = name.startswith("__") and name.endswith("__")
        if not is_special and len(self._project.naming(name, method.place.path)) <= limits.WAY_MENTIONS:
            way = self._by_mentions(method)
            if way.trigger is not Trigger.UNUSED:
                return way
        way = self._way_to(owner.place)
        # That a module names a class does not run its methods.
        return replace(way, trigger=None) if way.trigger is Trigger.IMPORT else way

    def _is_entry_point(self, function: Function) -> bool:
        """Whether users call this function, or construct its class, themselves."""
        holder = function.owner or function
        name = function.name.rpartition(".")[2]
        is_public = name == "__init__" or not name.startswith("_")
        return is_public and holder.name in self._way_to(holder.place).entry_points

    def _is_offered(self, definition: Function | Class) -> bool:
        name = definition.name
        return not name.startswith("_") and self._project.is_offered(name, definition.place.path)

    def _is_left_to_users(self, definition: Function | Class) -> bool:
        """Whether a public name that nothing mentions is the way in, since no package offers others."""
        path = definition.place.path
        return not definition.name.startswith("_") and not self._project.is_behind_exports(path)

    def _hardware_of_file(self, path: str) -> Hardware | None:
        """Return the hardware without which the file cannot even be imported."""
        return next(filter(None, map(DRIVERS.get, self._project.outlines[path].required)), None)


def _may_hide_an_option(guard: Condition) -> bool:
    return any(leaf.kind is Kind.UNKNOWN for leaf in guard.leaves()) or bool(must_be_set(guard))


def _with_entry_point(way: WayIn, name: str) -> WayIn:
    """Return the way in to an offered name, given how the package itself comes to use it."""
    if way.trigger in (None, Trigger.UNUSED):
        # Calling `apply_patches` is a choice, while `from_pretrained` is the ordinary path.
        ordinary = Trigger.AUTOMATIC if way.trigger else None
        return WayIn(Trigger.CALL if _APPLIES.search(name) else ordinary, (name,))
    is_chosen = way.trigger is Trigger.AUTOMATIC and _APPLIES.search(name) and not way.entry_points
    return replace(way, trigger=Trigger.CALL if is_chosen else way.trigger, entry_points=(name,))


def _merged(ways: Iterable[WayIn]) -> WayIn:
    """Return what holds of code that is reached in any one of these ways."""
    live = [way for way in ways if way.trigger is not Trigger.UNUSED]
    if not live:
        return _UNUSED
    hardware = {way.hardware for way in live}
    trigger = min((way.trigger for way in live), key=_BY_EASE.index)
    return WayIn(
        trigger,
        _few(name for way in live for name in way.entry_points),
        _few(option for way in live if way.trigger is trigger for option in way.options),
        hardware.pop() if len(hardware) == 1 else None,
    )


def _few(found: Iterable[T]) -> tuple[T, ...]:
    """Return the first few distinct items."""
    return tuple(dict.fromkeys(found))[:_MOST_NAMED]
