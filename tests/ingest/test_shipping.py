import json
import lzma
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from catalog.domain.errors import InputError
from catalog.domain.scan import ScannedImport
from catalog.formats.lists import read_document, read_file
from catalog.ingest.loading import load
from catalog.ingest.shipping import FixtureBuilder
from catalog.models import Patch
from tests.factories import KERNELS, ROWS, commit, scanned

MOMENT = datetime(2026, 3, 9, tzinfo=UTC)


def build(folder, index, *scans):
    builder = FixtureBuilder(folder, index)
    builder.add_lists([read_document(json.dumps(ROWS).encode(), "rows")])
    builder.write_scans(KERNELS, scans, MOMENT)
    return {path: path.read_bytes() for path in folder.rglob("*.json*")}


def test_a_second_build_gives_the_same_bytes(tmp_path, index):
    scan = commit(1, scanned(), scanned("LlamaModel"))
    assert build(tmp_path, index, scan) == build(tmp_path, index, scan)


def test_newer_fixtures_continue_the_patches_of_older_ones(tmp_path, index, db):
    def load_built(scan):
        build(tmp_path, index, scan)
        load(map(read_file, [tmp_path / "patches.json", *tmp_path.glob("scans/*")]), shipped=True)
        return set(Patch.objects.values_list("id", flat=True))

    first = load_built(commit(1, scanned(), scanned("LlamaModel")))
    assert len(first) == len(ROWS) + 1
    assert load_built(commit(2, scanned(), scanned("LlamaModel", replacement="Renamed"))) == first


def releases(*lines):
    """Scans of some commits. Each has an import at each of its lines, and the same patch."""
    imports = [[ScannedImport("k/patch.py", line, "transformers.Trainer") for line in each] for each in lines]
    return [replace(commit(at + 1, scanned()), imports=tuple(each)) for at, each in enumerate(imports)]


def test_what_releases_repeat_is_stored_once_and_read_whole(tmp_path, index):
    scans = releases([1, 2, 2, 3], [1, 2, 9, 3], [1, 2, 9, 3])
    build(tmp_path, index, *scans)
    [path] = tmp_path.glob("scans/*")
    stored, document = json.loads(lzma.decompress(path.read_bytes())), read_file(path)
    assert [each.get("repeats") for each in stored["sightings"]] == [2]
    assert stored["snapshots"][1]["imports"] == [[0, 4]]
    assert [each.imports for each in document.snapshots] == [
        scan.to_json()["imports"] for scan in scans[::-1]
    ]
    assert [each.ref for each in document.sightings] == [each.ref for each in document.snapshots]


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        ("snapshots", {"imports": [[0, 2]]}, "names no records"),
        ("snapshots", {"imports": [[0, 1], [0, 1]]}, "names no records"),
        ("snapshots", {"routines": [["0", 1]]}, "names no records"),
        ("sightings", {"repeats": 2}, "following snapshots"),
        ("sightings", {"repeats": -1}, "following snapshots"),
    ],
)
def test_a_repeat_of_what_is_not_there_is_refused(tmp_path, index, section, change, cause):
    build(tmp_path, index, *releases([1], [1]))
    stored = json.loads(lzma.decompress(next(tmp_path.glob("scans/*")).read_bytes()))
    stored[section][-1] |= change
    with pytest.raises(InputError, match=cause):
        read_document(json.dumps(stored).encode(), "scans")
