"""What a paste says. Nothing here keeps a line of it, since a paste may hold secrets."""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidName, canonicalize_name
from packaging.version import InvalidVersion, Version

from catalog.domain import ranges

UNPACKING = "unpacking"  # a result had another shape than the code that unpacked it
_OTHER_NAMES = {"pytorch": "torch", "transformer": "transformers"}
_LONGEST_NAME = 100
_LONGEST_VERSION = 200
_GITHUB = re.compile(r"github\.com[/:]([\w-]{1,100}/[\w.-]{1,100})", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mention:
    """A package with its exact version, or with a range, or with neither."""

    name: str
    version: str | None = None
    specifier: str = ""
    direct: bool = False
    """It comes from a URL or a folder, so it may differ from every release."""
    needs: frozenset[str] = frozenset()
    """Its dependencies, which only a lock file gives."""
    repository: str = field(default="", compare=False)
    """The `owner/name` on GitHub that it comes from, in lower case. A fork keeps its origin's name."""
    assumed: str = field(default="", compare=False)
    """For a range or a bare name: the release that was taken for it before."""

    def __str__(self) -> str:
        return f"{self.name}=={self.version}" if self.version else self.name + self.specifier

    def among(self, releases: list[str]) -> list[str]:
        """Return the releases that it could mean."""
        options = ranges.alternatives(f"=={self.version}" if self.version else self.specifier)
        allowed = {release for each in options for release in each.filter(releases)}
        return [release for release in releases if release in allowed]


class Symptom(StrEnum):
    """What an error message says went wrong with a name."""

    MISSING = "missing"  # the name could not be imported or read
    KEYWORD = "keyword"  # the function was given a keyword that it lacks
    POSITIONS = "positions"  # the function was given too many arguments
    REQUIRED = "required"  # the function was not given a parameter that it requires
    MEMBER = "member"  # a member of this class failed, and the member itself is not known
    NAMED = "named"  # the name only occurs in the text

    @property
    def is_of_a_call(self) -> bool:
        return self in (Symptom.KEYWORD, Symptom.POSITIONS, Symptom.REQUIRED)

    @property
    def is_traceable(self) -> bool:
        """Whether a finding can be what raised it."""
        return self is Symptom.MISSING or self.is_of_a_call


@dataclass(frozen=True, slots=True)
class ParsedError:
    """An error message, reduced to its symptom, the name at fault and, for a call, the parameter."""

    symptom: Symptom
    name: str
    parameter: str = ""


@dataclass(frozen=True, slots=True)
class TracebackFrame:
    """The file and the line of one frame of a traceback."""

    path: str
    line: int | None


@dataclass(frozen=True, slots=True)
class ModelConfig:
    """What a model's config.json says of the code that runs it."""

    architecture: str = ""
    model_type: str = ""
    remote_code: bool = False


@dataclass(frozen=True, slots=True)
class TrainingConfig:
    """What a project's config sets, reduced to the switches and values that its features name."""

    package: str
    settings: tuple[tuple[str, str], ...] = ()
    """Each key with `on`, `off` or `unknown`, and again with each of the features' values that it has."""
    model: str = field(default="", compare=False)
    """As it was typed, so it must never be shown."""


@dataclass(frozen=True, slots=True)
class Paste:
    """All that was read from one paste."""

    packages: tuple[Mention, ...] = ()
    errors: tuple[ParsedError, ...] = ()
    frames: tuple[TracebackFrame, ...] = ()
    model: ModelConfig | None = None
    error: str = ""
    """The built-in exception that was raised, `Exception` for any other, or `UNPACKING`."""
    config: TrainingConfig | None = None


def package_name(text: object) -> str | None:
    """Return a package's normalised name, or None if the text cannot be one."""
    if not isinstance(text, str) or len(text) > _LONGEST_NAME:
        return None
    try:
        name = canonicalize_name(text.strip(), validate=True)
    except InvalidName:
        return None
    return None if name == "python" else _OTHER_NAMES.get(name, name)


def repository_in(text: str) -> str:
    """Return the first GitHub repository that a text has the address of, or else empty text."""
    found = _GITHUB.search(text)
    return found[1].lower().removesuffix(".git") if found else ""


def exact(name: object, version: object, *, direct: bool = False) -> Mention | None:
    """Return a package at one version, less the local part (`+cu124`), which no index has."""
    package = package_name(name)
    if not package or not isinstance(version, str) or len(version) > _LONGEST_VERSION:
        return None
    try:
        return Mention(package, Version(version).public, direct=direct)
    except InvalidVersion:
        return None


def required(name: object, specifier: str, *, direct: bool = False) -> Mention | None:
    """Return a package with a requirement such as `>=4.49,<5` or `==4.50.0`. `||` parts alternatives."""
    package = package_name(name)
    if not package or len(specifier) > _LONGEST_VERSION:
        return None
    try:
        options = list(map(SpecifierSet, specifier.split("||")))
    except InvalidSpecifier:
        return None
    for clause in options[0] if len(options) == 1 else ():
        if clause.operator in ("==", "===") and not clause.version.endswith("*"):
            return exact(package, clause.version, direct=direct)
    public = [",".join(sorted(str(clause).partition("+")[0] for clause in each)) for each in options]
    return Mention(package, specifier=ranges.OR.join(public) if all(public) else "", direct=direct)
