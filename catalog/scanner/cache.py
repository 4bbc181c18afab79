"""Finished scans on disk, each under a hash of everything that could change it."""

import gzip
import hashlib
import json
import sys
import tempfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from catalog import locations
from catalog.domain.scan import Scan
from catalog.scanner import limits

_CODE = ("scanner", "sources", "resolve", "upstream", "domain")


@dataclass(frozen=True, slots=True)
class FinishedScan:
    """A scan as one line of JSON, which passes from a child process to the cache and the output as it is."""

    line: str

    def read(self) -> Scan:
        """Return the scan that the line holds."""
        return Scan.from_json(json.loads(self.line))


def entry_for(folder: Path, *facts: object) -> Path:
    """Return the file that holds a scan, named by a hash of these facts and of the scanner's own code."""
    digest = hashlib.sha256(repr((_code_version(), sys.version_info[:2], facts)).encode())
    return folder / f"{digest.hexdigest()}.json.gz"


def read(entry: Path) -> FinishedScan | None:
    """Return a cached scan, or None if it is missing or damaged: empty, or failing gzip's checksum."""
    try:
        line = gzip.decompress(entry.read_bytes()).decode()
    except (OSError, EOFError, zlib.error, ValueError):
        return None
    return FinishedScan(line) if line else None


def write(entry: Path, scan: FinishedScan) -> None:
    """Store a scan and drop the oldest ones. Errors are ignored, since a missing entry costs only time."""
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=entry.parent, suffix=".json.gz", delete=False) as draft:
            draft.write(gzip.compress(scan.line.encode(), compresslevel=3))
        Path(draft.name).replace(entry)
        by_age = sorted(entry.parent.glob("*.json.gz"), key=lambda path: path.stat().st_mtime)
        for old in by_age[: -limits.CACHED_SCANS]:
            old.unlink()


@cache
def _code_version() -> str:
    """Return a hash of the code and the shipped families on which a scan's result depends."""
    digest = hashlib.sha256(locations.SHIPPED_FAMILIES.read_bytes())
    for package in _CODE:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
