"""Links to a project's source, and what each one reaches."""

import re
from enum import StrEnum
from functools import lru_cache
from urllib.parse import quote

from catalog.domain.scan import Json

NEWEST = "HEAD"  # among tags, it says where the newest commit has a release's file, though not its lines
_COMMIT = re.compile(r"[0-9a-f]{40}")
_LINE = re.compile(r"#L\d+$")
_quote = lru_cache(maxsize=64)(quote)  # a file's patches come one after another


class LinkKind(StrEnum):
    """What a link to the source opens."""

    LINE = "line"
    FILE = "file"  # as the repository has it, which may differ from the release that was read
    REPOSITORY = "repository"


def link_kind(url: str) -> LinkKind:
    """Return what a link to the source opens."""
    if _LINE.search(url):
        return LinkKind.LINE
    return LinkKind.FILE if "/blob/" in url else LinkKind.REPOSITORY


def is_commit(ref: str) -> bool:
    """Whether this is a commit's full hash, and so no release's version."""
    return bool(_COMMIT.fullmatch(ref))


def blob_url(repository_url: str, ref: str, path: str, line: int | None = None) -> str:
    """Return the link to a file, or to a line of it, at a commit or a tag."""
    return f"{repository_url.rstrip('/')}/blob/{_quote(ref)}/{_quote(path)}" + (f"#L{line}" if line else "")


def tagged_url(repository_url: str, tags: Json, version: str, path: str, line: int | None) -> str | None:
    """Return the link to a release's line at its tag, if the tag is known to hold that file's lines."""
    release = tags.get(version)
    if not release or path not in release["files"]:
        return None
    return blob_url(repository_url, release["tag"], release["files"][path], line)


def released_file_url(repository_url: str, tags: Json, version: str, path: str) -> str:
    """Return the link to a release's file: at its tag, or at the newest commit, or else to the repository."""
    urls = (tagged_url(repository_url, tags, ref, path, None) for ref in (version, NEWEST))
    return next(filter(None, urls), repository_url)


def place_url(repository_url: str, tags: Json, ref: str, path: str, line: int | None) -> str:
    """Return the nearest link that is known to a line of a commit or a release."""
    if is_commit(ref):
        return blob_url(repository_url, ref, path, line)
    released = repository_url, tags, ref, path
    return tagged_url(*released, line) or released_file_url(*released)
