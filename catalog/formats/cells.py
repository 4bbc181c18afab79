"""CSV cells that no spreadsheet runs as a formula, and that still read back unchanged."""

import csv
import io
import json
import re
from collections.abc import Iterable

# Leading quotes are matched too, so that the guard can be told from a quote that was there before.
_NEEDS_GUARD = re.compile(r"'*[\s=+\-@＝＋－＠]")


def guard(text: str) -> str:
    """Return the text with a leading quote if a spreadsheet would take it for a formula."""
    return "'" + text if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    """Return the text that `guard` was given."""
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell


def csv_line(values: Iterable[object]) -> str:
    """Return one line of CSV. Values other than text are written as JSON."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str):
        return guard(value)
    return (
        "" if value is None or value == [] else guard(json.dumps(value, ensure_ascii=False, sort_keys=True))
    )
