from collections.abc import Collection

# Folders that projects put their import packages in.
SOURCE_FOLDERS = ("src", "python", "lib")


def package_path(path: str, packages: Collection[str] = ()) -> str:
    """A file's path as a wheel would have it, so that a commit and a wheel name the same file alike."""
    parts = path.split("/")
    if len(parts) > 2 and parts[0] in SOURCE_FOLDERS:
        return "/".join(parts[1:])
    for at in range(1, len(parts) - 2):
        below = parts[at + 1]
        if parts[at] in SOURCE_FOLDERS and (below in packages or below == parts[at - 1].replace("-", "_")):
            return "/".join(parts[at + 1 :])
    return path
