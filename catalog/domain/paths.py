"""The one spelling of a source file's path that commits and wheels share."""

from collections.abc import Collection

# Folders that projects put their import packages in.
SOURCE_FOLDERS = ("src", "python", "lib")


def package_path(path: str, packages: Collection[str] = ()) -> str:
    """Return a file's path as a wheel would have it, so that a commit and a wheel name it alike."""
    parts = path.split("/")
    if len(parts) > 2 and parts[0] in SOURCE_FOLDERS:
        return "/".join(parts[1:])
    for at in range(1, len(parts) - 2):
        below = parts[at + 1]
        if parts[at] in SOURCE_FOLDERS and (below in packages or below == parts[at - 1].replace("-", "_")):
            return "/".join(parts[at + 1 :])
    return path
