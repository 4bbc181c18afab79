"""The templates are code, and are kept as readable."""

from catalog import locations

LONGEST_LINE = 140


def test_no_line_of_a_template_is_too_long():
    folder = locations.SHIPPED / "templates"
    lengths = {
        f"{path.relative_to(folder)}:{number}": len(line)
        for path in folder.rglob("*.*")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
    }
    assert "base.html:1" in lengths
    assert [place for place, length in lengths.items() if length > LONGEST_LINE] == []
