"""From the packages that someone names to the releases that can be checked, and what was assumed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from catalog.audit.package import Package
from catalog.audit.stacks.choosing import is_same_minor, stand_in
from catalog.audit.stacks.scan_store import ScanStore, source_of
from catalog.domain import limits, ranges
from catalog.domain.grouping import grouped
from catalog.formats.pastes.facts import Mention
from catalog.upstream.families import TRANSFORMERS
from catalog.upstream.index import SymbolIndex


@dataclass(frozen=True, slots=True)
class StackEntry:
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
    """One version of each package and library of a stack, which is what one report is about."""

    packages: tuple[Package, ...]
    installed: dict[str, str]
    """The indexed libraries' versions as they were given."""
    versions: dict[str, str]
    """The releases that they are checked as, and the versions of everything else."""
    unchecked: tuple[str, ...] = ()
    """The patching packages that could not be checked, and transformers if it could not."""

    def version_of(self, name: str) -> str | None:
        """Return a package's version as it was given or assumed."""
        return self.versions.get(_import_name(name))

    def moved(self, name: str, version: str, store: ScanStore, index: SymbolIndex) -> "Combination":
        """Return the combination that an audit would make of the same stack with one other version."""
        library, pin = index.library_in(name), Mention(name, version)
        packages = tuple(
            (_from_store(pin, store, [])[0] or each) if each.name == name else each for each in self.packages
        )
        if library is None:
            return replace(self, packages=packages, versions=self.versions | {_import_name(name): version})
        release = _library_entry(pin, [], index).checked_as or version
        installed, versions = self.installed | {library: version}, self.versions | {library: release}
        return replace(self, packages=packages, installed=installed, versions=versions)


@dataclass
class Stack:
    """All that was named for an audit, with the releases that were chosen for it."""

    entries: list[StackEntry] = field(default_factory=list)
    packages: list[Package] = field(default_factory=list)
    libraries: list[StackEntry] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def combinations(self) -> Iterator[Combination]:
        """Yield the combinations of versions to audit.

        A lock file may hold several versions: each transformers meets each version of the others.
        """
        packages = list(grouped(self.packages, lambda package: package.name).values())
        libraries = grouped(self.libraries, lambda entry: entry.library or entry.name)
        upstream = libraries.pop(TRANSFORMERS, [])
        turns = max([0, *map(len, packages), *map(len, libraries.values())])
        for transformers in upstream if packages else ():
            for turn in range(turns):
                chosen = [transformers, *(each[turn % len(each)] for each in libraries.values())]
                yield self._combination(tuple(each[turn % len(each)] for each in packages), chosen)

    def _combination(self, packages: tuple[Package, ...], libraries: list[StackEntry]) -> Combination:
        """Return the combination of these releases. `libraries` begins with transformers."""
        checked = {package.name: package.version for package in packages}
        entries = (
            each for each in self.entries if checked.get(each.name, each.checked_as) == each.checked_as
        )
        others = {
            _import_name(each.name): version
            for each in entries
            if (version := each.version or each.checked_as)
        }
        installed = {
            each.library or each.name: version
            for each in libraries
            if (version := each.version or each.checked_as)
        }
        versions = {each.library or each.name: each.checked_as or each.version or "" for each in libraries}
        lacking = [] if libraries[0].checked else [f"{TRANSFORMERS} {libraries[0].version or ''}".strip()]
        return Combination(packages, installed, others | versions, (*lacking, *self.unchecked))


def _import_name(name: str) -> str:
    return name.replace("-", "_")


def assemble(
    mentions: Sequence[Mention],
    store: ScanStore,
    index: SymbolIndex,
    scanned: Mapping[Mention, Package],
    patchers: Collection[str] = (),
    most_releases: int | None = None,
) -> Stack:
    """Return the stack, with a release chosen for each package that is named.

    `scanned` holds the packages that were read for this audit, which beat the store's. `patchers` are known
    to patch, even if the store has nothing of them. Past `most_releases`, packages are not checked.
    """
    stack = Stack()
    kept = _within_limit(mentions, stack)
    upstream = [mention for mention in kept if index.library_in(mention.name)]
    remarks: dict[Mention, str] = {}
    for mention in kept:
        is_patcher = mention.name in patchers or bool(store.releases(mention.name))
        package, remark = scanned.get(mention), ""
        if is_patcher and most_releases is not None and len(stack.packages) >= most_releases:
            remark = f"{mention} was not checked: the site takes {most_releases} patching releases at once."
        elif package is None:
            package, remark = _from_store(mention, store, _possible_transformers(upstream, index))
        if package:
            stack.packages.append(package)
        elif is_patcher:
            stack.unchecked.append(_label(mention))
        if mention in upstream:
            # A stand-in for a library's own patches would be a remark on nearly every stack.
            remarks[mention] = "" if package or not remark else f"For its own patches: {remark}"
        else:
            checked_as = package.version if package else None
            stack.entries.append(StackEntry(mention.name, mention.version, checked_as, bool(package), remark))
    if stack.packages and all(mention.name != TRANSFORMERS for mention in upstream):
        upstream.append(Mention(TRANSFORMERS))
    for mention in upstream:
        entry = _library_entry(mention, stack.packages, index)
        stack.libraries.append(replace(entry, remark=f"{entry.remark} {remarks.get(mention, '')}".strip()))
    stack.entries[:0] = stack.libraries
    return stack


def _possible_transformers(upstream: list[Mention], index: SymbolIndex) -> list[str]:
    """Return the releases of transformers that the stack may have."""
    wanted = next((each for each in upstream if each.name == TRANSFORMERS), Mention(TRANSFORMERS))
    return wanted.among(index.releases(TRANSFORMERS))


def _library_entry(mention: Mention, packages: list[Package], index: SymbolIndex) -> StackEntry:
    library = index.library_in(mention.name) or mention.name
    choice = stand_in(mention, index.releases(library), partial(_all_support, packages, library))
    if choice is None:
        return StackEntry(mention.name, mention.version, None, False, _nothing_near(mention), library)
    return StackEntry(mention.name, mention.version, choice.release, True, choice.remark, library)


def _nothing_near(mention: Mention) -> str:
    if mention.version:
        return f"{_label(mention)} was not checked: no release of the same minor version is indexed."
    return f"{mention} was not checked: no indexed release is in that range."


def _label(mention: Mention) -> str:
    return f"{mention.name} {mention.version}" if mention.version else str(mention)


def _within_limit(mentions: Sequence[Mention], stack: Stack) -> list[Mention]:
    """Return the mentions that may be audited, and note the others in `stack` as unchecked."""
    kept = []
    for same in grouped(mentions, lambda mention: mention.name).values():
        kept += same[: limits.AUDITED_VERSIONS]
        for each in same[limits.AUDITED_VERSIONS :]:
            remark = (
                f"{each} was not checked: an audit takes {limits.AUDITED_VERSIONS} versions of one package."
            )
            stack.entries.append(StackEntry(each.name, each.version, remark=remark))
            stack.unchecked.append(_label(each))
    return kept


def _all_support(packages: list[Package], library: str, release: str) -> bool:
    return all(package.supports(library, release) for package in packages)


def _from_store(mention: Mention, store: ScanStore, possible: list[str]) -> tuple[Package | None, str]:
    """Return the stored scan that stands for a mention, if any, and a remark on what was assumed.

    `possible` holds the releases of transformers that the stack may have.
    """

    def suits(release: str) -> bool:
        wanted = source_of(store, mention.name, release).requires.get(TRANSFORMERS, "")
        return any(ranges.contains(wanted, each) for each in possible)

    releases = store.releases(mention.name)
    if choice := stand_in(mention, releases, suits):
        return store.package(mention.name, choice.release), choice.remark
    package = store.unreleased(mention.name)
    declared = package.scan.source.version if package else None
    if mention.version:
        is_near = bool(declared and is_same_minor(mention.version, declared))
    else:
        is_near = not mention.specifier or bool(declared and mention.among([declared]))
    if package and is_near:
        commit = (package.scan.source.ref or "")[:10]
        return package, f"No such release of {mention.name} is indexed, so its commit {commit} was used."
    return None, _nothing_near(mention) if releases or package else ""
