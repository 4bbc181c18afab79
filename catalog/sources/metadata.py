"""A project's name, version and requirements, from what it declares. `setup.py` is read as text."""

import configparser
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from email.parser import HeaderParser
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from catalog.domain import ranges
from catalog.domain.scan import SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.sources.decoding import decode_source
from catalog.sources.layout import import_packages
from catalog.sources.source import File, Tree, within_total

# Markers are evaluated for one fixed platform, so that a scan is the same on every machine.
_PLATFORM = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
    "python_version": "3.12",
    "python_full_version": "3.12.0",
}
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


@dataclass(slots=True)
class Declared:
    """What one file declares, not yet checked. `optional` holds requirements that name no extra."""

    name: object = None
    version: object = None
    required: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)


def describe(info: SourceInfo, tree: Tree) -> SourceInfo:
    """Complete `info` with what the files declare. A broken declaration counts as none."""
    paths = tree.paths()
    found = list(_declarations(tree, paths))
    names = [each.name for each in found if isinstance(each.name, str) and _NAME.fullmatch(each.name)]
    return replace(
        info,
        distribution=info.distribution or next(map(canonicalize_name, names), None),
        version=info.version or next(filter(None, (_version(each.version) for each in found)), None),
        packages=import_packages(paths, installed=info.kind is SnapshotKind.WHEEL),
        requires=_shared_ranges(found) | _first_ranges(found),
    )


def _declarations(tree: Tree, paths: list[str]) -> Iterator[Declared]:
    """Yield what each file that describes the project declares, the most authoritative first."""
    readers = {
        path: reader for pattern, reader in _READERS for path in filter(re.compile(pattern).fullmatch, paths)
    }
    contents = {
        file.path: file.data for file in within_total(tree.read(list(readers))) if isinstance(file, File)
    }
    for path, reader in readers.items():
        try:
            yield reader(decode_source(contents[path]))
        except (KeyError, ValueError, TypeError, AttributeError, RecursionError, configparser.Error):
            continue
        # Built metadata is complete; the files that it was built from add only noise.
        if reader is _core_metadata and b"Requires-Dist" in contents[path]:
            return


def _core_metadata(text: str) -> Declared:
    headers = HeaderParser().parsestr(text)
    found = Declared(headers["Name"], headers["Version"])
    for line in map(str, headers.get_all("Requires-Dist", [])):
        if extra := re.search(r""";.*\bextra\s*==\s*["']([^"']*)""", line):
            found.extras.setdefault(extra[1], []).append(line)
        else:
            found.required.append(line)
    return found


def _pyproject(text: str) -> Declared:
    document: dict[str, Any] = tomllib.loads(text)
    project = document.get("project") or document.get("tool", {}).get("poetry", {})
    extras = {name: list(map(str, lines)) for name, lines in project.get("optional-dependencies", {}).items()}
    required = project.get("dependencies", [])
    if isinstance(required, dict):
        required = [_from_poetry(name, wanted) for name, wanted in required.items()]
    return Declared(project.get("name"), project.get("version"), list(map(str, required)), extras=extras)


def _from_poetry(name: str, wanted: object) -> str:
    """Return a dependency of Poetry's as a requirement. Of a list of constraints, any one may be met."""
    options = wanted if isinstance(wanted, list) else [wanted]
    texts = (str(each.get("version", "") if isinstance(each, dict) else each) for each in options)
    return name + ranges.from_poetry("||".join(texts))


def _setup_cfg(text: str) -> Declared:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    name, version = (parser.get("metadata", key, fallback=None) for key in ("name", "version"))
    return Declared(name, version, parser.get("options", "install_requires", fallback="").splitlines())


def _setup_py(text: str) -> Declared:
    call = text.rpartition("setup(")[2]
    name, version = (re.search(rf"""\b{key}\s*=\s*["']([^"'\n]+)["']""", call) for key in ("name", "version"))
    pinned = re.findall(
        r"""["']([\w.-]{1,99}(?:\[[\w, -]{0,99}\])? ?[<>=!~]=? ?\d[^"'\n;]{0,99})["']""", text
    )
    return Declared(name and name[1], version and version[1], optional=pinned)


def _requirements(text: str) -> Declared:
    return Declared(required=[line.partition("#")[0] for line in text.splitlines()])


_READERS: list[tuple[str, Callable[[str], Declared]]] = [
    (r"[^/]+\.dist-info/METADATA|([^/]+\.egg-info/)?PKG-INFO", _core_metadata),
    (r"(python/)?pyproject\.toml", _pyproject),
    (r"setup\.cfg", _setup_cfg),
    (r"setup\.py", _setup_py),
    (
        r"requirements\.txt|requirements/(requirements|common|base|core|main|runtime|framework)\.txt",
        _requirements,
    ),
]


def _first_ranges(found: list[Declared]) -> dict[str, str]:
    """Return each required package's range, from the most authoritative file that requires it."""
    wanted: dict[str, str] = {}
    for declared in reversed(found):
        wanted |= _ranges(declared.required)
    return wanted


def _ranges(lines: Iterable[str], extra: str = "") -> dict[str, str]:
    """Return each package's range. Several lines for one package all hold."""
    wanted: dict[str, str] = {}
    for line in lines:
        first, separator, others = line.partition(ranges.OR)
        try:
            requirement = Requirement(first.strip())
            if not requirement.marker or requirement.marker.evaluate(_PLATFORM | {"extra": extra}):
                name = canonicalize_name(requirement.name)
                wanted[name] = ranges.both(
                    wanted.get(name, ""), f"{requirement.specifier}{separator}{others}"
                )
        except (ValueError, KeyError, RecursionError):
            continue
    return wanted


def _shared_ranges(found: list[Declared]) -> dict[str, str]:
    """Return the ranges in extras. Where two extras disagree, only the clauses that they share hold."""
    clauses: dict[str, list[set[str]]] = defaultdict(list)
    for declared in found:
        # A line that names no extra may be for any of them.
        groups = [*declared.extras.items(), *(("", [line]) for line in declared.optional)]
        for name, wanted in (pair for extra, lines in groups for pair in _ranges(lines, extra).items()):
            clauses[name].append(set(filter(None, wanted.split(","))))
    return {name: ranges.spelled(set.intersection(*sets)) for name, sets in clauses.items()}


def _version(declared: object) -> str | None:
    try:
        return str(Version(declared)) if isinstance(declared, str) else None
    except InvalidVersion:
        return None
