"""The distributions that are installed for a Python interpreter. None of them is imported."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from catalog.sources.search_path import search_path


@dataclass(frozen=True, slots=True)
class Installed:
    """One distribution in an environment.

    `editable` is its folder, if it was installed from one with `-e`.
    """

    name: str
    version: str
    needs: frozenset[str]
    """What it depends on, with any extra."""
    direct: bool
    """It was installed from a repository or a folder, so it may differ from the release."""
    editable: Path | None
    distribution: metadata.Distribution

    @property
    def root(self) -> Path:
        return Path(str(self.distribution.locate_file("")))

    @property
    def files(self) -> list[str]:
        return [path.as_posix() for path in self.distribution.files or ()]


def installed_for(python: str) -> list[Installed]:
    """Return the distributions of an interpreter, or of the environment in a folder, by name.

    An earlier folder of the search path hides a later one.
    """
    found: dict[str, Installed] = {}
    for distribution in metadata.distributions(path=search_path(python)):
        with suppress(OSError, ValueError):
            fields = distribution.metadata
            if fields["Name"] and fields["Version"]:
                name = canonicalize_name(fields["Name"])
                needs = frozenset(_names(distribution.requires or []))
                found.setdefault(
                    name, Installed(name, fields["Version"], needs, *_origin(distribution), distribution)
                )
    return sorted(found.values(), key=lambda each: each.name)


def _names(requirements: list[str]) -> Iterator[str]:
    for line in requirements:
        with suppress(InvalidRequirement):
            yield canonicalize_name(Requirement(line.partition(";")[0]).name)


def _origin(distribution: metadata.Distribution) -> tuple[bool, Path | None]:
    """Return whether a distribution comes from a repository or a folder, and its folder if it is editable."""
    with suppress(ValueError, AttributeError, KeyError):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            return True, Path(url2pathname(urlsplit(origin["url"]).path))
        return "dir_info" in origin or "vcs_info" in origin, None
    return False, None
