"""From the packages that someone names to the releases that can be checked, and what was assumed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from catalog.audit.choosing import choose, is_same_minor
from catalog.audit.package import Package
from catalog.domain import limits
from catalog.domain.grouping import grouped
from catalog.formats.pastes.facts import Mention
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


class Shelf(Protocol):
    """The scans that are at hand without a download."""

    def releases(self, name: str) -> list[str]:
        """In version order."""

    def package(self, name: str, release: str) -> Package: ...

    def unreleased(self, name: str) -> Package | None:
        """The newest scanned commit of a project."""


@dataclass(frozen=True, slots=True)
class Entry:
    """What became of one package that was named."""

    name: str
    version: str | None
    checked_as: str | None = None
    checked: bool = False
    remark: str = ""
    library: str = ""
    """The indexed library that it installs, if any: `megatron` for `megatron-core`."""


@dataclass(frozen=True, slots=True)
class Combination:
    """One version of everything."""

    packages: tuple[Package, ...]
    installed: dict[str, str]
    """The indexed libraries' versions as they were given."""
    versions: dict[str, str]
    """The releases that they are checked as, and the versions of everything else."""


@dataclass
class Stack:
    entries: list[Entry] = field(default_factory=list)
    packages: list[Package] = field(default_factory=list)
    libraries: list[Entry] = field(default_factory=list)

    def combinations(self) -> Iterator[Combination]:
        """A lock file may hold several versions: each transformers meets each version of the others."""
        packages = list(grouped(self.packages, lambda package: package.name).values())
        libraries = grouped(self.libraries, lambda entry: entry.library or entry.name)
        upstream = libraries.pop(TRANSFORMERS, [])
        others = {each.name.replace("-", "_"): each.version for each in self.entries if each.version}
        turns = max([0, *map(len, packages), *map(len, libraries.values())])
        for transformers in upstream if packages else ():
            for turn in range(turns):
                chosen = [transformers, *(each[turn % len(each)] for each in libraries.values())]
                yield Combination(
                    tuple(each[turn % len(each)] for each in packages),
                    {each.library or each.name: each.version or each.checked_as or "" for each in chosen},
                    others
                    | {each.library or each.name: each.checked_as or each.version or "" for each in chosen},
                )


def assemble(
    mentions: Sequence[Mention], shelf: Shelf, index: SymbolIndex, scanned: Mapping[Mention, Package]
) -> Stack:
    """`scanned` holds the packages that were read for this audit, which beat the shelf's."""
    stack = Stack()
    kept = _within_limit(mentions, stack)
    upstream = [mention for mention in kept if index.library_in(mention.name)]
    wanted = next((each for each in upstream if each.name == TRANSFORMERS), Mention(TRANSFORMERS))
    possible = wanted.among(index.releases(TRANSFORMERS))
    remarks: dict[Mention, str] = {}
    for mention in kept:
        package, remark = (
            (scanned[mention], "") if mention in scanned else _from_shelf(mention, shelf, possible)
        )
        if package:
            stack.packages.append(package)
        if mention in upstream:
            remarks[mention] = remark and f"For its own patches: {remark}"
        else:
            checked_as = package.version if package else None
            stack.entries.append(Entry(mention.name, mention.version, checked_as, bool(package), remark))
    if stack.packages and all(mention.name != TRANSFORMERS for mention in upstream):
        upstream.append(Mention(TRANSFORMERS))
    for mention in upstream:
        entry = _library_entry(mention, stack.packages, index)
        stack.libraries.append(replace(entry, remark=f"{entry.remark} {remarks.get(mention, '')}".strip()))
    stack.entries[:0] = stack.libraries
    return stack


def _library_entry(mention: Mention, packages: list[Package], index: SymbolIndex) -> Entry:
    library = index.library_in(mention.name) or mention.name
    release, remark = choose(mention, index.releases(library), partial(_all_support, packages, library))
    if library != TRANSFORMERS and mention.version and not is_same_minor(mention.version, release):
        remark = (
            f"No release of {mention.name} near {mention.version} is indexed, so its names were not checked."
        )
        return Entry(mention.name, mention.version, None, False, remark, library)
    return Entry(mention.name, mention.version, release, True, remark, library)


def _within_limit(mentions: Sequence[Mention], stack: Stack) -> list[Mention]:
    kept = []
    for same in grouped(mentions, lambda mention: mention.name).values():
        kept += same[: limits.AUDITED_VERSIONS]
        for each in same[limits.AUDITED_VERSIONS :]:
            remark = (
                f"{each} was not checked: an audit takes {limits.AUDITED_VERSIONS} versions of one package."
            )
            stack.entries.append(Entry(each.name, each.version, remark=remark))
    return kept


def _all_support(packages: list[Package], library: str, release: str) -> bool:
    return all(package.supports(library, release) for package in packages)


def _from_shelf(mention: Mention, shelf: Shelf, possible: list[str]) -> tuple[Package | None, str]:
    """`possible` holds the releases of transformers that the stack may have."""

    def suits(release: str) -> bool:
        return any(shelf.package(mention.name, release).supports(TRANSFORMERS, each) for each in possible)

    if releases := shelf.releases(mention.name):
        release, remark = choose(mention, releases, suits)
        return shelf.package(mention.name, release), remark
    if package := shelf.unreleased(mention.name):
        commit = (package.scan.source.ref or "")[:10]
        return package, f"No release of {mention.name} is indexed, so its commit {commit} was used."
    return None, ""
