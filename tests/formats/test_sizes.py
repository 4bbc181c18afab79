"""A file's size is checked before the file is held."""

import gzip
import lzma
import os
import threading
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest

from catalog.domain import limits
from catalog.domain.errors import InputError
from catalog.formats import text
from catalog.formats.lists import read_document, read_file
from tests.factories import ROWS
from tests.management.test_load_and_export import refusal, run

MEGABYTE = 1024**2
PACKERS = [bytes, gzip.compress, lambda data: lzma.compress(data, preset=0)]


@contextmanager
def holding_less_than(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "LOADED_FILE_BYTES", 16 * MEGABYTE)
    monkeypatch.setattr(text, "_AT_ONCE", MEGABYTE)


@pytest.mark.parametrize("pack", PACKERS)
def test_a_small_file_reserves_little(pack):
    data = pack(ROWS[0].encode())
    with holding_less_than(64 * MEGABYTE):
        assert len(read_document(data, "rows").rows) == 1


@pytest.mark.parametrize("pack", PACKERS)
def test_a_file_may_reach_the_limit_and_is_not_held_if_it_passes_it(tmp_path, small_limits, pack):
    path, content = tmp_path / "rows", b"0123456789abcdef" * MEGABYTE
    path.write_bytes(pack(content))
    assert text.read_unpacked(path) == content
    path.write_bytes(pack(content + b"!"))
    with holding_less_than(4 * MEGABYTE), pytest.raises(InputError, match="limit of 16 MB"):
        read_file(path)


def test_an_endless_file_is_refused(small_limits):
    with holding_less_than(8 * MEGABYTE), pytest.raises(InputError, match="limit of 16 MB"):
        read_file(Path("/dev/zero"))


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[gzip.compress(ROWS[0].encode())]).start()
    assert len(read_file(pipe).rows) == 1


def test_a_backup_beyond_the_limit_can_still_be_loaded(tmp_path, db, monkeypatch):
    monkeypatch.setattr(limits, "LOADED_FILE_BYTES", 10)
    (tmp_path / "rows").write_bytes(gzip.compress(ROWS[0].encode()))
    assert "--any-size" in refusal("load", tmp_path / "rows")
    assert "Patches: 1 added" in run("load", "--any-size", tmp_path / "rows")
