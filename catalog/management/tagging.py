"""Finds where a repository has the files of its releases, so that a wheel's lines can be linked to."""

import re
from collections.abc import Collection, Iterable, Mapping

from catalog import locations
from catalog.domain.links import NEWEST
from catalog.domain.scan import Json
from catalog.sources.git import tag_names
from catalog.sources.opening import open_source
from catalog.sources.source import File, Source


def source_lines(source: Source, paths: Iterable[str]) -> dict[str, list[bytes]]:
    """Return the lines of those of the files that the source has and can read."""
    found = source.tree.read(sorted(set(paths).intersection(source.tree.paths())))
    return {file.path: file.data.splitlines() for file in found if isinstance(file, File)}


def find_tags(
    place: str, commit: str | None, distribution: str, wanted: Mapping[str, Collection[str]]
) -> Json:
    """Return, for each version, its `tag` and under `files` where that has the wanted files of the wheel.

    A tag's name proves nothing, so a file counts only if every line is the same. The commit stands in for a
    missing tag. `NEWEST` says where it has the other files, whatever their lines are.
    """
    names = sorted(tag_names(place), key=lambda tag: (len(tag), tag))
    found, unplaced = {}, set()
    for version, paths in sorted(wanted.items()):
        with open_source(f"{distribution}=={version}", locations.wheel_cache()) as wheel:
            released = source_lines(wheel, paths)
        tags = [tag for tag in names if re.fullmatch(rf"(.*[^\d.])?{re.escape(version)}", tag)]
        revisions = {tag: f"refs/tags/{tag}" for tag in tags} | ({commit: commit} if commit else {})
        same = {tag: _same_files(place, revision, released) for tag, revision in revisions.items()}
        best = max(same, key=lambda tag: len(same[tag]), default="")
        if same.get(best):
            found[version] = {"tag": best, "files": same[best]}
        unplaced |= released.keys() - same.get(best, {}).keys()
    if commit and unplaced:
        with open_source(place, locations.wheel_cache(), commit=commit) as source:
            if files := _unambiguous(_namesakes(source, unplaced)):
                found[NEWEST] = {"tag": NEWEST, "files": files}
    return found


def _same_files(place: str, revision: str, released: dict[str, list[bytes]]) -> dict[str, str]:
    """Return, for each of a wheel's files, the path at which a revision has the very same lines."""
    with open_source(place, locations.wheel_cache(), commit=revision) as source:
        namesakes = _namesakes(source, released)
        lines = source_lines(source, (each for some in namesakes.values() for each in some))
    same = {
        path: [each for each in some if lines.get(each) == released[path]] for path, some in namesakes.items()
    }
    return {path: min(some, key=len) for path, some in same.items() if some}


def _namesakes(source: Source, paths: Iterable[str]) -> dict[str, list[str]]:
    """Return, for each path of a wheel, the source's paths that end with it."""
    everything = [f"/{path}" for path in source.tree.paths()]
    return {path: [each[1:] for each in everything if each.endswith(f"/{path}")] for path in sorted(paths)}


def _unambiguous(namesakes: dict[str, list[str]]) -> dict[str, str]:
    return {path: some[0] for path, some in namesakes.items() if len(some) == 1}
