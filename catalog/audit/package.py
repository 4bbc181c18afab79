"""One release of a patching package, arranged for the checks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from types import MethodType
from typing import Any, TypeVar, TypeVarTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from catalog.audit.sites import Site, name_of, target_of
from catalog.domain.grouping import grouped
from catalog.domain.scan import Part, Scan, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Role

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")

_REMEMBERED_ANSWERS = 16


@dataclass(frozen=True, eq=False)
class Package:
    name: str
    version: str | None
    scan: Scan
    memory: dict[object, Callable[..., Any]] = field(default_factory=dict, repr=False)
    """See `per_package`."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}" if self.version else self.name

    @cached_property
    def patches(self) -> list[ScannedPatch]:
        return [patch for patch in self.scan.patches if patch.role is Role.PATCH]

    @cached_property
    def sites(self) -> list[Site]:
        """The resolved patches, and the imports that they depend on."""
        imports = [
            each
            for each in self.scan.imports
            if each.part in (Part.PATCHING, Part.REPLACEMENT) or (each.part and each.function is None)
        ]
        return [*imports, *(patch for patch in self.patches if patch.target)]

    def supports(self, library: str, release: str) -> bool:
        declared = self.scan.source.requires.get(library)
        return not declared or _contains(declared, release)

    def sites_at(self, target: str) -> list[Site]:
        """The patches on a target, and the imports of that name."""
        return self._by_target.get(target, [])

    def patches_beside(self, site: Site) -> list[ScannedPatch]:
        """The patches of the same function, or of the same file's top level."""
        return self._by_function.get((site.path, site.function), [])

    def patches_needing(self, site: ScannedImport) -> list[ScannedPatch]:
        """The patches that cannot be applied, or whose replacement cannot run, without this import."""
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
        return self._writes.get(name, [])

    @cached_property
    def _by_target(self) -> dict[str | None, list[Site]]:
        return grouped(self.sites, target_of)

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


def per_package(question: Callable[[Package, *Arguments], Answer]) -> Callable[[Package, *Arguments], Answer]:
    """Keep answers with their package. A cache outside it would keep every outdated scan alive."""

    @wraps(question)
    def answer(package: Package, *arguments: *Arguments) -> Answer:
        if question not in package.memory:
            package.memory[question] = lru_cache(_REMEMBERED_ANSWERS)(MethodType(question, package))
        found: Answer = package.memory[question](*arguments)
        return found

    return answer


@lru_cache(maxsize=50_000)
def _contains(declared: str, release: str) -> bool:
    return _range(declared).contains(release, prereleases=True)


@lru_cache(maxsize=1000)
def _range(declared: str) -> SpecifierSet:
    try:
        return SpecifierSet(declared)
    except InvalidSpecifier:
        return SpecifierSet()  # A range that cannot be read excludes nothing.
