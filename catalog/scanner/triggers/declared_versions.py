"""The releases for which a class is used, as constants such as `MAX_TRANSFORMERS_VERSION` declare them."""

import re
from functools import cache, cached_property

from catalog.domain.conditions import Condition, Kind
from catalog.scanner.code.outline import Place
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.facts import CodeMention
from catalog.scanner.state.guards import either
from catalog.scanner.state.mentions import mentions_by_running
from catalog.scanner.state.values import Class, Function, When, text_of

_BOUNDS = {"MIN_TRANSFORMERS_VERSION": ">=", "MAX_TRANSFORMERS_VERSION": "<="}
_RELEASE = re.compile(r"\d{1,9}(\.\d{1,9}){0,3}", re.ASCII)


class DeclaredVersions:
    """Finds the range of releases that a project declares for the users of a class."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._of_class = cache(self._over_users)

    def around(self, place: Place) -> When:
        """Return the range of the classes that name a method's class, if nothing else names it."""
        unit = self._machine.project.unit_at(place)
        return self._of_class(unit.owner, place.path) if unit and unit.owner and self._is_in_use else ()

    @cached_property
    def _is_in_use(self) -> bool:
        return any(name in text for text in self._machine.project.texts.values() for name in _BOUNDS)

    def _over_users(self, name: str, path: str) -> When:
        """Return the range that the classes which name this class declare, with their heirs."""
        project = self._machine.project
        place = project.outlines[path].classes.get(name)
        mentions = mentions_by_running(self._machine, project.naming(name, path), place) if place else ()
        users = [self._class_of(each) for each in mentions]
        if not all(users):
            return ()
        return either(_bounds(each) for user in filter(None, users) for each in (user, *user.heirs))

    def _class_of(self, mention: CodeMention) -> Class | None:
        """Return the class in whose body or method a mention stands."""
        method = self._machine.facts.definitions.get(mention.referrer)
        return mention.member[0] if mention.member else method.owner if type(method) is Function else None


def _bounds(kind: Class) -> When:
    """Return the conditions that a class's own or inherited constants declare."""
    texts = {op: text_of(kind.declared(name)) or "" for name, op in _BOUNDS.items()}
    return tuple(
        Condition(Kind.VERSION, "transformers", op, text)
        for op, text in texts.items()
        if _RELEASE.fullmatch(text)
    )
