"""CSV as spreadsheets write it: commas, semicolons or tabs, under headers in any letter case."""

import csv
import re
from collections.abc import Iterator

from catalog.domain import limits
from catalog.formats import fields
from catalog.formats.cells import unguard
from catalog.formats.document import Document
from catalog.formats.entries import Entry, field_name
from catalog.formats.patch_fields import FIELDS

_ESSENTIAL = {"repository", "path", "statement", "name", "row"}
_KNOWN = {*_ESSENTIAL, *(field.name for field in FIELDS), *fields.REPOSITORY, *fields.LISTED_ARCHITECTURE}

_NO_HEADER = re.compile(r"[\[{]|[^\s:/]+/[^\s:]+\s*:")  # JSON or a row, which may well hold ", name, "

csv.field_size_limit(100 * limits.TEXT_LENGTH)


def header_delimiter(line: str) -> str | None:
    """Return the delimiter, if this line is a table's header."""
    if len(line) > limits.TEXT_LENGTH or _NO_HEADER.match(line):
        return None
    named = {
        delimiter: _KNOWN.intersection(map(field_name, next(csv.reader([line], delimiter=delimiter))))
        for delimiter in ",;\t|"
    }
    best = max(named, key=lambda delimiter: len(named[delimiter]))
    # A title may mention a column or two in passing.
    mostly_known = 2 * len(named[best]) > line.rstrip(best).count(best)
    return best if len(named[best] & _ESSENTIAL) > (0 if mostly_known else 1) else None


def table_entries(document: Document, text: str, first_line: int, delimiter: str) -> Iterator[Entry]:
    """Yield each row of a table as an object, with its line. `text` begins with the header."""
    records = _records(document, text, first_line, delimiter)
    place, header = next(records)
    names = [field_name(cell) for cell in header]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise document.error(place, f'two columns are named "{repeated}"')
    if unknown := [cell for cell, name in zip(header, names, strict=True) if name and name not in _KNOWN]:
        document.remarks.append(f"{document.name}: passed over the columns {', '.join(unknown)}.")
    for place, cells in records:
        if cells == header:
            continue
        if "".join(cells[len(names) :]).strip():
            raise document.error(place, f"{len(cells)} cells under {len(names)} headers; is a quote missing?")
        if not "".join(cells).strip():
            continue
        # An empty cell is None.
        record = {
            name: None if not cell or cell.isspace() else unguard(cell) if cell[0] == "'" else cell
            for name, cell in zip(names, cells, strict=False)
        }
        if record.get("id"):  # an exported row: every cell is meant as it stands
            yield place, record
        else:
            yield (
                place,
                {name: cell and cell.strip() for name, cell in record.items() if cell or name in _ESSENTIAL},
            )


def _records(
    document: Document, text: str, first_line: int, delimiter: str
) -> Iterator[tuple[str, list[str]]]:
    """Yield the cells of each row, with the line on which it begins."""
    lines = (line + "\n" for line in text.split("\n"))
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    place = f"line {first_line}"
    try:
        for cells in reader:
            yield place, cells
            place = f"line {first_line + reader.line_num}"
    except csv.Error as error:
        raise document.error(place, f"not valid CSV ({error})") from None
