"""The folders in which another Python interpreter finds its packages. No code of theirs is run."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.sources.decoding import decode_source

PYTHON_SECONDS = 30
# Python's other variables could make it import a module, as PYTHONPATH and PYTHONWARNINGS can.
_PASSED_ON = ("PYTHONHOME", "PYTHONPLATLIBDIR", "PYTHONUSERBASE", "PYTHONNOUSERSITE")
# It runs with -S, in any Python 3, and calls only those functions of `site` that compute a folder's name.
# The others run code from `.pth` and `.start` files, in ways that differ from one version to the next.
_PRINT_FOLDERS = """
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import json, os, site
programs = os.path.dirname(os.path.abspath(sys.executable))
prefix, own, shared = os.path.dirname(programs), [], True
for name in (os.path.join(programs, "pyvenv.cfg"), os.path.join(prefix, "pyvenv.cfg")):
    if os.path.isfile(name):
        with open(name, encoding="utf-8-sig", errors="replace") as lines:
            for key, _, value in (line.lower().partition("=") for line in lines):
                if key.strip() == "include-system-site-packages":
                    shared = value.strip() == "true"
        sys.prefix = sys.exec_prefix = prefix
        own = site.getsitepackages([prefix])
        break
user = [site.getusersitepackages()] if shared and site.check_enableusersite() else []
system = site.getsitepackages([sys.base_prefix, sys.base_exec_prefix]) if shared else []
print(json.dumps([sys.path, own + user + system]))
"""


def search_path(python: str) -> list[str]:
    """Return what `sys.path` would be. `python` is an interpreter, or the folder of an environment."""
    standard, sites = _ask(python)
    folders = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), *standard]
    for site in sites:
        folders += [site, *_named_in_pth_files(Path(site))]
    return list(dict.fromkeys(map(os.path.abspath, folders)))


def _ask(python: str) -> tuple[list[str], list[str]]:
    """Return the folders of the standard library, and those for packages."""
    program = shutil.which(python) or shutil.which(str(Path(python, "bin", "python")))
    if not program:
        raise InputError(f"{python} is neither a Python interpreter nor the folder of an environment.")
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in _PASSED_ON or not name.startswith("PYTHON")
    }
    try:
        done = subprocess.run(
            [program, "-S", "-c", _PRINT_FOLDERS],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            env=environment,
            timeout=PYTHON_SECONDS,
        )
        standard, sites = json.loads(done.stdout)
        return list(map(str, standard)), [str(site) for site in sites if site]
    except (OSError, ValueError, TypeError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{python} did not answer as a Python 3 interpreter does.") from error


def _named_in_pth_files(site: Path) -> Iterator[str]:
    """Yield the folders that the `.pth` files name. Python would run the lines that begin with `import`."""
    for file in sorted(site.glob("[!.]*.pth")):
        with suppress(OSError):
            text = decode_source(file.read_bytes()) if file.is_file() else ""
            for line in filter(None, map(str.strip, text.splitlines())):
                is_path = not line.startswith(("#", "import ", "import\t"))
                if is_path and os.path.isdir(site / line):  # noqa: PTH112 (never raises)
                    yield str(site / line)
