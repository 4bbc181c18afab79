"""Build the index that ships with the project."""

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.version import Version

from catalog.domain.errors import InputError
from catalog.sources.wheels import parse_pin
from catalog.upstream.database import Database
from catalog.upstream.files import CHECKSUM_BYTES


def listed_pins(listing: Path) -> list[tuple[str, str | None]]:
    """Return the releases in a file of `{"library": ["version", ...]}`, in the order that fixes the bytes."""
    try:
        releases = json.loads(listing.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{listing} is not a readable list of releases: {error}.") from error
    lists = releases.values() if isinstance(releases, dict) else ()
    if not (lists and all(versions and isinstance(versions, list) for versions in lists)):
        raise InputError(f"{listing} must give a list of versions for each library.")
    pins = {parse_pin(f"{name}=={version}") for name in releases for version in releases[name]}
    return sorted(pins, key=lambda pin: (pin[0], Version(pin[1] or "")))


def write_shipped(index: Path, shipped: Path) -> None:
    """Compress an index as tightly as possible, and swap it in whole."""
    Database(index)  # refuses a file that is no index
    with TemporaryDirectory(prefix="patchatlas-") as folder:
        copy = Path(shutil.copy(index, folder))
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("VACUUM")
        content = bytearray(copy.read_bytes())
    content[CHECKSUM_BYTES] = bytes(4)  # xz has a checksum of its own, and unpacking writes a new one
    # The header counts past writes and names the SQLite version. Neither says anything about the content.
    content[24:28] = content[92:96] = content[96:100] = (1).to_bytes(4)
    draft = shipped.with_suffix(".draft")
    try:
        draft.write_bytes(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))
        draft.replace(shipped)
    except OSError as error:
        raise InputError(f"Could not write {shipped}: {error.strerror}.") from error
