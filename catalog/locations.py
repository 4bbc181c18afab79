"""Where the shipped files and the user's own files are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the checkout's top-level folders inside the package.
SHIPPED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
FIXTURES = SHIPPED / "fixtures"
SHIPPED_INDEX = FIXTURES / "symbols.sqlite.xz"
SHIPPED_FAMILIES = FIXTURES / "families.json"
SHIPPED_HINTS = FIXTURES / "project-hints.json"
SHIPPED_MODEL_NAMES = FIXTURES / "model-names.json"


def home() -> Path:
    """Return the folder for the SQLite file, the secret key and caches."""
    return _from_environment("PATCHATLAS_HOME") or platformdirs.user_data_path("patchatlas")


def wheel_cache() -> Path:
    """Return the folder of downloaded wheels, which several homes may share."""
    return _from_environment("PATCHATLAS_WHEEL_CACHE") or home() / "wheels"


def _from_environment(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None
