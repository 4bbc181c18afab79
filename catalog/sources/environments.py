"""The distributions that are installed for a Python interpreter. None of them is imported."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from catalog.domain.errors import InputError

PYTHON_SECONDS = 30
# Run with -S, and without `site.main`: a `.pth` file or `sitecustomize` would run a package's code.
_PRINT_PATH = """
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import json, os, site
def add_folders(folder, name, known):
    with open(os.path.join(folder, name), errors="replace") as lines:
        named = (os.path.join(folder, line.strip()) for line in lines)
        sys.path.extend(filter(os.path.isdir, named))
site.addpackage = add_folders
known = site.venv(set())
if site.ENABLE_USER_SITE is None:
    site.ENABLE_USER_SITE = site.check_enableusersite()
site.addsitepackages(site.addusersitepackages(known))
print(json.dumps(sys.path))
"""


@dataclass(frozen=True, slots=True)
class Installed:
    name: str
    version: str
    needs: frozenset[str]
    """What it depends on, with any extra."""
    direct: bool
    """It was installed from a repository or a folder, so it may differ from the release."""
    editable: Path | None
    distribution: metadata.Distribution

    @property
    def root(self) -> Path:
        return Path(str(self.distribution.locate_file("")))

    @property
    def files(self) -> list[str]:
        return [path.as_posix() for path in self.distribution.files or ()]


def installed_for(python: str) -> list[Installed]:
    """`python` is an interpreter, or the folder of an environment. An earlier folder hides a later one."""
    found: dict[str, Installed] = {}
    for distribution in metadata.distributions(path=_search_path(python)):
        with suppress(OSError, ValueError):
            fields = distribution.metadata
            if fields["Name"] and fields["Version"]:
                name = canonicalize_name(fields["Name"])
                needs = frozenset(_names(distribution.requires or []))
                found.setdefault(
                    name, Installed(name, fields["Version"], needs, *_origin(distribution), distribution)
                )
    return sorted(found.values(), key=lambda each: each.name)


def _search_path(python: str) -> list[str]:
    program = shutil.which(python) or shutil.which(str(Path(python, "bin", "python")))
    if not program:
        raise InputError(f"{python} is neither a Python interpreter nor the folder of an environment.")
    try:
        command = [program, "-S", "-c", _PRINT_PATH]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=PYTHON_SECONDS)
        return [str(folder) for folder in json.loads(done.stdout)]
    except (OSError, ValueError, TypeError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{python} did not answer as a Python 3 interpreter does.") from error


def _names(requirements: list[str]) -> Iterator[str]:
    for line in requirements:
        with suppress(InvalidRequirement):
            yield canonicalize_name(Requirement(line.partition(";")[0]).name)


def _origin(distribution: metadata.Distribution) -> tuple[bool, Path | None]:
    with suppress(ValueError, AttributeError, KeyError):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            return True, Path(url2pathname(urlsplit(origin["url"]).path))
        return "dir_info" in origin or "vcs_info" in origin, None
    return False, None
