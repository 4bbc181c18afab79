"""Every check has its tests."""

import pkgutil
from pathlib import Path

from catalog.audit import checks

HERE = Path(__file__).parent


def test_each_check_has_a_test_file_of_its_name():
    files = [path for path in (HERE / "checks").glob("test_*.py") if b"\ndef test_" in path.read_bytes()]
    tested = {path.stem.removeprefix("test_") for path in files}
    assert tested == {module.name for module in pkgutil.iter_modules(checks.__path__)}
