"""Some builds of SQLite lack `Connection.serialize` and `deserialize`."""

import sqlite3
from functools import partial

import pytest

from catalog.upstream.index import SymbolIndex
from catalog.upstream.shipping import write_shipped
from catalog.upstream.store import index_path, install, open_index, pack
from tests.upstream.wheels import build_index


class PlainConnection(sqlite3.Connection):
    serialize = deserialize = None


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=PlainConnection))
    return build_index(tmp_path / "built", {"1.0": {"__init__.py": "x = 1"}})


def test_an_index_is_shipped_and_opened(built, tmp_path):
    write_shipped(index_path(tmp_path / "built"), tmp_path / "shipped.xz")
    assert open_index(tmp_path / "home", tmp_path / "shipped.xz").lookup("lib.x", "1.0").exists


def test_an_index_is_shared_with_another_home(built, tmp_path):
    install(tmp_path / "home", pack(built))
    assert SymbolIndex(index_path(tmp_path / "home")).lookup("lib.x", "1.0").exists


def test_an_index_gives_its_bytes(built):
    assert built.database.serialize().startswith(b"SQLite format 3")
