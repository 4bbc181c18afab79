"""Finished scans on disk, by everything that could change them."""

import gzip
import hashlib
import json
import sys
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

from catalog.domain.scan import Scan
from catalog.scanner import limits

_CODE = ("scanner", "sources", "resolve", "upstream", "domain")


def entry_for(folder: Path, *facts: object) -> Path:
    digest = hashlib.sha256(repr((_code_version(), sys.version_info[:2], facts)).encode())
    return folder / f"{digest.hexdigest()}.json.gz"


def read(entry: Path) -> Scan | None:
    """A damaged entry counts as none."""
    try:
        return Scan.from_json(json.loads(gzip.decompress(entry.read_bytes())))
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError):
        return None


def write(entry: Path, scan: Scan) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=entry.parent, suffix=".json.gz", delete=False) as draft:
            draft.write(gzip.compress(json.dumps(scan.to_json()).encode(), compresslevel=3))
        Path(draft.name).replace(entry)
        by_age = sorted(entry.parent.glob("*.json.gz"), key=lambda path: path.stat().st_mtime)
        for old in by_age[: -limits.CACHED_SCANS]:
            old.unlink()


@cache
def _code_version() -> str:
    digest = hashlib.sha256()
    for package in _CODE:
        for path in sorted((Path(__file__).parents[1] / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
