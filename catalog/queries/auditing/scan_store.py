"""The catalog's scans, as the audit asks for them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import PurePosixPath

import msgspec
from django.conf import settings
from django.db.models import Count, Q, TextField
from django.db.models.functions import Cast
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from catalog.audit.package import FeatureFacts, Package
from catalog.domain import limits
from catalog.domain.scan import Scan, SourceInfo
from catalog.domain.vocabulary import RELEASE_KINDS, SnapshotKind
from catalog.formats.pastes.facts import Mention
from catalog.formats.pastes.prose import letters
from catalog.models import Repository, Sighting, Snapshot, SourceFile
from catalog.queries.auditing.features import AuditFeatures
from catalog.queries.auditing.scans import stored_scan
from catalog.queries.revisions import per_revision
from catalog.upstream.index import SymbolIndex

REMEMBERED_SCANS = limits.AUDITED_RELEASES + limits.OTHER_RELEASES
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class _ReplacementNames(msgspec.Struct):
    replacement: str | None = None
    replacement_name: str | None = None


class CatalogScanStore:
    """The scans in one state of the catalog. It remembers them, so get it from `current_scan_store`."""

    def __init__(self) -> None:
        self.repositories = _by_package_name()
        self._importers: dict[str, list[str]] = defaultdict(list)
        for name, each in self.repositories.items():
            for package in each.import_packages:
                self._importers[package].append(name)
        # The import packages that stand for one distribution.
        self.by_import = {
            package: published[0]
            for package, names in self._importers.items()
            if len(published := list(filter(self._is_published, names))) == 1
        }
        self._names = {each.name: name for name, each in self.repositories.items()}
        self._releases: dict[str, dict[str, int]] = defaultdict(dict)
        self._commits: dict[str, int] = {}
        self._patch_counts: dict[int, int] = {}
        snapshots = Snapshot.objects.filter(repository__in=self._names).order_by("-position")
        columns = ("pk", "repository", "kind", "ref", "patch_count")
        for key, repository, kind, ref, patches in snapshots.values_list(*columns):
            self._patch_counts[key] = patches
            if kind == SnapshotKind.COMMIT:
                self._commits[self._names[repository]] = key
            elif kind in RELEASE_KINDS and is_version(ref):
                self._releases[self._names[repository]][ref] = key
        self._load = lru_cache(maxsize=REMEMBERED_SCANS)(self._package)
        self._sources = cache(self._read_sources)
        self._features = AuditFeatures()

    def releases(self, name: str) -> list[str]:
        return sorted(self._releases.get(name, ()), key=Version)

    def package(self, name: str, release: str) -> Package:
        return self._load(self._releases[name][release], name, release)

    def each_release(self, name: str) -> Iterator[tuple[str, Package]]:
        """Yield every release of a package, newest first. None is remembered, since all would fill memory."""
        for release in reversed(self.releases(name)):
            yield release, self._package(self._releases[name][release], name, release)

    def source(self, name: str, release: str) -> SourceInfo:
        """Return what a release declares, without reading its scan."""
        return self._sources(name)[self._releases[name][release]]

    def _read_sources(self, name: str) -> dict[int, SourceInfo]:
        rows = Snapshot.objects.filter(pk__in=self._releases[name].values()).values_list("pk", "summary")
        return {key: SourceInfo.from_json(summary["source"]) for key, summary in rows}

    def features_of(self, name: str) -> list[FeatureFacts]:
        return self._features.by_repository.get(self.repositories[name].name, [])

    def unreleased(self, name: str) -> Package | None:
        return self._load(self._commits[name], name, None) if name in self._commits else None

    def around(self, name: str, version: str | None, scan: Scan) -> Package:
        """Return the package for a fresh scan, with the features of the project that has this name."""
        if name not in self.repositories:
            return Package(name, version, scan)
        return Package(name, version, scan, feature_of=self._features.by_rules(self.repositories[name].name))

    def _package(self, snapshot: int, name: str, release: str | None) -> Package:
        scan = stored_scan(Snapshot.objects.get(pk=snapshot))
        return Package(name, release, scan, feature_of=self._features.in_snapshot(snapshot))

    def largest(self, count: int) -> list[str]:
        """Return the packages whose newest releases have the most patches."""
        newest = {name: keys[self.releases(name)[-1]] for name, keys in self._releases.items()}
        return sorted(newest, key=lambda name: -self._patch_counts[newest[name]])[:count]

    def has(self, name: str, version: str) -> bool:
        return Version(version) in map(Version, self.releases(name))

    def distribution_of(self, repository: str) -> str | None:
        """Return the name under which the audit knows a repository."""
        return self._names.get(repository)

    def told_apart(self, mention: Mention) -> Mention:
        """Return a package that comes from a fork in the catalog under the fork's name, not its origin's."""
        name = canonicalize_name(mention.repository.replace("/", "-"))
        if name not in self.repositories or self._is_published(name):
            return mention
        return Mention(name, direct=True, needs=mention.needs)

    def importer(self, folders: Sequence[str], at: int, named: Collection[str] = ()) -> str | None:
        """Return whose import package the folder `at` of a path is. `named` are the packages of the stack.

        Of several, the stack or the name of the checkout decides. Without those a fork is never assumed.
        """
        names = self._importers.get(folders[at], [])
        around = {folder.lower() for folder in folders[:at]}
        checked_out = [name for name in names if self.repositories[name].key.partition("/")[2] in around]
        published = list(filter(self._is_published, names))
        if len(published) > 1:  # a namespace, such as `optimum`, in which each has its own folders
            depths = {name: self._shared_depth(name, folders[at:]) for name in published}
            names = published = [name for name in published if depths[name] == max(2, *depths.values())]
            named = named if max(depths.values()) == len(folders[at:]) else ()
        in_stack = [name for name in names if name in named]
        return next((found[0] for found in (checked_out, in_stack, published) if len(found) == 1), None)

    def _shared_depth(self, name: str, folders: Sequence[str]) -> int:
        """Return how many of a path's first folders hold some patching file of a package."""
        return sum("/".join(folders[:end]) in self._folders[name] for end in range(1, len(folders) + 1))

    def _is_published(self, name: str) -> bool:
        """Whether a name is a distribution's, and not made from a repository's."""
        return name == canonicalize_name(self.repositories[name].distribution)

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        """The folders that hold each package's patching files, at any depth."""
        found: dict[str, set[str]] = defaultdict(set)
        for repository, path in SourceFile.objects.filter(repository__among=self._names).values_list(
            "repository", "package_path"
        ):
            found[self._names[repository]].update(map(str, PurePosixPath(path).parents))
        return found

    @cached_property
    def sightings_by_replacement(self) -> dict[str, list[int]]:
        """The sightings' keys, by the last part of the name that their replacement is defined with."""
        found = defaultdict(list)
        scanned = Sighting.objects.filter(retracted=False).exclude(line=None).order_by()
        # Decoding only two of the facts takes a fraction of the time.
        decode = msgspec.json.Decoder(_ReplacementNames).decode
        for key, text in scanned.values_list("pk", Cast("facts", TextField())).iterator(5000):
            facts = decode(text)
            found[(facts.replacement_name or facts.replacement or "").rpartition(".")[2]].append(key)
        return dict(found)

    def known_names(self, index: SymbolIndex) -> dict[str, str]:
        """Return each name that people use for a package, with its distribution."""
        names = [*self.repositories, *index.libraries(), *index.distributions(), *settings.PATCHED_LIBRARIES]
        # `LlamaFactory` is also written `LLaMA-Factory`.
        spelt = {
            _HUMP.sub("-", repository.partition("/")[2]): name for repository, name in self._names.items()
        }
        spellings = [(alias, name) for alias, name in spelt.items() if letters(alias) == letters(name)]
        pairs = [*self.by_import.items(), *spellings, *((name, name) for name in names)]
        return {canonicalize_name(alias): canonicalize_name(name) for alias, name in pairs}


def _by_package_name() -> dict[str, Repository]:
    """Return each repository by its distribution, or as `owner-name` if it has none or another has it too."""
    releases = Count("snapshots", filter=Q(snapshots__kind__in=RELEASE_KINDS))
    found: dict[str, Repository] = {}
    for each in Repository.objects.annotate(releases=releases).order_by("-releases", "key"):
        name = canonicalize_name(each.distribution)
        found.setdefault(
            name if name and name not in found else canonicalize_name(each.key.replace("/", "-")), each
        )
    return found


@per_revision
def current_scan_store() -> CatalogScanStore:
    return CatalogScanStore()


def is_version(text: str) -> bool:
    try:
        Version(text)
    except InvalidVersion:
        return False
    return True
