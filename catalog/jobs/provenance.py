"""Tells whose a wheel is. A project's name may belong to a stranger on the package index."""

import re
from email.parser import BytesHeaderParser

from catalog.domain.vocabulary import SnapshotKind
from catalog.models import Repository
from catalog.sources.source import File, Source

_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_GITHUB = re.compile(
    r"https?://(?:www\.)?github\.com/(?!(?:sponsors|orgs)/)(\w[\w-]{0,99}/\w[\w.-]{0,99})",
    re.ASCII | re.IGNORECASE,
)
_SOURCE_LABEL = re.compile(r"[^,]*(source|repo|code)[^,]*,", re.IGNORECASE)


def named_repositories(wheel: Source) -> list[str]:
    """Return the GitHub repositories that a wheel's metadata links to, the link to its source first."""
    links: list[str] = []
    for file in wheel.tree.read(list(filter(_METADATA.fullmatch, wheel.tree.paths()))):
        if isinstance(file, File):
            headers = BytesHeaderParser().parsebytes(file.data)
            links += [
                str(link) for name in ("Home-page", "Project-URL") for link in headers.get_all(name, [])
            ]
    links.sort(key=lambda link: not _SOURCE_LABEL.match(link))
    return [found[1].removesuffix(".git") for link in links if (found := _GITHUB.search(link))]


def belongs_to(wheel: Source, repository: Repository) -> bool:
    """Whether a wheel names the repository, or holds one of its import packages."""
    if repository.key in map(str.lower, named_repositories(wheel)):
        return True
    packages = set(repository.import_packages)
    if commit := repository.snapshots.filter(kind=SnapshotKind.COMMIT).only("summary").first():
        packages.update(commit.summary["source"].get("packages") or ())
    return not packages.isdisjoint(wheel.info.packages)
