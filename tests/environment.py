"""A pytest plugin that runs before Django reads its settings: tests never touch the user's home."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="patchatlas-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("PATCHATLAS_")]:
    del os.environ[_name]
os.environ["PATCHATLAS_HOME"] = _home
os.environ["PIP_NO_INDEX"] = "1"


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=1, help="Multiplies the inputs that tests/faults tries.")
