import json
from datetime import UTC, datetime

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
