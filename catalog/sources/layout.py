"""What a path says about a file."""

import re
from collections.abc import Iterable

from catalog.domain.paths import SOURCE_FOLDERS

PACKAGE_ROOTS = ("", *(f"{folder}/" for folder in SOURCE_FOLDERS))

_TEST = re.compile(
    r"(^|/)(tests?|\w+_tests|tests_\w+|unittests?)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$"
)
_NOT_SHIPPED = re.compile(r"tests?|testing|docs?|examples?|scripts?|benchmarks?|tools")


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def import_packages(paths: Iterable[str], *, installed: bool) -> tuple[str, ...]:
    """Return the top-level import packages. In a wheel every folder of Python is one, even a namespace."""
    found = set()
    for path in paths:
        for root in ("",) if installed else PACKAGE_ROOTS:
            if path.startswith(root) and path.endswith(".py"):
                name, _, rest = path.removeprefix(root).removesuffix(".py").partition("/")
                if installed or rest == "__init__" or (root == "src/" and rest):
                    found.add(name)
    names = found.difference(SOURCE_FOLDERS)
    return tuple(sorted(name for name in names if name.isidentifier() and not _NOT_SHIPPED.fullmatch(name)))
