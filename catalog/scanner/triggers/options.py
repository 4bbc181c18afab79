"""The options that a user sets, told apart from a project's internal parameters."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import Option
from catalog.domain.vocabulary import OptionKind
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.code.spelling import spell_default
from catalog.scanner.code.syntax import parameter_names
from catalog.scanner.evaluation.machine import Machine
from catalog.scanner.state.values import Function, Unknown, options

_SETTINGS = re.compile(r"(?:^|\.)\w*(cfg|config|args|options|settings)\.([\w.]+)$", re.IGNORECASE)
# A checkpoint's config describes the model. Nobody switches a patch with it.
_OF_THE_MODEL = re.compile(r"(model|module|layer|hf|text|vision|generation)[._]config\.")

_UNSET = frozenset({"None", "False", "false", "0", ""})


class Options:
    """Finds the argument, setting or environment variable behind a test."""

    def __init__(self, machine: Machine, is_public: Callable[[Function], bool]) -> None:
        self._machine, self._is_public = machine, is_public

    def tested(self, guards: Iterable[Condition], place: Place) -> list[Option]:
        """Return the options behind the tests in the function or module at a place."""
        names = (leaf.name for guard in guards for leaf in guard.leaves() if leaf.kind is Kind.OPTION)
        return self._named(names, place)

    def needed(self, guards: Iterable[Condition], place: Place) -> list[Option]:
        """Return the tested options that must be set, and not those that only turn the code off."""
        return self._named((name for guard in guards for name in must_be_set(guard)), place)

    def _named(self, names: Iterable[str], place: Place) -> list[Option]:
        return [option for name in dict.fromkeys(names) for option in self._behind(name, place, 0)]

    def _behind(self, name: str, place: Place, depth: int) -> Iterator[Option]:
        """Yield the options that a tested name stands for, following a parameter to its callers."""
        facts = self._machine.facts
        if name.startswith("$"):
            yield Option(name[1:], OptionKind.ENVIRONMENT, facts.environment_defaults.get(name[1:]))
        elif setting := _SETTINGS.search(name):
            defaults = self._declared.get(name.rpartition(".")[2])
            # Anything may be called `config`, so there the project must declare such a field.
            if not _OF_THE_MODEL.search(name) and (defaults or setting[1].lower() != "config"):
                default = next(iter(defaults)) if defaults and len(defaults) == 1 else None
                yield Option(setting[2], OptionKind.SETTING, default)
        elif function := self._taking(name, place):
            if self._is_public(function):
                yield Option(name, OptionKind.ARGUMENT, _default_of(function, name))
            # An internal parameter stands for whatever its callers pass.
            for caller, arguments in (
                facts.call_arguments.get(function.place, ()) if depth < limits.CALLER_DEPTH else ()
            ):
                for _, value in options(arguments[name]) if name in arguments else ():
                    if type(value) is Unknown and not value.maker and caller != function.place:
                        yield from self._behind(value.name.removeprefix("self."), caller, depth + 1)

    def _taking(self, parameter: str, place: Place | None) -> Function | None:
        """Return the function at a place, or one around it, that has this parameter."""
        facts = self._machine.facts
        while place and type(function := facts.definitions.get(place)) is Function:
            if parameter in parameter_names(function.node)[1]:
                return function
            place = facts.definers.get(place)
        return None

    @cached_property
    def _declared(self) -> dict[str, set[str | None]]:
        """The defaults of each field of the project's classes of settings."""
        found: dict[str, set[str | None]] = defaultdict(set)
        for outline in self._machine.project.outlines.values():
            for name, default in outline.settings:
                found[name].add(spell_default(default))
        return found


def must_be_set(condition: Condition, holds: bool = True) -> list[str]:
    """Return the options of which one must be set, for a condition to hold or to fail."""
    if condition.kind is Kind.NOT:
        return must_be_set(condition.terms[0], not holds)
    if condition.kind in (Kind.ALL, Kind.ANY):
        found = [must_be_set(term, holds) for term in condition.terms]
        is_each_needed = (condition.kind is Kind.ALL) == holds
        return [name for names in found for name in names] if is_each_needed or all(found) else []
    if condition.kind is not Kind.OPTION:
        return []
    is_set = not condition.op or (condition.op in ("==", ">", ">=")) != (condition.value in _UNSET)
    return [condition.name] if (is_set or condition.op == ">") == holds else []


def _default_of(function: Function, parameter: str) -> str | None:
    signature = function.node.args
    positional, _ = parameter_names(function.node)
    defaults: dict[str, ast.expr | None] = dict(zip(positional[::-1], signature.defaults[::-1], strict=False))
    defaults |= {
        each.arg: value for each, value in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    }
    return spell_default(defaults.get(parameter))
