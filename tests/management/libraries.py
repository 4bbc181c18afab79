"""A tiny transformers in place of the shipped index, and checkouts of it."""

from textwrap import dedent

from catalog import locations
from catalog.upstream.build import add_releases
from catalog.upstream.index import SymbolIndex
from catalog.upstream.store import pack
from tests.upstream.wheels import write_wheel

LAYERS = """
def rotate(x):
    return -x

class Norm:
    def forward(self, x):
        return x / 2

class Gate: ...
"""
RELEASES = {
    "1.0": {"layers.py": LAYERS + "class Legacy: ...\n", "cache.py": "class Cache: ...\n"},
    "2.0": {"layers.py": LAYERS, "cache.py": "class Cache: ...\n"},
}
TRAINERS = {"trainers.py": "class Trainer: ...\n", "data.py": ""}


def ship_tiny_index(folder, settings, monkeypatch):
    """It holds transformers 1.0 and 2.0, and trl 0.1."""
    wheels, path = folder / "wheels", folder / "tiny.sqlite"
    for version, files in RELEASES.items():
        write_wheel(wheels, "transformers", version, files)
    write_wheel(wheels, "trl", "0.1", TRAINERS)
    add_releases(path, [("transformers", "1.0"), ("transformers", "2.0"), ("trl", "0.1")], wheels)
    index = SymbolIndex(path)
    path.with_suffix(".xz").write_bytes(pack(index))
    settings.HOME = folder / "home"
    settings.HOME.mkdir()
    monkeypatch.setattr(locations, "SHIPPED_INDEX", path.with_suffix(".xz"))
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(wheels))
    return index


def write_files(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(dedent(text))
    return folder


def checkout(folder, old="", new="", version="2.1.0.dev0"):
    """A checkout of transformers 2.0 with one replacement in `layers.py`."""
    assert old in LAYERS
    files = RELEASES["2.0"] | {"__init__.py": "", "layers.py": LAYERS.replace(old, new)}
    setup = {"setup.py": f'setup(name="transformers", version="{version}")'}
    inside = {f"src/transformers/{path}": text for path, text in files.items()}
    return write_files(folder / "transformers", inside | setup)
