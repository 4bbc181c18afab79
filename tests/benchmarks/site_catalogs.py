"""The catalogs that the site's benchmarks run on: the shipped one, and larger ones grown from it."""

import json
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from catalog import locations

SMALL, LARGE = 10_000, 100_000
_LEFT_TO_THE_LOAD = ("id", "source_url", "upstream", "upstream_since", "architectures")


def write_grown(export: Path, size: int, path: Path) -> Path:
    """A list of `size` patches: copies of an export's, each copy in repositories of its own."""
    patches = json.loads(export.read_text())["patches"]
    rows = ",\n".join(map(json.dumps, islice(_copies(patches), size)))
    path.write_text(f'{{"format": 1, "patches": [\n{rows}\n]}}\n')
    return path


def write_statements(size: int, path: Path) -> Path:
    """`size` bare rows: copies of the starting list, each copy in repositories of its own."""
    listed = json.loads((locations.FIXTURES / "patches.json").read_text())["patches"]
    rows = (
        f"{row['repository']}-{copy}:{row['path']}: {row['statement']}" for copy in count() for row in listed
    )
    path.write_text(json.dumps(list(islice(rows, size)), indent=1))
    return path


def _copies(patches: list[dict]) -> Iterator[dict]:
    for copy in count():
        for position, patch in enumerate(patches):
            row = {name: value for name, value in patch.items() if name not in _LEFT_TO_THE_LOAD}
            row["repository"] += f"-{copy}" if copy else ""
            row["id"] = f"copy{copy}-{position}"
            # New projects also bring new targets.
            if copy and position % 10 == 0 and (row["target"] or "]")[-1] != "]":
                row["target"] += f"_{copy}"
            yield row
