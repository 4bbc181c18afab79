import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from catalog.old_names import MOVED, RENAMED

ROOT = Path(__file__).parents[2]


def test_a_moved_module_is_the_same_module_under_both_names():
    assert import_module("catalog.queries.bits") is import_module("catalog.queries.search.bits")


def test_a_module_that_became_a_folder_still_has_its_functions_and_renamed_classes():
    from catalog.audit.advice import Best, best_release, other_releases

    assert (Best, best_release) == (other_releases.BestRelease, other_releases.best_release)


def test_a_name_that_went_to_another_module_is_still_in_its_old_one():
    from catalog.domain import scan
    from catalog.sources import search_path
    from catalog.sources.environments import PYTHON_SECONDS
    from catalog.sources.source import LINK

    assert (LINK, PYTHON_SECONDS) == (scan.LINK, search_path.PYTHON_SECONDS)


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError, match="Clues"):
        from catalog.formats.pastes.facts import Clues  # noqa: F401
    with pytest.raises(ImportError, match="worst_release"):
        from catalog.audit.advice import worst_release  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("catalog.queries.offer")


def test_old_keywords_attributes_and_methods_reach_the_new_ones():
    from catalog.ingest.ledger.book import Arrival, Ledger
    from catalog.ingest.ledger.records import Reading, Seen

    ledger = Ledger("acme/kernels")
    snapshot = ledger.add_reading(reading=Reading("wheel", "1.0"))
    assert ledger.readings == ledger.snapshots == {("wheel", "1.0"): snapshot}

    arrival = Arrival(seen=Seen("a.py", 1, {}))
    assert arrival.seen is arrival.sighting
    arrival.seen = Seen("b.py", 2, {})
    assert arrival.sighting.path == "b.py"


def test_an_old_name_works_as_a_programs_first_import_and_without_django():
    program = (
        "from catalog.audit.stack import Entry; import sys; print(Entry.__name__, 'django' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "StackEntry False\n", done.stderr


def test_the_project_imports_no_old_name():
    gone = {f"catalog.{old}" for old, new in MOVED.items() if not new.startswith(f"{old}.")}
    gone |= {f"catalog.{module}.{old}" for module, names in RENAMED.items() for old in names}
    files = [*(ROOT / "catalog").rglob("*.py"), *(ROOT / "tests").rglob("*.py")]
    used = [
        (path.name, name)
        for path in files
        if path != Path(__file__)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom)
        for name in (node.module, *(f"{node.module}.{each.name}" for each in node.names))
        if name in gone
    ]
    assert used == []
