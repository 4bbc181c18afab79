"""The scans that an audit can have without a download, and a bound on how many it reads."""

from typing import Protocol, runtime_checkable

from catalog.audit.package import Package
from catalog.domain import limits
from catalog.domain.scan import SourceInfo


class ScanStore(Protocol):
    """The scans that are at hand without a download."""

    def releases(self, name: str) -> list[str]:
        """Return the scanned releases of a package, in version order."""

    def package(self, name: str, release: str) -> Package: ...

    def unreleased(self, name: str) -> Package | None:
        """Return the newest scanned commit of a project."""


@runtime_checkable
class _KnowsSources(Protocol):
    def source(self, name: str, release: str) -> SourceInfo: ...


def source_of(store: ScanStore, name: str, release: str) -> SourceInfo:
    """Return what a release declares, without reading its scan where the store allows that."""
    if isinstance(store, _KnowsSources):
        return store.source(name, release)
    return store.package(name, release).scan.source


class TooManyScans(Exception):
    """An audit has read or checked as many other releases as it may."""


class RationedScanStore:
    """A scan store that lets one audit read a limited number of releases.

    Cached ones count too, so that answers do not vary.
    """

    def __init__(self, store: ScanStore) -> None:
        self._store = store
        self._read: dict[tuple[str, str], Package] = {}

    def releases(self, name: str) -> list[str]:
        return self._store.releases(name)

    def package(self, name: str, release: str) -> Package:
        if (name, release) not in self._read:
            if len(self._read) >= limits.OTHER_RELEASES:
                raise TooManyScans
            self._read[name, release] = self._store.package(name, release)
        return self._read[name, release]

    def unreleased(self, name: str) -> Package | None:
        return self._store.unreleased(name)

    def source(self, name: str, release: str) -> SourceInfo:
        return source_of(self._store, name, release)
