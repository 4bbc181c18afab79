"""The upstream names that projects depend on: what their patches write to or their patching code imports."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from packaging.version import Version

from catalog.audit.releases import Releases
from catalog.domain.conditions import Condition, Handler
from catalog.domain.grouping import grouped
from catalog.domain.names import library_of
from catalog.domain.scan import Json, Part, ScannedImport
from catalog.domain.vocabulary import RELEASE_KINDS, SnapshotKind
from catalog.models import Patch, Snapshot
from catalog.queries.auditing.scan_store import is_version
from catalog.queries.revisions import per_revision
from catalog.upstream.index import SymbolIndex


class Importer(NamedTuple):
    """A project that imports a name, and the scans in which it does."""

    repository: str
    releases: list[str]
    """In version order. Empty if only its commit does."""
    current: bool
    """Its newest release does, or its commit if it has no release."""

    @property
    def scans(self) -> str:
        if len(self.releases) > 2:
            return f"{len(self.releases)} releases from {self.releases[0]} to {self.releases[-1]}"
        return " and ".join(self.releases) or "its scanned commit"


class ImportedName(NamedTuple):
    """One import of a name in one scan."""

    repository: str
    release: str | None
    current: bool
    conditions: tuple[Condition, ...]


class TargetPath(NamedTuple):
    """A target under one import path, which decides: it can vanish while the target lives on."""

    target: str
    import_path: str
    patches: Counter[str]
    """The number of patches of each repository."""
    imports: list[ImportedName]


@per_revision
def paths_in_use(index: SymbolIndex, library: str) -> list[TargetPath]:
    """Return the patches in force on a library, and the imports of names that some release lacks."""
    rows = Patch.objects.in_force().filter(library=library, target__isnull=False).order_by()
    patches: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for target, repository, details in rows.values_list("target", "repository", "details").iterator():
        patches[target, path_used(target, details)][repository] += 1
    imports = {name: found for name, found in _imports(index).items() if library_of(name) == library}
    return [
        *(TargetPath(target, path, counts, []) for (target, path), counts in sorted(patches.items())),
        *(TargetPath(name, name, Counter(), found) for name, found in sorted(imports.items())),
    ]


def path_used(target: str, details: Json) -> str:
    """Return the path by which a patch reaches its target, within the target's library."""
    path = details.get("import_path")
    return str(path) if path and library_of(path) == library_of(target) else target


def importers_at(imports: Iterable[ImportedName], at: Releases) -> list[Importer]:
    """Return the projects whose import may run with these releases, by name."""
    running = (each for each in imports if at.holds(each.conditions) is not False)
    found = [
        Importer(
            repository,
            sorted({each.release for each in same if each.release}, key=Version),
            any(each.current for each in same),
        )
        for repository, same in grouped(running, lambda each: each.repository).items()
    ]
    return sorted(found, key=lambda each: each.repository.casefold())


@per_revision
def _imports(index: SymbolIndex) -> dict[str, list[ImportedName]]:
    """Return the imports without a fallback, in every scanned release and each project's newest commit.

    Older releases count, since a name that stopped a project is the first thing that its next release drops.
    """
    comes_and_goes = cache(lambda name: {True, False} <= {s.exists for s in index.history(name)})
    found = defaultdict(list)
    snapshots = Snapshot.objects.filter(kind__in=[*RELEASE_KINDS, SnapshotKind.COMMIT]).defer(
        "summary", "packed_routines"
    )
    for repository, scans in grouped(snapshots, lambda each: each.repository_id).items():
        releases = [each for each in scans if each.is_release and is_version(each.ref)]
        releases.sort(key=lambda each: Version(each.ref), reverse=True)
        counted = [*releases, *[each for each in scans if not each.is_release][:1]]
        for scan in counted:
            for record in (each for each in scan.imports if comes_and_goes(each["name"])):
                site = ScannedImport.from_json(record)
                if _serves_patches(site) and not _has_fallback(site):
                    release = scan.ref if scan.is_release else None
                    found[site.name].append(
                        ImportedName(repository, release, scan is counted[0], site.conditions)
                    )
    return dict(found)


def _serves_patches(site: ScannedImport) -> bool:
    """Whether an import is in a file with patches or replacements, or runs when one is loaded."""
    return site.part in (Part.PATCHING, Part.REPLACEMENT) or bool(site.part and site.function is None)


def _has_fallback(site: ScannedImport) -> bool:
    return any(each.catches(ImportError) and each.value == Handler.FALLBACK for each in site.conditions)
