"""How long `load` takes for each kind of file that a user could hold, at 10,000 and at 100,000 patches."""

import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from tests.benchmarks.site_catalogs import LARGE, SMALL, write_grown, write_statements
from tests.benchmarks.site_running import Installation, fetch

_ALLOWED_SECONDS = 30


def measure_loads(new: Callable[[str], Installation], export: Path) -> Installation:
    """Prints a line for each kind of file. Gives the installation that holds the large list."""
    seconds: dict[str, list[float]] = {}
    for size in (SMALL, LARGE):
        listed, grown = new(f"listed{size}"), write_grown(export, size, export.with_name("grown.json"))
        for kind in ("a list with every field", "the same list again"):
            seconds.setdefault(kind, []).append(_timed_load(listed, grown, size))
        for number, (kind, path) in enumerate(_other_files(listed, size, export.parent).items()):
            installation = new(f"other{size}_{number}")
            seconds.setdefault(kind, []).append(_timed_load(installation, path, size))
            shutil.rmtree(installation.home)
        in_use = new(f"in_use{size}")
        in_use.run("load")
        seconds.setdefault("the list on top of the shipped catalog", []).append(
            _timed_load(in_use, grown, size)
        )
        shutil.rmtree(in_use.home)
    for kind, (small, large) in seconds.items():
        print(
            f"load, {kind}: {SMALL:,} in {small:.1f} s, {LARGE:,} in {large:.1f} s ({large / small:.1f}x)"
            + " TOO SLOW" * (large > _ALLOWED_SECONDS)
        )
    return listed


def _other_files(source: Installation, size: int, folder: Path) -> dict[str, Path]:
    files = {"bare statements": write_statements(size, folder / "statements.json")}
    with source.serving() as site:
        for name in ("export.json", "export.csv"):
            files[f"/{name}"] = folder / name
            (folder / name).write_bytes(fetch(site.port, f"/{name}")[1])
    source.run("export", "-o", folder / "backup.json")
    return files | {"a backup": folder / "backup.json"}


def _timed_load(installation: Installation, path: Path, size: int) -> float:
    """From the command's start to its end, in a home that has its tables and its symbol index."""
    installation.run("load", "--dry-run", write_statements(1, path.with_name("one.json")))
    started = time.perf_counter()
    report = installation.run("load", path)
    seconds = time.perf_counter() - started
    counts = re.findall(r"\d+", report.splitlines()[0].replace(",", ""))
    assert sum(map(int, counts)) >= size, report
    return seconds
