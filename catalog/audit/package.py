"""One release of a patching package, arranged for the checks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from types import MethodType
from typing import Any, TypeVar, TypeVarTuple

from catalog.audit.sites import Site, UseSite, name_of, target_of
from catalog.audit.use_sites import (
    method_patches,
    sites_by_receiver,
    sites_in_patching_code,
    sites_in_replacement,
)
from catalog.domain import ranges
from catalog.domain.grouping import grouped
from catalog.domain.insides import Routine
from catalog.domain.scan import Part, Scan, ScannedImport, ScannedPatch, Skipped
from catalog.domain.vocabulary import Role
from catalog.formats.pastes.settings import key_of

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_REMEMBERED_ANSWERS = 48


@dataclass(frozen=True, slots=True)
class Switch:
    """A name that a user sets to turn a feature on or off."""

    name: str
    value: str = ""
    """The only value with its effect, such as `sdpa` or `>1`."""
    off: bool = False
    """Its effect is to turn the feature off."""
    instead: bool = False
    """It has its effect without the feature's first switch."""

    @property
    def key(self) -> str:
        return key_of(self.name)


@dataclass(frozen=True, slots=True)
class FeatureFacts:
    """What the audit needs to know of a feature."""

    id: str
    title: str
    trigger: str = ""
    hardware: str = ""
    on_by_default: bool | None = None
    switch: str = ""
    """The first thing that a user types to turn it on."""
    switches: tuple[Switch, ...] = ()
    through: str = ""
    """The repository whose patches it turns on."""


@dataclass(frozen=True, eq=False)
class Package:
    """The scan of one release of a patching package, with the look-ups that the checks need."""

    name: str
    version: str | None
    scan: Scan
    memory: dict[object, Callable[..., Any]] = field(default_factory=dict, repr=False)
    """See `per_package`."""
    feature_of: Callable[[ScannedPatch], FeatureFacts | None] = field(default=lambda patch: None, repr=False)

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @cached_property
    def patches(self) -> list[ScannedPatch]:
        return [patch for patch in self.scan.patches if patch.role is Role.PATCH]

    @cached_property
    def sites(self) -> list[Site]:
        """The resolved patches, the imports that they depend on, and the uses in both."""
        imports = [
            each
            for each in self.scan.imports
            if each.part in (Part.PATCHING, Part.REPLACEMENT) or (each.part and each.function is None)
        ]
        resolved = [patch for patch in self.patches if patch.target]
        sites: list[Site] = [*imports, *resolved]
        for patch in resolved:
            if "[" not in name_of(patch):  # an item of a registry has no methods to compare with
                sites += method_patches(self.routines_of(patch), patch)
            sites += (site for each in self.routines_of(patch) for site in sites_in_replacement(each, patch))
        for patch in (patch for patch in self.patches if not patch.target):
            sites += (site for each in self.routines_of(patch) for site in sites_by_receiver(each, patch))
        patching = (each for each in self.scan.routines if not each.is_replacement)
        return sites + [site for each in patching for site in sites_in_patching_code(each)]

    @cached_property
    def written_attributes(self) -> frozenset[str]:
        """The names of the members that it puts on any class or object."""
        written = (patch for patch in self.scan.patches if patch.role is not Role.INERT)
        return frozenset((patch.target or patch.written).rpartition(".")[2] for patch in written)

    @cached_property
    def families(self) -> frozenset[str]:
        return frozenset(family for patch in self.patches for family in patch.families)

    @cached_property
    def paths(self) -> frozenset[str]:
        """The files that the scan has anything of."""
        replacements = filter(None, (patch.replacement_path for patch in self.patches))
        return frozenset({*(each.path for each in (*self.sites, *self.scan.imports)), *replacements})

    @cached_property
    def tested_names(self) -> frozenset[str]:
        """The names that its conditions ask about, among them the packages whose versions they test."""
        lists = {
            id(site.conditions): site.conditions
            for site in (*self.sites, *self.scan.patches, *self.scan.imports)
        }
        conditions = {condition for each in lists.values() for condition in each}
        return frozenset(leaf.name for condition in conditions for leaf in condition.leaves())

    @property
    def unreadable(self) -> list[Skipped]:
        """The package's own files that could not be read, as opposed to scripts beside it."""
        own = self.scan.source.packages
        files = (each for each in self.scan.skipped if each.is_unreadable)
        return [each for each in files if not own or not set(each.path.split("/")).isdisjoint(own)]

    def changes(self, name: str) -> bool:
        """Whether it patches a name, given by its canonical path."""
        return name in self._patches_by_name

    def replaces_with_own_parameters(self, name: str) -> bool:
        """Whether it patches a name with something that does not merely pass its arguments on."""
        patches = self._patches_by_name.get(name, ())
        return any(
            not (
                patch.replacement_params.startswith("*") if patch.replacement_params else patch.reads_original
            )
            for patch in patches
        )

    def routines_of(self, patch: ScannedPatch) -> list[Routine]:
        """Return what was read of a patch's replacement."""
        return self._replacements.get((patch.replacement_path, patch.replacement_line), [])

    def patches_through(self, routine: Routine) -> list[ScannedPatch]:
        """Return the patches that depend on a patching function, on its caller, or on a file's top level."""
        if routine.name is None:
            return self.patches_needing(self._import_at_top(routine.path))
        functions = routine.serves or ((routine.path, routine.name),)
        return [patch for function in functions for patch in self._by_function.get(function, [])]

    def is_loaded_on_demand(self, path: str) -> bool:
        """Whether a file holds replacements, and no patching file imports it at the top."""
        site = self._import_at_top(path)
        return site.part is Part.REPLACEMENT and not site.loaded_by

    def _import_at_top(self, path: str) -> ScannedImport:
        """Return one of a file's top-level imports, which all know who loads the file."""
        return next((each for each in self.imports_in(path) if not each.function), ScannedImport(path, 0, ""))

    def supports(self, library: str, release: str) -> bool:
        """Whether the range that the package declares for a library holds a release."""
        return ranges.contains(self.scan.source.requires.get(library, ""), release)

    def sites_at(self, target: str) -> list[Site]:
        """Return the patches on a target, and the imports of that name."""
        return self._by_key.get(target, [])

    def sites_like(self, other: Site) -> list[Site]:
        """Return the sites that do what a site of another release does, on whatever line."""
        return self._by_key.get(_site_key(other), [])

    def patches_beside(self, site: Site) -> list[ScannedPatch]:
        """Return the patches of the same function, or of the same file's top level."""
        return self._by_function.get((site.path, site.function), [])

    def patches_needing(self, site: ScannedImport) -> list[ScannedPatch]:
        """Return the patches that cannot be applied, or whose replacement cannot run, without this import."""
        replaced = self._by_replacement_file.get(site.path, [])
        if site.function is None:
            loading = (patch for path in site.loaded_by for patch in self._by_file.get(path, []))
            return [*self._by_file.get(site.path, []), *replaced, *loading]
        inside = f"{site.function}."
        return [
            *self.patches_beside(site),
            *(patch for patch in replaced if inside.startswith(f"{patch.replacement_name}.")),
        ]

    def imports_in(self, path: str) -> list[ScannedImport]:
        return self._imports_by_file.get(path, [])

    def imports_of(self, name: str) -> list[ScannedImport]:
        return self._imports_by_name.get(name, [])

    def writes_to(self, name: str) -> list[ScannedPatch]:
        """Return the writes to a name in any role but `inert`, so restores and backups too."""
        return self._writes.get(name, [])

    @cached_property
    def _by_key(self) -> dict[object, list[Site]]:
        return grouped(self.sites, _site_key)

    @cached_property
    def _patches_by_name(self) -> dict[str | None, list[ScannedPatch]]:
        return grouped(self.patches, name_of) | grouped(self.patches, lambda patch: patch.target)

    @cached_property
    def _replacements(self) -> dict[tuple[str | None, int | None], list[Routine]]:
        replacements = (each for each in self.scan.routines if each.is_replacement)
        return grouped(replacements, lambda each: (each.path, each.line))

    @cached_property
    def _by_file(self) -> dict[str, list[ScannedPatch]]:
        return grouped(self.patches, lambda patch: patch.path)

    @cached_property
    def _by_function(self) -> dict[tuple[str, str | None], list[ScannedPatch]]:
        return grouped(self.patches, lambda patch: (patch.path, patch.function))

    @cached_property
    def _by_replacement_file(self) -> dict[str | None, list[ScannedPatch]]:
        return grouped(self.patches, lambda patch: patch.replacement_path)

    @cached_property
    def _imports_by_file(self) -> dict[str, list[ScannedImport]]:
        return grouped(self.scan.imports, lambda each: each.path)

    @cached_property
    def _imports_by_name(self) -> dict[str, list[ScannedImport]]:
        return grouped(self.scan.imports, name_of)

    @cached_property
    def _writes(self) -> dict[str, list[ScannedPatch]]:
        return grouped((patch for patch in self.scan.patches if patch.role is not Role.INERT), name_of)


def _site_key(site: Site) -> object:
    """Return what a site has in common with its counterpart in another release of the package."""
    return (site.use.action, site.route) if isinstance(site, UseSite) else target_of(site)


def per_package(question: Callable[[Package, *Arguments], Answer]) -> Callable[[Package, *Arguments], Answer]:
    """Cache a function's answers on the package that is its first argument.

    A cache outside the package would keep every outdated scan alive.
    """

    @wraps(question)
    def answer(package: Package, *arguments: *Arguments) -> Answer:
        if question not in package.memory:
            package.memory[question] = lru_cache(_REMEMBERED_ANSWERS)(MethodType(question, package))
        found: Answer = package.memory[question](*arguments)
        return found

    return answer
