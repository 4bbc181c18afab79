"""Where a home keeps its index, and how shipped and shared copies get there."""

import hashlib
import lzma
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from catalog.domain.errors import InputError
from catalog.upstream.database import Database
from catalog.upstream.files import connect_read_only, locked, replacing
from catalog.upstream.index import SymbolIndex
from catalog.upstream.tables import Tables, date_key

# The key in `meta` for the digest of the shipped file that an index grew from.
_SHIPPED = "shipped"


def index_path(home: Path) -> Path:
    return home / "symbols.sqlite"


def open_index(home: Path, shipped: Path) -> SymbolIndex:
    """The home's index. A new shipped file is unpacked first, and the releases added here stay."""
    try:
        packed = shipped.read_bytes()
    except OSError as error:
        raise InputError(f"Could not read the shipped symbol index {shipped}: {error.strerror}.") from error
    path, digest = index_path(home), hashlib.sha256(packed).hexdigest()
    if index := _grown_from(path, digest):
        return index
    with locked(path):
        # Another process may have unpacked it while this one waited.
        if index := _grown_from(path, digest):
            return index
        _merge_in(path, _unpack(packed, str(shipped)), {_SHIPPED: digest})
        return SymbolIndex(path)


def pack(index: SymbolIndex) -> bytes:
    """An index as bytes for `install`, compressed quickly rather than tightly."""
    return lzma.compress(index.database.serialize(), preset=0)


def install(home: Path, packed: bytes) -> None:
    """Take over another machine's index. The releases that only this home has stay."""
    content = _unpack(packed, "The shared copy")
    with locked(index_path(home)):
        _merge_in(index_path(home), content, {})


def _grown_from(path: Path, digest: str) -> SymbolIndex | None:
    with suppress(InputError):
        index = SymbolIndex(path)
        if index.database.meta.get(_SHIPPED) == digest:
            return index
    return None


def _unpack(packed: bytes, name: str) -> bytes:
    try:
        return lzma.decompress(packed)
    except lzma.LZMAError as error:
        raise InputError(f"{name} is not a packed symbol index: {error}.") from error


def _merge_in(path: Path, content: bytes, notes: dict[str, str]) -> None:
    with replacing(path, content) as tables:
        if _is_readable(path):
            with closing(connect_read_only(path)) as connection:
                _copy_releases(Tables(connection), tables)
        for key, value in notes.items():
            tables.note(key, value)


def _is_readable(path: Path) -> bool:
    try:
        Database(path)
    except InputError:
        return False
    return True


def _copy_releases(source: Tables, tables: Tables) -> None:
    held = tables.releases()
    owners = {release.library: release.distribution for release in held}
    lacking = [
        release
        for release in source.releases()
        if release not in held and owners.get(release.library, release.distribution) == release.distribution
    ]
    for release in lacking:
        tables.add(release, source.digests(release), partial(source.facts, release))
        if day := source.notes().get(key := date_key(release.library, release.version)):
            tables.note(key, day)
    if lacking:
        tables.seal()
