"""Whether the catalog holds the data that this release ships."""

import hashlib
import zlib
from functools import lru_cache
from pathlib import Path

from catalog import locations
from catalog.queries.revisions import stamp

# In place of a fingerprint, for shipped data that came with a backup or from 1.0.0.
UNKNOWN_RELEASE = "unknown"
# In place of a fingerprint, between the two steps of a first `serve`.
WITHOUT_HISTORY = "without-history"


def shipped_fingerprint() -> str:
    """Return a digest of the shipped files, none of which is unpacked for it."""
    return _fingerprint(locations.FIXTURES)


def is_outdated() -> bool:
    """Whether other shipped data was merged last. A catalog of one's own lists alone never is."""
    merged = stamp().shipped
    return bool(merged) and merged != shipped_fingerprint()


def lacks_history() -> bool:
    """Whether only the newest shipped scans are loaded so far. Such a catalog is also outdated."""
    return stamp().shipped == WITHOUT_HISTORY


@lru_cache(maxsize=1)
def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.rglob("*.json"), *folder.rglob("*.xz")]):
        # The index is most of the bytes, and upstream.json lists its releases.
        if path.name != locations.SHIPPED_INDEX.name:
            digest.update(ascii((path.relative_to(folder).parts, zlib.crc32(path.read_bytes()))).encode())
    return digest.hexdigest()[:32]
