import json

import pytest

from catalog.models import Change
from catalog.queries.exports.backup import backup_json
from tests.curating import scanned
from tests.factories import empty_the_catalog, load_json

pytestmark = pytest.mark.django_db


def history():
    rows = Change.objects.values_list("snapshot__ref", "what", "patch__written", "at__day", "witnessed")
    return {(ref[:3], what, written.partition(".")[2], *rest) for ref, what, written, *rest in rows}


@pytest.fixture
def backup():
    scanned(["A", "B"], day=1, version="1.0")
    scanned(["A", "C"], day=2, version="2.0")
    scanned(["D"], day=3, path="examples/demo.py")
    scanned(["A", "B"], day=4, version="3.0")
    return "".join(backup_json())


def test_a_backup_keeps_the_changes_exactly(backup):
    empty_the_catalog()
    for _ in range(2):
        load_json(json.loads(backup))
        assert "".join(backup_json()) == backup


def test_loaded_scans_give_their_history_but_the_first_is_no_news(backup):
    empty_the_catalog()
    for _ in range(2):
        load_json({name: part for name, part in json.loads(backup).items() if name != "changes"})

    # No wheel could have held D, so it neither appeared nor went.
    assert history() == {
        ("2.0", "went", "B", 2, False),
        ("2.0", "appeared", "C", 2, False),
        ("030", "went", "A", 3, False),
        ("030", "went", "C", 3, False),
        ("3.0", "appeared", "A", 4, False),
        ("3.0", "appeared", "B", 4, False),
    }


def test_a_patch_outside_all_earlier_scans_is_only_found(backup):
    assert Change.objects.get(patch__path="examples/demo.py").what == "found"
