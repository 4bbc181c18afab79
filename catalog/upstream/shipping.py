"""Build the index that ships with the project, and its notes on other libraries."""

import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from packaging.version import Version

from catalog.domain.errors import InputError
from catalog.sources.wheels import parse_pin
from catalog.upstream.bindings import SELF, Binding, Kind, decode
from catalog.upstream.build import add_wheels
from catalog.upstream.database import Database
from catalog.upstream.foreign import TORCH_MODULE, TORCH_MODULE_SOURCE
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import index_path
from catalog.upstream.wheel_reader import Wheel


def listed_pins(listing: Path) -> list[tuple[str, str | None]]:
    """The releases in a JSON file of `{"library": ["version", ...]}`, in the order that fixes the bytes."""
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
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(Database(index).serialize())
        connection.execute("VACUUM")
        content = bytearray(connection.serialize())
    # The header counts past writes and names the SQLite version. Neither says anything about the content.
    content[24:28] = content[92:96] = content[96:100] = (1).to_bytes(4)
    draft = shipped.with_suffix(".draft")
    try:
        draft.write_bytes(lzma.compress(content, preset=9 | lzma.PRESET_EXTREME))
        draft.replace(shipped)
    except OSError as error:
        raise InputError(f"Could not write {shipped}: {error.strerror}.") from error


def describe_foreign(index: SymbolIndex, wheels: list[Wheel]) -> str:
    """The text of `foreign.DESCRIPTION_FILE`, from wheels of the libraries that `index` imports from."""
    torch = next((wheel for wheel in wheels if wheel.distribution == "torch"), None)
    if torch is None:
        raise InputError(f"One of the wheels must be torch's, for the members of {TORCH_MODULE}.")
    sections = {
        "releases": {wheel.distribution: json.dumps(wheel.version) for wheel in wheels},
        TORCH_MODULE: _module_members(torch),
        "functions": _imported_functions(index, wheels),
    }
    # One name a line, so that a change reads well in a diff.
    bodies = {
        title: ",\n".join(f'  "{name}": {text}' for name, text in sorted(entries.items()))
        for title, entries in sections.items()
    }
    return "{" + ", ".join(f'"{title}": {{\n{body}\n}}' for title, body in bodies.items()) + "}\n"


def _module_members(torch: Wheel) -> dict[str, str]:
    facts = torch.facts(TORCH_MODULE_SOURCE)
    members = {}
    for (scope, name), text in facts.items():
        if scope == "Module" and name != SELF:
            # `forward` and `__call__` are other names for functions of the same file.
            holder, _, function = (decode(text).target or "").removeprefix(":").rpartition(".")
            members[name] = facts[holder, function] if function else text
    return members


def _imported_functions(index: SymbolIndex, wheels: list[Wheel]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        add_wheels(index_path(Path(folder)), wheels)
        theirs = SymbolIndex(index_path(Path(folder)))
        symbols = {name: theirs.lookup(name) for name in index.database.references()}
    return {
        name: Binding(Kind.FUNCTION, parameters=str(found.signature), decorators=found.decorators).encode()
        for name, found in symbols.items()
        if found.signature
    }
