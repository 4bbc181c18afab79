"""Leave out the versions that a text names but that are not installed: replaced ones, and unmet ones."""

import re

_NUMBER = r"v?\d{1,9}\.[\w.!+]{1,60}"
# `4.51.3 -> 4.52.1` as uv and poetry report an update, and `from 4.51.3 to 4.52.1` as people do.
_REPLACED = re.compile(rf"(?:from {_NUMBER} to|(?<![\w.]){_NUMBER} ?(?:-{{1,2}}>|=>|→)) ?(?={_NUMBER})")
# From pip's resolver and `pip check`.
_UNMET = re.compile(r" (?:requires|has requirement) \S{1,300}, but you have ")
_REMOVAL = ("Found existing installation", "Uninstalling ", "Successfully uninstalled")


def without_outdated(lines: list[str]) -> list[str]:
    """Return the lines without the versions that were replaced, removed or only asked for."""
    # uv lists `- old` beside `+ new`.
    added = {line[1:].partition("==")[0] for line in lines if line.startswith("+") and "==" in line}
    return [
        _UNMET.sub(" with ", _REPLACED.sub("", line))
        for line in lines
        if not (line.startswith("-") and line[1:].partition("==")[0] in added)
        and not line.startswith(_REMOVAL)
    ]
