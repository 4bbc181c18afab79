"""One release of a patching package, arranged for the checks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from catalog.audit.findings import Site
from catalog.domain.scan import Part, Scan, ScannedImport, ScannedPatch
from catalog.domain.vocabulary import Role

T = TypeVar("T")


def name_of(site: Site) -> str:
    """The upstream name under the path that the code uses."""
    return site.name if isinstance(site, ScannedImport) else site.import_path or site.target or ""


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


@dataclass(frozen=True, eq=False)
class Package:
    name: str
    version: str | None
    scan: Scan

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

    def patches_in(self, path: str) -> list[ScannedPatch]:
        return self._by_file.get(path, [])

    def patches_beside(self, site: Site) -> list[ScannedPatch]:
        """The patches of the same function, or of the same file's top level."""
        return [patch for patch in self.patches_in(site.path) if patch.function == site.function]

    def patches_needing(self, site: ScannedImport) -> list[ScannedPatch]:
        """The patches that cannot be applied, or whose replacement cannot run, without this import."""
        applied, replaced = self.patches_in(site.path), self._by_replacement_file.get(site.path, [])
        if site.function is None:
            return [
                *applied,
                *replaced,
                *(patch for path in site.loaded_by for patch in self.patches_in(path)),
            ]
        inside = f"{site.function}."
        return [
            *(patch for patch in applied if patch.function == site.function),
            *(patch for patch in replaced if inside.startswith(f"{patch.replacement_name}.")),
        ]

    def imports_in(self, path: str) -> list[ScannedImport]:
        return self._imports_by_file.get(path, [])

    def imports_of(self, name: str) -> list[ScannedImport]:
        return self._imports_by_name.get(name, [])

    def writes_to(self, name: str) -> list[ScannedPatch]:
        return self._writes.get(name, [])

    @cached_property
    def _by_target(self) -> dict[Hashable, list[Site]]:
        return grouped(self.sites, lambda site: site.name if isinstance(site, ScannedImport) else site.target)

    @cached_property
    def _by_file(self) -> dict[Hashable, list[ScannedPatch]]:
        return grouped(self.patches, lambda patch: patch.path)

    @cached_property
    def _by_replacement_file(self) -> dict[Hashable, list[ScannedPatch]]:
        return grouped(self.patches, lambda patch: patch.replacement_path)

    @cached_property
    def _imports_by_file(self) -> dict[Hashable, list[ScannedImport]]:
        return grouped(self.scan.imports, lambda each: each.path)

    @cached_property
    def _imports_by_name(self) -> dict[Hashable, list[ScannedImport]]:
        return grouped(self.scan.imports, name_of)

    @cached_property
    def _writes(self) -> dict[Hashable, list[ScannedPatch]]:
        return grouped((patch for patch in self.scan.patches if patch.role is not Role.INERT), name_of)


@lru_cache(maxsize=50_000)
def _contains(declared: str, release: str) -> bool:
    try:
        return SpecifierSet(declared).contains(release, prereleases=True)
    except InvalidSpecifier:
        return True  # A range that cannot be read excludes nothing.
