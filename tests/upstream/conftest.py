import pytest

from tests.upstream.wheels import build_index


@pytest.fixture
def package(tmp_path):
    """Index one release of `lib`, and give a function that looks up a name in it."""

    def build(source="", files=None):
        index = build_index(tmp_path, {"1.0": {"__init__.py": source} | (files or {})})
        return lambda name: index.lookup(f"lib.{name}", "1.0")

    return build
