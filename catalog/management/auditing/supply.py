"""Get what the catalog lacks: scans of packages, and upstream releases for the index."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from packaging.version import Version
from rich.console import Console

from catalog import locations
from catalog.audit.package import Package
from catalog.domain.errors import InputError
from catalog.formats.pastes.facts import Mention, exact, repository_in
from catalog.ingest.symbols import publish_index
from catalog.management.indexing import add_with_progress
from catalog.management.scanning import scan_with_progress
from catalog.queries.auditing.scan_store import CatalogScanStore
from catalog.queries.symbols import current_index
from catalog.sources.environments import Installed
from catalog.sources.opening import installed_source, open_source
from catalog.sources.source import Source
from catalog.upstream.store import index_path

# A release of these takes hundreds of megabytes or half a minute to index, so only a pin brings one.
_LARGE = ("torch", "vllm", "sglang", "diffusers", "megatron")


class ScanSupplier:
    """Scans packages and indexes releases for one audit. `scanned` holds the fresh scans."""

    def __init__(self, store: CatalogScanStore, console: Console) -> None:
        self.store, self.console = store, console
        self.index = current_index()
        self.scanned: dict[Mention, Package] = {}

    def index_releases(self, mentions: Iterable[Mention], *, insist: bool) -> None:
        """Index the named releases that the index lacks.

        With `insist`, large libraries are indexed too, and a failure is raised instead of passed over.
        """
        for each in mentions:
            library = self.index.library_in(each.name)
            if not (library and each.version and _is_published(each)) or (library in _LARGE and not insist):
                continue
            published = replace(each, version=Version(each.version).public)
            if self.index.position(library, published.version) is None:
                self._index_release(published, insist)

    def add_local(self, path: str) -> Mention:
        """Scan a folder or an archive, and return the package that it is."""
        with open_source(str(Path(path).absolute()), locations.wheel_cache()) as source:
            name = source.info.distribution or Path(path).resolve().name
            return self._scan(Mention(name, source.info.version, direct=True), source)

    def add_source(self, mention: Mention, source: Source) -> Mention:
        """Scan an open source as the package that `mention` names."""
        return self._scan(mention, source)

    def add_pin(self, mention: Mention) -> None:
        """Fetch and scan a pinned release that the catalog lacks. No other version may stand in for it."""
        is_plain_library = self.index.library_in(mention.name) or mention.name in settings.PATCHED_LIBRARIES
        if self._lacks(mention) and (mention.name in self.store.repositories or not is_plain_library):
            self._download(mention)

    def add_listed(self, mention: Mention, *, in_traceback: bool = False) -> None:
        """Scan a listed package if it may patch, or if a traceback passes through it."""
        is_library = self.index.library_in(mention.name) or mention.name in settings.PATCHED_LIBRARIES
        if (
            ((in_traceback and not is_library) or self._may_patch(mention))
            and _is_published(mention)
            and self._lacks(mention)
        ):
            try:
                self._download(mention)
            except InputError as error:
                self.console.print(f"{error} Going on without it.")

    def add_installed(self, mention: Mention, installed: Installed) -> None:
        """Read the installed files, unless the catalog has that very release."""
        if not self._may_patch(mention) or not (mention.direct or self._lacks(mention)):
            return
        if installed.editable and installed.editable.is_dir():
            with open_source(str(installed.editable), locations.wheel_cache()) as source:
                self._scan(mention, source)
        elif any(path.endswith(".py") for path in installed.files):
            self._scan(
                mention, installed_source(installed.root, installed.files, mention.name, mention.version)
            )

    def _may_patch(self, mention: Mention) -> bool:
        # Half of any environment needs torch.
        libraries = set(self.index.libraries()) - {"torch"}
        depends = not self.index.library_in(mention.name) and not mention.needs.isdisjoint(libraries)
        return depends or mention.name in self.store.repositories

    def _lacks(self, mention: Mention) -> bool:
        return mention.version is not None and not self.store.has(mention.name, mention.version)

    def _download(self, mention: Mention) -> None:
        with open_source(str(mention), locations.wheel_cache()) as source:
            self._scan(mention, source)

    def _scan(self, mention: Mention, source: Source) -> Mention:
        scan = scan_with_progress(source, self.index, self.console)
        self.scanned[mention] = self.store.around(mention.name, mention.version, scan)
        return mention

    def _index_release(self, mention: Mention, insist: bool) -> None:
        pins = [(mention.name, mention.version)]
        try:
            add_with_progress(index_path(settings.HOME), pins, self.console, self.console.print)
        except InputError as error:
            if insist:
                raise
            self.console.print(f"{error} Going on without it.")
        else:
            self.index = publish_index()


def mention_of(installed: Installed) -> Mention:
    """Return an installed package as a listing would name it."""
    mention = exact(installed.name, installed.version) or Mention(installed.name)
    origin = (
        repository_in(installed.distribution.read_text("direct_url.json") or "") if installed.direct else ""
    )
    return replace(mention, direct=installed.direct, needs=installed.needs, repository=origin)


def _is_published(mention: Mention) -> bool:
    return mention.version is not None and not mention.direct and not Version(mention.version).is_devrelease
