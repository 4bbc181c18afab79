"""A damaged index or database, a read-only home, a full disk and too little memory."""

import gzip
import json
import lzma
import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.factories import ROWS
from tests.installations import TRANSFORMERS, eventually, limited, obeying_permissions
from tests.upstream.wheels import write_wheel

AUDIT = ("audit", "kernels==7.0", "transformers==4.50.0")
NO_ROOM = limited(resource.RLIMIT_FSIZE, 4096)
READS = ["/", "/patches/?q=llama", "/audit/?pin=kernels==7.0", "/export.csv", "/healthz"]


def overwrite(path, offset, size):
    with path.open("r+b") as stream:
        stream.seek(offset)
        stream.write(b"\xa5" * size)


def ruin(database, name):
    """Overwrite the first page of a table or of one of its indexes."""
    with closing(sqlite3.connect(database)) as connection:
        (page,) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [name]).fetchone()
        (size,) = connection.execute("PRAGMA page_size").fetchone()
    overwrite(database, (page - 1) * size, size)


def add_a_release(home):
    write_wheel(home.path / "wheels", "transformers", "4.51.0", TRANSFORMERS)
    home.output("index", "transformers==4.51.0")
    (home.path / "wheels/transformers-4.51.0-py3-none-any.whl").unlink()


def test_a_damaged_index_is_rebuilt_with_the_releases_that_were_added(loaded_home):
    add_a_release(loaded_home)
    for damage in (lambda: ruin(loaded_home.index, "bindings"), loaded_home.index.unlink):
        damage()
        assert "4.51.0 is already indexed" in loaded_home.output("index", "transformers==4.51.0")


def test_a_running_site_rebuilds_an_index_that_is_damaged_under_it(loaded_home):
    add_a_release(loaded_home)
    with loaded_home.serving("--no-worker") as site:
        loaded_home.index.write_bytes(b"ruined")
        assert [site.get(path)[0] for path in READS] == [200] * len(READS)
        assert "4.51.0" in site.get("/releases/transformers/")[1]
    assert "is damaged, and is being rebuilt" in site.log.read_text()


@pytest.mark.parametrize("command", [AUDIT, ["export"]])
def test_a_file_that_is_no_database_is_named_and_left_as_it_is(loaded_home, command):
    overwrite(loaded_home.database, 0, 100)
    before = loaded_home.database.read_bytes()
    assert f"Found damage in the database {loaded_home.database}" in loaded_home.refusal(*command)
    assert loaded_home.database.read_bytes() == before


def test_a_damaged_table_fails_only_the_commands_that_read_it(loaded_home):
    ruin(loaded_home.database, "catalog_sighting")
    assert "Found damage" in loaded_home.refusal(*AUDIT)
    query = "from catalog.models import Sighting; print(list(Sighting.objects.all()))"
    assert "Found damage" in loaded_home.refusal("shell", "--no-imports", "-c", query)
    assert len(loaded_home.output("export", "--format=csv").splitlines()) > len(ROWS)


def test_the_health_check_tells_of_damage_and_sound_pages_still_answer(loaded_home):
    ruin(loaded_home.database, "catalog_sighting")
    with loaded_home.serving("--no-worker") as site:
        status, health = site.get("/healthz")
        assert (status, "is damaged" in health) == (503, True)
        status, page = site.get("/audit/?pin=kernels==7.0")
        assert (status, "is damaged" in page, str(loaded_home.path) in page) == (503, True, False)
        assert site.get("/api/v1/patches/")[0] == 200
    assert "Traceback" not in site.log.read_text()


def test_damage_that_no_request_has_met_is_found_at_the_start(loaded_home):
    ruin(loaded_home.database, "step_by_object")
    with loaded_home.serving("--no-worker") as site:
        eventually(lambda: site.get("/healthz")[0] == 503)


@pytest.mark.parametrize(("hindrance", "cause"), [(obeying_permissions, "denied"), (NO_ROOM, "too large")])
def test_a_home_that_cannot_be_written_is_still_read(loaded_home, hindrance, cause):
    if hindrance is obeying_permissions:
        loaded_home.make_read_only()
    assert "No known problem" in loaded_home.output(*AUDIT, preexec_fn=hindrance)
    refusal = loaded_home.refusal("load", preexec_fn=hindrance)
    assert ("Cannot write to the database" in refusal, cause in refusal) == (True, True)
    with loaded_home.serving(preexec_fn=hindrance) as site:
        assert [site.get(path)[0] for path in READS] == [200] * len(READS)
        assert (site.health()["read_only"], site.companion("worker")) == (True, None)


def test_a_read_only_home_makes_do_with_a_temporary_index_and_older_data(loaded_home):
    add_a_release(loaded_home)
    with closing(sqlite3.connect(loaded_home.database)) as connection, connection:
        connection.execute("UPDATE catalog_catalogstate SET shipped = 'older'")
    ruin(loaded_home.index, "bindings")
    loaded_home.make_read_only()
    result = loaded_home.run(*AUDIT[:2], "transformers==4.51.0", preexec_fn=obeying_permissions)
    assert (result.returncode, "4.51.0" in result.stdout) == (0, True)
    assert "Going on with a temporary one" in result.stderr
    assert "Going on with the older data" in result.stderr


def test_a_read_only_home_that_needs_setting_up_says_so(empty_home):
    released = Path(__file__).parents[1] / "released/1.0.0/catalog.sqlite3.xz"
    empty_home.database.write_bytes(lzma.decompress(released.read_bytes()))
    (empty_home.path / "secret-key").write_text("a key")
    empty_home.make_read_only()
    assert "Cannot set up the database" in empty_home.refusal(*AUDIT, preexec_fn=obeying_permissions)


def test_a_disk_that_fills_during_a_load_changes_nothing(loaded_home, tmp_path):
    rows = [f"a/b:x.py: Model.method{number} = {'f' * 500}" for number in range(2000)]
    (tmp_path / "rows").write_text("\n".join(rows))
    before = loaded_home.output("export")
    little_room = limited(resource.RLIMIT_FSIZE, 200_000)
    assert "disk" in loaded_home.refusal("load", tmp_path / "rows", preexec_fn=little_room)
    assert loaded_home.output("export") == before


@pytest.mark.parametrize("command", [AUDIT, ["export"]])
def test_output_to_a_full_disk_is_no_finding(loaded_home, command):
    with Path("/dev/full").open("w") as full:
        assert "No space left on device" in loaded_home.refusal(*command, stdout=full)


def test_too_little_memory_is_named(loaded_home, tmp_path):
    (tmp_path / "rows").write_bytes(gzip.compress(json.dumps(ROWS).encode() * 40_000, 1) * 8)
    little_memory = limited(resource.RLIMIT_AS, 400 * 1024**2)
    assert "Out of memory" in loaded_home.refusal("load", tmp_path / "rows", preexec_fn=little_memory)


def test_a_mistake_in_the_program_is_no_finding_either(loaded_home):
    result = loaded_home.run("shell", "--no-imports", "-c", "1 / 0")
    assert (result.returncode, "ZeroDivisionError" in result.stderr) == (2, True)
