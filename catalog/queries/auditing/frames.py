"""Whose code the frames of a traceback are in."""

import re
from collections.abc import Collection, Iterable, Iterator

from packaging.utils import canonicalize_name

from catalog.formats.pastes.facts import TracebackFrame
from catalog.formats.pastes.hints import hints
from catalog.queries.auditing.scan_store import CatalogScanStore

_INSTALLED = re.compile(r".*(?:site|dist)-packages/")
_OF_A_MODEL = re.compile(r"(?:^|/)transformers/models/(?:deprecated/)?(\w+)/modeling_")
_SHORTEST_PART = 3


def package_of(frame: TracebackFrame, store: CatalogScanStore, named: Collection[str]) -> str | None:
    """Return the package that a frame is in. `named` are those of the stack, in the catalog or not.

    Only what follows site-packages names a package: a user's own folder may be called anything.
    """
    folders = _INSTALLED.sub("", frame.path).split("/")[:-1]
    for each in hints().repositories:
        if not set(each.generated_folders).isdisjoint(folders):
            return store.distribution_of(each.name)
    places = range(len(folders[:1] if _INSTALLED.match(frame.path) else folders))
    known = next(filter(None, (store.importer(folders, at, named) for at in places)), None)
    return known or installed_as(frame, [name for name in named if name not in store.repositories])


def installed_as(frame: TracebackFrame, names: Collection[str]) -> str | None:
    """Return which of these distributions a frame's installed package is, as far as their names tell."""
    top = top_package(frame)
    alike = [name for name in names if len(top) >= _SHORTEST_PART and f"-{top}-" in f"-{name}-"]
    return top if top in names else alike[0] if len(alike) == 1 else None


def top_package(frame: TracebackFrame) -> str:
    """Return the installed package that a frame is in, spelt as a distribution, or else empty text."""
    top = _INSTALLED.sub("", frame.path).partition("/")[0].removesuffix(".py")
    return canonicalize_name(top) if _INSTALLED.match(frame.path) else ""


def families_in(frames: Iterable[TracebackFrame]) -> Iterator[str]:
    """Yield the folders of transformers' models that the frames pass through."""
    return (found[1] for frame in frames if (found := _OF_A_MODEL.search(frame.path)))
