"""Small wheels and indexes, written for one test."""

import zipfile
from textwrap import dedent

from catalog.upstream.build import add_releases
from catalog.upstream.index import SymbolIndex


def write_wheel(folder, name, version, files):
    """`files` maps paths inside the package `name` to source; a leading slash starts at the wheel's top."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        for file, source in ({"__init__.py": ""} | files).items():
            inside = file[1:] if file.startswith("/") else f"{name}/{file}"
            wheel.writestr(inside, dedent(source) if isinstance(source, str) else source)
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    return path


def build_index(folder, releases, name="lib"):
    """Index `{version: files}` in the order given. A second call on the folder adds to the first."""
    for version, files in releases.items():
        write_wheel(folder / "wheels", name, version, files)
    path = folder / "symbols.sqlite"
    add_releases(path, [(name, version) for version in releases], folder / "wheels")
    return SymbolIndex(path)


def outline(index, name):
    """A history as plain tuples."""
    return [
        (span.first, span.last, span.exists if span.signature is None else str(span.signature))
        for span in index.history(name)
    ]
