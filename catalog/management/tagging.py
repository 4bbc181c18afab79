"""Finds the tag of a release, and the files that the tag has just as the wheel does."""

import re
from collections.abc import Collection, Iterable

from catalog import locations
from catalog.domain.scan import Json
from catalog.sources.opening import open_source
from catalog.sources.source import File, Source


def source_lines(source: Source, paths: Iterable[str]) -> dict[str, list[bytes]]:
    """Return the lines of those of the files that the source has and can read."""
    found = source.tree.read(sorted(set(paths).intersection(source.tree.paths())))
    return {file.path: file.data.splitlines() for file in found if isinstance(file, File)}


def find_tag(place: str, tags: Iterable[str], pin: str, paths: Collection[str]) -> Json | None:
    """Return a release's `tag`, and under `files` where that has these files of its wheel.

    A tag's name proves nothing, so a file counts only if every line is the same.
    """
    version = re.compile(rf"(?:.*[^\d.])?{re.escape(pin.partition('==')[2])}")
    if not (named := sorted(filter(version.fullmatch, tags), key=lambda tag: (len(tag), tag))):
        return None
    with open_source(pin, locations.wheel_cache()) as wheel:
        released = source_lines(wheel, paths)
    found = {tag: _same_files(place, tag, released) for tag in named}
    best = max(found, key=lambda tag: len(found[tag]))
    return {"tag": best, "files": found[best]} if found[best] else None


def _same_files(place: str, tag: str, released: dict[str, list[bytes]]) -> dict[str, str]:
    endings = tuple(f"/{path}" for path in released)
    with open_source(place, locations.wheel_cache(), commit=f"refs/tags/{tag}") as source:
        tagged = source_lines(source, (path for path in source.tree.paths() if f"/{path}".endswith(endings)))
    found = {}
    for path, lines in sorted(released.items()):
        same = [each for each in tagged if f"/{each}".endswith(f"/{path}") and tagged[each] == lines]
        if same:
            found[path] = min(same, key=len)
    return found
