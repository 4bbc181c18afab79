"""Every check has its tests, and the manual explains every kind of finding."""

import pkgutil
import re
from pathlib import Path

from catalog.audit import checks
from catalog.audit.findings import FindingKind

HERE = Path(__file__).parent
MANUAL = HERE.parents[1] / "docs" / "audit.md"


def test_each_check_has_a_test_file_of_its_name():
    files = [path for path in (HERE / "checks").glob("test_*.py") if b"\ndef test_" in path.read_bytes()]
    tested = {path.stem.removeprefix("test_") for path in files}
    assert tested == {module.name for module in pkgutil.iter_modules(checks.__path__)}


def test_each_kind_of_finding_has_a_row_in_the_manual():
    documented = re.findall(r"^\| *`([a-z-]+)` *\| *\w", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)
    assert [kind.value for kind in FindingKind if kind not in documented] == []
