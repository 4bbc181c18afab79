"""Where a home keeps its index, and how shipped and shared copies get there."""

import hashlib
import io
import logging
import lzma
import shutil
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

from catalog import locations
from catalog.domain.errors import InputError
from catalog.upstream.database import Database
from catalog.upstream.files import connect_read_only, is_whole, locked, replacing
from catalog.upstream.index import SymbolIndex
from catalog.upstream.tables import Release, Tables, date_key

# The key in `meta` for the digest of the shipped file that an index grew from.
_SHIPPED = "shipped"
# The same for the fingerprint of the shared copy that it last took in.
_SHARED = "shared"
_PIECE = 1024**2
logger = logging.getLogger(__name__)


def index_path(home: Path) -> Path:
    return home / "symbols.sqlite"


def open_index(home: Path, shipped: Path) -> SymbolIndex:
    """Return the home's index. A new shipped file is unpacked first, and the releases added here stay.

    A damaged index is unpacked again. `install` brings back the releases that were added to it.
    """
    try:
        with shipped.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Could not read the shipped symbol index {shipped}: {error.strerror}.") from error
    path = index_path(home)
    if _meta(path).get(_SHIPPED) == digest:
        return SymbolIndex(path)
    with locked(path):
        # Another process may have unpacked it while this one waited.
        meta = _meta(path)
        if meta.get(_SHIPPED) != digest:
            if path.exists() and not meta:
                logger.warning("The symbol index %s is damaged, and is being rebuilt.", path)
            with replacing(path, partial(_unpack, shipped, str(shipped))) as tables:
                if meta:
                    _copy_releases(path, tables)
                tables.note(_SHIPPED, digest)
        return SymbolIndex(path)


def pack(index: SymbolIndex) -> bytes:
    """Return an index as bytes for `install`, compressed quickly rather than tightly."""
    packed = io.BytesIO()
    with (
        index.database.copied() as copy,
        copy.open("rb") as source,
        lzma.open(packed, "wb", preset=0) as sink,
    ):
        while piece := source.read(_PIECE):
            sink.write(piece)
    return packed.getvalue()


def install(home: Path, packed: bytes) -> None:
    """Take in another machine's index, or an earlier copy of this one. This home's own releases stay."""
    path = index_path(home)
    shared = path.with_suffix(".shared")
    with locked(path), ExitStack() as afterwards:
        afterwards.callback(shared.unlink, missing_ok=True)
        _unpack(io.BytesIO(packed), "The shared copy", shared)
        ours, theirs = _meta(path), Database(shared).meta
        # Where both have a release, ours counts if the copy grew from another shipped file.
        is_foreign = ours and ours.get(_SHIPPED) != theirs.get(_SHIPPED)
        with replacing(path, partial(shutil.copyfile, path) if is_foreign else shared.replace) as tables:
            if ours:
                _copy_releases(shared if is_foreign else path, tables)
            tables.note(_SHARED, theirs["fingerprint"])


def has_installed(index: SymbolIndex, fingerprint: str) -> bool:
    """Whether an index holds all of the shared copy with this fingerprint."""
    return fingerprint in (index.fingerprint, index.database.meta.get(_SHARED))


def _meta(path: Path) -> dict[str, str]:
    """Return an index's notes, or none if it is missing or damaged."""
    if is_whole(path):
        with suppress(InputError):
            return Database(path).meta
    return {}


def _unpack(packed: Path | io.BytesIO, name: str, target: Path) -> None:
    try:
        with lzma.open(packed) as source, target.open("wb") as sink:
            while piece := source.read(_PIECE):
                sink.write(piece)
    except (lzma.LZMAError, EOFError) as error:
        raise InputError(f"{name} is not a packed symbol index: {error}.") from error


def _copy_releases(path: Path, tables: Tables) -> None:
    """Add to `tables` the releases that only the index at `path` has."""
    held = tables.releases()
    owners = {release.library: release.distribution for release in held}
    with closing(connect_read_only(path)) as connection:
        source = Tables(connection)
        notes = source.notes()
        for release in source.releases():
            owner = owners.get(release.library, release.distribution)
            if release in tables.releases() or owner != release.distribution:
                continue
            day = notes.get(key := date_key(release.library, release.version))
            # 1.0.0 noted no day, and read neither functions' bodies nor instances' attributes.
            if day or not _read_again(release, tables):
                tables.add(release, source.digests(release), partial(source.facts, release))
            if day:
                tables.note(key, day)
    if tables.releases() != held:
        tables.seal()


def _read_again(release: Release, tables: Tables) -> bool:
    """Add a release from its wheel, if the cache still has that, and return whether it did."""
    from catalog.upstream.build import add_cached_release  # every other start does without the readers

    return add_cached_release(tables, release, locations.wheel_cache())
