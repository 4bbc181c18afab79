import gzip
import json

import pytest
from django.contrib.auth.models import User

from catalog import locations
from catalog.models import Patch, Snapshot
from tests.factories import ROWS, backup, empty_the_catalog
from tests.installations import release, write_fixtures
from tests.management.test_load_and_export import refusal, run

pytestmark = pytest.mark.django_db

ACCOUNT = {"model": "auth.user", "pk": 7, "fields": {"username": "ada", "password": "!"}}


@pytest.fixture
def fixtures(tmp_path, index):
    return write_fixtures(tmp_path / "fixtures", index, release(1, "LlamaMLP"))


def test_the_shipped_list_loads():
    listed = json.loads((locations.FIXTURES / "patches.json").read_text())["patches"]
    assert f"Patches: {len(listed):,} added" in run("loaddata", locations.FIXTURES / "patches.json")


def test_all_fixtures_load_as_load_loads_them(fixtures):
    (fixtures / "upstream.json").write_text('{"transformers": ["4.50.0"]}')
    files = sorted(fixtures.rglob("*.json*"))
    report, loaded = run("loaddata", *files), backup()
    assert Snapshot.objects.filter(ref="1.0").exists()
    empty_the_catalog()
    assert (run("load", *files), backup()) == (report, loaded)


def test_a_name_may_lack_its_ending(fixtures):
    assert run("loaddata", fixtures / "patches", "--verbosity=0") == ""
    assert Patch.objects.count() == len(ROWS)


@pytest.mark.parametrize(
    "name", ["users.json", "users.jsonl", "users.xml", "users.json.gz", "users.json.bz2"]
)
def test_what_dumpdata_wrote_loads_beside_the_catalogs_files(fixtures, tmp_path, name):
    User.objects.create(username="ada")
    run("dumpdata", "auth.user", "--format", name.split(".")[1], "--indent=2", "-o", tmp_path / name)
    User.objects.all().delete()
    assert "Installed 1 object(s)" in run("loaddata", tmp_path / name, fixtures / "patches.json")
    assert (User.objects.get().username, Patch.objects.count()) == ("ada", len(ROWS))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps([ACCOUNT])[:-5].encode(), "bad.json"),
        (json.dumps([ACCOUNT | {"model": "no.such"}]).encode(), "no.such"),
        (json.dumps([ACCOUNT | {"fields": {"shoe": 1}}]).encode(), "shoe"),
        (json.dumps([ACCOUNT, ACCOUNT | {"pk": 8}]).encode(), "auth.User(pk=8)"),
        (json.dumps([ACCOUNT]).encode("utf-16"), "Django reads only UTF-8"),
        (json.dumps([ACCOUNT]).encode("utf-8-sig"), "BOM"),
        (b'{"patches": [{"path": "a.py"}]}', '"repository" is missing'),
        (gzip.compress(json.dumps([ACCOUNT]).encode())[:-12], "damaged"),
    ],
)
def test_one_bad_file_of_either_format_stops_them_all(fixtures, tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    assert cause in refusal("loaddata", fixtures / "patches.json", tmp_path / "bad.json")
    assert (Patch.objects.count(), User.objects.count()) == (0, 0)


def test_a_missing_file_and_an_option_that_cannot_apply_are_refused(fixtures):
    assert "No fixture named 'absent'" in refusal("loaddata", "absent")
    assert "--exclude" in refusal("loaddata", fixtures / "patches.json", "--exclude=catalog")
