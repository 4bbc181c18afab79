"""Tells this installation's code from any other's, so that nothing cached outlives an upgrade."""

import hashlib
from functools import cache, lru_cache
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.storage import StaticFilesStorage

from catalog import locations
from catalog.upstream import foreign


@cache
def code_stamp() -> str:
    """Return a digest of the code, templates, static files and shipped symbol index."""
    files = [
        *Path(__file__).parent.rglob("*.py"),
        foreign.DESCRIPTION_FILE,
        *(locations.SHIPPED / "templates").rglob("*.*"),
        *(locations.SHIPPED / "static").rglob("*.*"),
        locations.SHIPPED_INDEX,
    ]
    digest = hashlib.sha256(" ".join(settings.PATCHED_LIBRARIES).encode())
    for path in sorted(filter(Path.is_file, files)):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


class StampedStaticFiles(StaticFilesStorage):
    """Adds the code's stamp to static URLs. Django's hashed file names would need `collectstatic`."""

    @lru_cache(maxsize=256)  # noqa: B019 - there is one instance
    def url(self, name: str | None) -> str:
        return f"{super().url(name)}?v={code_stamp()}"
