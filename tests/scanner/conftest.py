from textwrap import dedent

import pytest

from catalog.scanner.scan import scan_source
from catalog.sources.opening import open_source
from tests.scanner.snippets import PRELUDE, brief, linked


@pytest.fixture
def scan_files(tmp_path, index):
    """Scan a project given as {path: text or bytes}."""

    def scan(files, **options):
        for name, content in files.items():
            path = tmp_path / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        with open_source(str(tmp_path / "project"), tmp_path) as source:
            return scan_source(source, index, **options)

    return scan


@pytest.fixture
def scan(scan_files):
    """Scan a snippet. Its first line is line 2, after the prelude."""
    return lambda code: scan_files(
        {"acme/__init__.py": "", "acme/fix.py": PRELUDE + dedent(code).lstrip("\n")}
    )


@pytest.fixture
def found(scan):
    return lambda code: list(map(brief, scan(code).patches))


@pytest.fixture
def links(scan):
    """The rows of a snippet that have the role `patch`, each with its families."""
    return lambda code: [linked(patch) for patch in scan(code).patches if patch.role == "patch"]
