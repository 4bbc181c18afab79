"""A function's parameters: their order, kind, and whether each has a default."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property, lru_cache
from typing import Self


class ParameterKind(IntEnum):
    """How a parameter is passed, in the order in which the kinds stand in a signature."""

    POSITIONAL_ONLY = auto()
    POSITIONAL = auto()
    VAR_POSITIONAL = auto()
    KEYWORD_ONLY = auto()
    VAR_KEYWORD = auto()


_INSPECTED_KINDS: dict[object, ParameterKind] = {
    inspect.Parameter.POSITIONAL_ONLY: ParameterKind.POSITIONAL_ONLY,
    inspect.Parameter.POSITIONAL_OR_KEYWORD: ParameterKind.POSITIONAL,
    inspect.Parameter.VAR_POSITIONAL: ParameterKind.VAR_POSITIONAL,
    inspect.Parameter.KEYWORD_ONLY: ParameterKind.KEYWORD_ONLY,
    inspect.Parameter.VAR_KEYWORD: ParameterKind.VAR_KEYWORD,
}
_STARS = {ParameterKind.VAR_POSITIONAL: "*", ParameterKind.VAR_KEYWORD: "**"}


@dataclass(frozen=True, slots=True)
class Parameter:
    """One parameter of a function. Its default's value is not kept."""

    name: str
    kind: ParameterKind = ParameterKind.POSITIONAL
    has_default: bool = False

    @property
    def label(self) -> str:
        """The name with its stars: `x`, `*args`, `**kwargs`."""
        return _STARS.get(self.kind, "") + self.name

    @property
    def is_variadic(self) -> bool:
        return self.kind in _STARS


@dataclass(frozen=True)
class Signature:
    """A function's parameters.

    It is stored as text in Python's own notation, less the defaults' values: `self, x, /, y=, *, z, **kw`.
    """

    parameters: tuple[Parameter, ...] = ()

    @classmethod
    def from_ast(cls, arguments: ast.arguments) -> Self:
        positional = [(arg, ParameterKind.POSITIONAL_ONLY) for arg in arguments.posonlyargs]
        positional += [(arg, ParameterKind.POSITIONAL) for arg in arguments.args]
        required = len(positional) - len(arguments.defaults)
        found = [Parameter(arg.arg, kind, at >= required) for at, (arg, kind) in enumerate(positional)]
        if arguments.vararg:
            found.append(Parameter(arguments.vararg.arg, ParameterKind.VAR_POSITIONAL))
        for arg, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
            found.append(Parameter(arg.arg, ParameterKind.KEYWORD_ONLY, default is not None))
        if arguments.kwarg:
            found.append(Parameter(arguments.kwarg.arg, ParameterKind.VAR_KEYWORD))
        return cls(tuple(found))

    @classmethod
    def from_function(cls, function: Callable[..., object]) -> Self:
        return cls(
            tuple(
                Parameter(each.name, _INSPECTED_KINDS[each.kind], each.default is not each.empty)
                for each in inspect.signature(function).parameters.values()
            )
        )

    @staticmethod
    @lru_cache(maxsize=16_384)
    def parse(text: str) -> "Signature":
        """Read the text that `str` gives."""
        words = text.split(", ") if text else []
        kind = ParameterKind.POSITIONAL_ONLY if "/" in words else ParameterKind.POSITIONAL
        found = []
        for word in words:
            if word == "/":
                kind = ParameterKind.POSITIONAL
            elif word.startswith("**"):
                found.append(Parameter(word[2:], ParameterKind.VAR_KEYWORD))
            elif word.startswith("*"):
                kind = ParameterKind.KEYWORD_ONLY
                if word != "*":
                    found.append(Parameter(word[1:], ParameterKind.VAR_POSITIONAL))
            else:
                found.append(Parameter(word.removesuffix("="), kind, word.endswith("=")))
        return Signature(tuple(found))

    @property
    def labels(self) -> list[str]:
        return [parameter.label for parameter in self.parameters]

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of its parameters, but for `*args` and `**kwargs`."""
        return frozenset(parameter.name for parameter in self.parameters if not parameter.is_variadic)

    @cached_property
    def bound(self) -> "Signature":
        """What is left for the caller once Python has passed `self` or `cls`."""
        takes_any = self.parameters and self.parameters[0].kind is ParameterKind.VAR_POSITIONAL
        return self if takes_any else Signature(self.parameters[1:])

    def __str__(self) -> str:
        words: list[str] = []
        previous = None
        for parameter in self.parameters:
            if previous is ParameterKind.POSITIONAL_ONLY and parameter.kind is not previous:
                words.append("/")
            starred = previous in (ParameterKind.VAR_POSITIONAL, ParameterKind.KEYWORD_ONLY)
            if parameter.kind is ParameterKind.KEYWORD_ONLY and not starred:
                words.append("*")
            words.append(parameter.label + "=" * parameter.has_default)
            previous = parameter.kind
        if previous is ParameterKind.POSITIONAL_ONLY:
            words.append("/")
        return ", ".join(words)
