"""Which models a piece of code is for: those whose names reach it by a condition, a key or a registration."""

import ast
import re
from collections.abc import Iterable, Iterator
from posixpath import basename

from catalog.domain.conditions import Condition, Kind
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.code.project import stem_of
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.evaluation.names import forced
from catalog.scanner.state.facts import CodeMention
from catalog.scanner.state.frames import Frame, Run
from catalog.scanner.state.mentions import mentions_by_running, registered_families
from catalog.scanner.state.values import Class, Function, NameScope, Ref, contents, text_of

Families = tuple[str, ...]
Tie = Families | None
"""The families that code is for. Empty where nothing is known of it, and None where it serves any model."""

_TYPE_ATTRIBUTE = re.compile(r"_*(\w+_)?model_types?", re.IGNORECASE)
_CLASS_ATTRIBUTE = re.compile(r".*(cls|class|classes|architectures?|target|layer_type)", re.IGNORECASE)


def tested_families(guards: Iterable[Condition]) -> Families:
    """Return the families that these conditions narrow the code to. Empty if any model may pass them."""
    guards = tuple(guards)
    found: Families = ()
    for guard in guards:
        passing = _passing(guard)
        # An inner test narrows the outer one, or else asks about a part, such as a vision tower.
        found = tuple(each for each in found if each in passing) or (*found, *passing)
    examined = {guard.value for guard in guards if guard.kind is Kind.FAMILY}
    denials = (guard.terms[0] for guard in guards if guard.kind is Kind.NOT)
    denied = {
        name for each in denials if each.kind is Kind.FAMILY and each.value in examined for name in each.names
    }
    return tuple(each for each in found if each not in denied) or found


def _passing(guard: Condition) -> Families:
    """Return the families that may pass a condition. Empty if any may."""
    if guard.kind is Kind.FAMILY:
        return guard.names if guard.name else ()
    if guard.kind is Kind.ALL:
        return tested_families(guard.terms)
    alternatives = [_passing(term) for term in guard.terms] if guard.kind is Kind.ANY else []
    return union(alternatives) if all(alternatives) else ()


def union(ties: Iterable[Tie]) -> Families:
    """Return the families of all these ties, each once."""
    return tuple(dict.fromkeys(family for tie in ties for family in tie or ()))


def _if_all_tied(ways: Iterable[Tie]) -> Tie:
    """Return the tie of code that is reached in these ways. What very many models share is general."""
    families: Families = ()
    for way in ways:  # lazily, since finding each way means evaluating more code
        families = union([families, way])
        if way is None or len(families) > limits.FAMILIES_PER_TIE:
            return None
    return families


def _if_mostly_tied(ways: Iterable[Tie]) -> Tie:
    """Return the families of these ways, or None if general ways are at least as many as tied ones."""
    ways = list(ways)
    return None if None in ways and ways.count(None) >= sum(map(bool, ways)) else union(ways)


class Ties:
    """Follows the mentions of a function or class back to the tests, keys and registrations around them."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._facts, self._project = machine, machine.facts, machine.project
        self._naming = machine.knowledge.naming
        self._known: dict[Place, Tie] = {}
        self._depth = 0

    def of(self, place: Place) -> Tie:
        """Return the tie of the function, class or module at a place. One general use makes it general."""
        if place not in self._known:
            if self._depth >= limits.TIE_DEPTH:
                return None
            self._known[place] = ()  # a way that leads back here tells nothing
            self._depth += 1
            self._known[place] = self._work_out(place)
            self._depth -= 1
        return self._known[place]

    def of_helper(self, place: Place) -> Tie:
        """Return a place's tie, leniently.

        A function that mostly models' own code calls is for those models, however many.
        """
        function = self._facts.definitions.get(place)
        if (tie := self.of(place)) is not None or type(function) is not Function or function.owner:
            return tie
        definer = self._facts.definers.get(place)
        return self.of_helper(definer) if definer else _if_mostly_tied(self._ways_to_function(function))

    def _work_out(self, place: Place) -> Tie:
        definition = self._facts.definitions.get(place)
        if type(definition) is Class:
            return self._of_class(definition)
        if type(definition) is not Function:
            return self._of_module(place)
        if registered := self._decorated(definition):
            return registered
        name = definition.name.rpartition(".")[2]
        if definer := self._facts.definers.get(place):
            tie = self.of(definer)
        elif definition.owner:
            tie = self._of_method(definition, definition.owner, name)
        else:
            tie = _if_all_tied(self._ways_to_function(definition))
        return tie or self._by_name(name, place.path) or tie

    def _ways_to_function(self, function: Function) -> Iterator[Tie]:
        """Yield the tie of each way to a function.

        What a package offers to its users is there for any model.
        """
        if self._project.is_exported(function.name, function.place.path):
            yield None
        yield from self._ways(self._mentions(function.place, function.name))

    def _ways(self, mentions: Iterator[CodeMention]) -> Iterator[Tie]:
        """Yield the tie of each mention, or None if there is none: such code is there for any model."""
        first = next(mentions, None)
        yield self._of_mention(first) if first else None
        yield from map(self._of_mention, mentions)

    def _mentions(self, place: Place, name: str) -> Iterator[CodeMention]:
        return mentions_by_running(self._machine, self._project.naming(name, place.path), place)

    def _of_mention(self, mention: CodeMention) -> Tie:
        if mention.families and mention.referrer.line and (own := self.of(mention.referrer)):
            # Code for one model may name another that is a part of it, as a vision model names its LLM.
            return tuple(each for each in mention.families if each in own) or own
        if mention.families is not None:
            return mention.families
        if tested := tested_families(mention.guards):
            return tested
        return self._of_member(*mention.member) if mention.member else self.of(mention.referrer)

    def _of_module(self, place: Place) -> Tie:
        """Return the tie of a module's top level: the models for which the project imports it."""
        importers = self._project.mentioning(self._project.outlines[place.path].top)
        return _if_all_tied(self._ways(mentions_by_running(self._machine, importers, place))) or None

    def _of_method(self, method: Function, owner: Class, name: str) -> Tie:
        """Return the tie of a method: the models of its class, or else those of its callers in sight."""
        inherited = self._of_member(owner, name)
        if name.startswith("__") and name.endswith("__"):
            return inherited
        # An heir that extends the method has been counted with the class.
        overrides = {getattr(heir.names.get(name), "place", None) for heir in owner.heirs}
        calls = (each for each in self._mentions(method.place, name) if each.referrer not in overrides)
        if not inherited:
            return _if_all_tied(self._ways(calls))
        mentions = list(calls)
        ways = [*map(self._of_mention, mentions)]
        is_guarded = mentions and all(tested_families(each.guards) for each in mentions)
        return _if_all_tied(ways if is_guarded else [inherited, union(ways)])

    def _of_member(self, owner: Class, name: str) -> Tie:
        """Return the tie of a class, with those of the heirs that keep or extend this member of it."""
        for kind in _with_heirs(owner):
            for unit in self._project.naming(kind.node.name, kind.path)[: limits.TIE_MENTIONS]:
                self._machine.load(unit.place.path)
        keeping = [owner, *(heir for heir in owner.heirs if self._keeps(heir, owner, name))]
        if len(keeping) > limits.TIE_MENTIONS:
            return None
        tie = _if_all_tied([_if_mostly_tied(self.of(each.place) for each in keeping)])
        if tie and not self.of(owner.place):
            # A base that is for no model itself, and that many models build on, is the general way.
            served = union(self.of(heir.place) for heir in owner.heirs[: limits.TIE_MENTIONS])
            return tie if len(served) <= limits.FAMILIES_PER_BASE_CLASS else None
        return tie

    def _keeps(self, heir: Class, owner: Class, name: str) -> bool:
        """Whether each class from the heir up to the owner leaves the member alone, or calls it."""
        for kind in (each for each in heir.lineage if each is not owner and owner in each.lineage):
            override = kind.names.get(name)
            unit = self._project.unit_at(override.place) if type(override) is Function else None
            if override and not (unit and "super" in unit.words and name in unit.words):
                return False
        return True

    def _of_class(self, kind: Class) -> Tie:
        """Return the tie of a class, by its decorators, its mentions, its attributes or its name."""
        if registered := self._decorated(kind):
            return registered
        own = {getattr(member, "place", None) for member in kind.names.values()}
        mentions = (each for each in self._mentions(kind.place, kind.node.name) if each.referrer not in own)
        tie = _if_all_tied([_if_mostly_tied(map(self._of_mention, mentions))])
        return tie or self._declared(kind) or self._by_name(kind.node.name, kind.path) or tie

    def _declared(self, kind: Class) -> Families:
        """Return the families that a class names in its attributes, or else in its bases."""
        naming, frame = self._naming, self._frame(kind.path)
        for each in kind.lineage:
            types: list[str | None] = []
            classes: list[str | None] = []
            for name, value in each.names.items():
                if _TYPE_ATTRIBUTE.fullmatch(name):
                    parts = contents(forced(frame, value), 1)
                    types += [
                        naming.of_value(part) or naming.new_family(text_of(part) or "") for part in parts
                    ]
                elif _CLASS_ATTRIBUTE.fullmatch(name):
                    parts = contents(forced(frame, value), 1)
                    classes += [naming.of_value(part) for part in parts if naming.is_distinctive(part)]
            bases = [naming.of_class(base.dotted) for base in each.bases if type(base) is Ref]
            if found := next(filter(any, (types, classes, bases)), None):
                return tuple(dict.fromkeys(filter(None, found)))
        return ()

    def _decorated(self, definition: Function | Class) -> Families:
        """Return the families that a definition's decorators register it for."""
        calls = [each for each in getattr(definition.node, "decorator_list", ()) if type(each) is ast.Call]
        return union(registered_families(self._frame(definition.place.path), call) for call in calls)

    def _by_name(self, name: str, path: str) -> Families:
        """Return the family in a definition's name, if it can mean nothing else or the file imports it."""
        family = self._naming.in_identifier(name)
        is_sure = family and (self._naming.stands_alone(family) or family in self._imported(path))
        return (family,) if family and is_sure else ()

    def of_file(self, path: str) -> Families:
        """Return the family that a file is named after, if that is also the only one that it imports.

        That is weak evidence, so it counts only for the file's own writes, and not for what it calls.
        """
        family = self._naming.in_identifier(basename(stem_of(path)))
        return (family,) if family and self._imported(path) == {family} else ()

    def _imported(self, path: str) -> set[str]:
        """Return the families whose code a file imports."""
        imports = (each for unit in self._project.outlines[path].units for each in unit.imports)
        dotted = (f"{each.module}.{each.name}".rstrip(".") for each in imports if not each.level)
        return set(filter(None, map(self._naming.of_path, dotted)))

    def _frame(self, path: str) -> Frame:
        """Return a frame for looking at a module's names."""
        return Frame(self._machine, Run(Place(path)), self._machine.load(path) or NameScope(path))


def _with_heirs(owner: Class) -> Iterator[Class]:
    """Yield a class and its heirs, also those that become known meanwhile."""
    yield owner
    at = 0
    while at < min(len(owner.heirs), limits.TIE_MENTIONS):
        yield owner.heirs[at]
        at += 1
