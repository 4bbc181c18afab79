"""The offered functions: scan a project, audit a stack, look up a name, and read the catalog."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any
from urllib.parse import urlencode

import msgspec
from django.conf import settings
from django.http import QueryDict

from catalog import locations
from catalog.domain.errors import InputError
from catalog.domain.names import library_of
from catalog.domain.scan import Json
from catalog.management.base import CatalogCommand, migrate_if_needed
from catalog.public.results import AuditResult, ScanResult, SymbolResult
from catalog.queries.auditing.answers import answer
from catalog.queries.auditing.objects import to_json
from catalog.queries.auditing.questions import from_paste, narrowed, read_limited
from catalog.queries.auditing.scan_store import current_scan_store
from catalog.queries.exports import objects
from catalog.queries.filters import lists
from catalog.queries.filters.base import CatalogFilter
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.revisions import consistent_reads
from catalog.queries.symbols import current_index
from catalog.scanner.scan import scan_source
from catalog.sources.opening import open_source

_LISTS: dict[str, tuple[type[CatalogFilter], Callable[[Any], Iterator[Json]]]] = {
    "patches": (PatchFilter, objects.patch_objects),
    "features": (lists.FeatureFilter, objects.feature_objects),
    "architectures": (lists.ArchitectureFilter, objects.architecture_objects),
    "repositories": (lists.RepositoryFilter, objects.repository_objects),
    "files": (lists.FileFilter, objects.file_objects),
    "targets": (lists.TargetFilter, objects.target_objects),
}


def scan(
    source: str | os.PathLike[str], *, commit: str | None = None, include_tests: bool = False
) -> ScanResult:
    """Return the patches in a folder, file, wheel, sdist, git directory, git URL or `NAME==VERSION`."""
    _prepare_database()
    with open_source(os.fspath(source), locations.wheel_cache(), commit=commit) as opened:
        found = scan_source(
            opened,
            current_index(),
            libraries=settings.PATCHED_LIBRARIES,
            cache=settings.HOME / "scans",
            include_tests=include_tests,
        ).to_json()
    return msgspec.convert(found | found["source"], ScanResult)


def audit(text: str, *, model: str = "") -> AuditResult:
    """Audit the stack in a listing, lock file, training config or traceback, from the catalog alone."""
    _prepare_catalog()
    store, index = current_scan_store(), current_index()
    paste = read_limited(text, store, index)
    question = narrowed(from_paste(paste, store, index), model, index)
    return msgspec.convert(to_json(answer(question, store, index), paste), AuditResult)


def look_up(name: str, release: str | None = None) -> SymbolResult:
    """Return what a dotted upstream name is in a release of its library, by default the newest indexed."""
    _prepare_database()
    index = current_index()
    if release is None:
        release = next(reversed(index.releases(library_of(name))), None)
    symbol = index.lookup(name, release)
    return SymbolResult(
        name=name,
        release=release,
        exists=symbol.exists,
        kind=str(symbol.kind) if symbol.kind else None,
        canonical=symbol.canonical,
        signature=None if symbol.signature is None else str(symbol.signature),
    )


def records(kind: str, /, **filters: str | bool | Sequence[str]) -> list[Json]:
    """Return all objects of one of the API's lists, such as `patches`, that pass these filters."""
    if kind not in _LISTS:
        raise InputError(f"There is no list {kind!r}. Choose from {', '.join(_LISTS)}.")
    _prepare_catalog()
    filter_class, as_objects = _LISTS[kind]
    with consistent_reads():
        chosen = filter_class(QueryDict(urlencode(filters, doseq=True)))
        if problems := chosen.unknown_parameters() | chosen.problems():
            raise InputError(" ".join(f"{name}: {' '.join(texts)}" for name, texts in problems.items()))
        return list(as_objects(chosen.rows))


@cache
def _prepare_database() -> None:
    migrate_if_needed()


def _prepare_catalog() -> None:
    """Fill an empty catalog, or merge newer shipped data, as every command does before it answers."""
    _prepare_database()
    CatalogCommand().bring_up_to_date()
