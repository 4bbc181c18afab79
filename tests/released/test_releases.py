import json
import lzma
import os
import subprocess
import sys
from pathlib import Path

import pytest

from catalog.domain.signature import Signature
from catalog.queries.exports.curation import curation_json
from tests.factories import backup, load_sample, load_text
from tests.released.functions import still_works, takes_the_same
from tests.released.interface import interface

HERE = Path(__file__).parent
# Each stored section, and the fields that name one of its records.
STORED = {
    "repositories": ("name",),
    "architectures": ("name",),
    "families": ("name",),
    "features": ("id",),
    "patches": ("id",),
    "snapshots": ("repository", "kind", "ref"),
    "sightings": ("patch", "kind", "ref"),
    "curation": ("subject", "key", "field", "origin"),
    "withdrawn": ("subject", "key", "field"),
    "edits": ("made_at",),
}
FOLLOWS_THE_INDEX = {"upstream", "upstream_since", "class_path", "first_release", "last_release"}
# 1.0.0 linked a wheel's files to this search. Any other link must stay as it was.
NEEDS_A_LOGIN = "https://github.com/search?"


@pytest.fixture(params=sorted(HERE.glob("[0-9]*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


def unpacked(path):
    return lzma.decompress(path.read_bytes())


def lost(before, after):
    """The values of one document that the other lacks or has changed. More is allowed."""
    found = []
    before, after = json.loads(before), json.loads(after)
    for section in STORED.keys() & before.keys():
        now = {tuple(map(record.get, STORED[section])): record for record in after[section]}
        for record in before[section]:
            key = tuple(map(record.get, STORED[section]))
            fields = record.keys() - FOLLOWS_THE_INDEX
            if (record.get("source_url") or "").startswith(NEEDS_A_LOGIN):
                fields.remove("source_url")
            found += [
                (section, key, field) for field in fields if now.get(key, {}).get(field, ...) != record[field]
            ]
    return found


def test_its_database_opens_whole(release, tmp_path):
    (tmp_path / "catalog.sqlite3").write_bytes(unpacked(release / "catalog.sqlite3.xz"))
    environment = os.environ | {"PATCHATLAS_HOME": str(tmp_path), "DATABASE_URL": ""}
    command = [sys.executable, HERE.parents[1] / "manage.py", "export"]
    exported = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    assert lost(unpacked(release / "export.json.xz"), exported) == []
    document = json.loads(exported)
    assert all(
        patch["families"][:1] == list(filter(None, [patch["family"]])) for patch in document["patches"]
    )
    scanned = {snapshot["repository"] for snapshot in document["snapshots"] if snapshot["kind"] != "list"}
    assert {each["name"] for each in document["repositories"] if each["scanned"]} == scanned


def test_its_export_loads_whole(release, db):
    load_text(unpacked(release / "export.json.xz"))
    assert lost(unpacked(release / "export.json.xz"), backup()) == []


def test_its_curation_file_loads_whole(release, db):
    load_sample()
    load_text((release / "curation.json").read_bytes())
    assert lost((release / "curation.json").read_bytes(), "".join(curation_json())) == []


def test_no_route_flag_or_field_has_gone(release, db):
    load_text(unpacked(release / "export.json.xz"))
    assert set((release / "interface.txt").read_text().splitlines()) - interface(backup()) == set()


def test_its_functions_and_classes_take_the_same_calls(release):
    recorded = json.loads(unpacked(release / "functions.json.xz"))
    assert recorded.keys() & {"catalog.scanner.scan:scan_source", "catalog.public:scan"}
    assert [name for name, parameters in recorded.items() if not still_works(name, parameters)] == []


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        ("a, b=, c=, *, d=", True),
        ("a=, b=", True),
        ("a", False),
        ("a, b", False),
        ("a, c=, b=", False),
        ("a, b=, *, c", False),
    ],
)
def test_a_changed_signature_is_noticed(now, fits):
    assert takes_the_same(Signature.parse("a, b="), Signature.parse(now)) is fits
