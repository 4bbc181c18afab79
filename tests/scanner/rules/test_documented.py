import pkgutil
from pathlib import Path

from catalog.scanner import rules

MANUAL = Path(__file__).parents[3] / "docs" / "scanner.md"


def test_the_manual_names_the_file_of_every_rule():
    manual = MANUAL.read_text()
    names = [module.name for module in pkgutil.iter_modules(rules.__path__)]
    assert "assignment" in names
    assert [name for name in names if f"`{name}.py`" not in manual and f"`{name}`" not in manual] == []
