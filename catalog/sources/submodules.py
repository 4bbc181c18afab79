"""The git submodules whose files a source does not hold."""

import re

from catalog.domain.scan import SUBMODULE, Skipped
from catalog.sources.decoding import decode_source
from catalog.sources.git import GitTree
from catalog.sources.source import File, Tree, printable

DECLARATIONS = ".gitmodules"
_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\n#;]*[^"\s#;/])', re.MULTILINE | re.IGNORECASE)


def absent_submodules(tree: Tree) -> list[Skipped]:
    """Return all of a commit's submodules. In a folder or an archive, those that were not checked out."""
    if isinstance(tree, GitTree):
        return [Skipped(path, SUBMODULE) for path in tree.submodules()]
    paths = tree.paths()
    files = tree.read([DECLARATIONS]) if DECLARATIONS in paths else ()
    declared = {
        printable(path)
        for file in files
        if isinstance(file, File)
        for path in _PATH.findall(decode_source(file.data))
    }
    for path in paths if declared else ():
        while path := path.rpartition("/")[0]:
            declared.discard(path)
    return [Skipped(path, SUBMODULE) for path in sorted(declared)]
