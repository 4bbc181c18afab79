"""What was not scanned, or was scanned by another edition of the scanner, is not passed off as known."""

import json

import pytest

from catalog.formats.document import LABELLED
from catalog.models import Change, Patch, Snapshot
from catalog.queries.pages.desk import queue_length
from tests.factories import (
    KERNELS,
    PATH,
    TUNER,
    backup,
    commit,
    empty_the_catalog,
    load_json,
    load_sample,
    load_text,
    patch,
    save,
    scanned,
    second_edition,
    wheel,
)
from tests.pages import text

pytestmark = pytest.mark.django_db
UNREAD = "new/unread"


def release(version, *names):
    patches = [scanned(name, f"Fast{name}", path="kernels/a.py") for name in names]
    return wheel(version, *patches, day=int(version[0]))


def changes():
    return set(
        Change.objects.exclude(what="found").values_list("snapshot__ref", "what", "patch__replacement")
    )


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/repositories/?q=unread",
        f"/repositories/{UNREAD}/",
        "/patches/?q=unread+forward",
        f"/compare/?repository={UNREAD}&repository={KERNELS}",
    ],
)
def test_a_repository_that_was_never_scanned_says_so(client, path):
    save(commit(1, scanned()))
    load_json([{"name": UNREAD}])
    shown = text(client, path)
    assert "not scanned" in shown.lower()
    assert f"{UNREAD} 0" not in shown
    assert "unread 0" not in shown


def test_a_scan_that_found_nothing_gives_a_real_zero(client):
    load_sample()
    save(commit(1), UNREAD)
    found = client.get("/api/v1/repositories/").json()["results"]
    assert {each["name"]: each["scanned"] for each in found} == {KERNELS: False, TUNER: False, UNREAD: True}
    assert "0 patches" in text(client, f"/repositories/{UNREAD}/")


def test_a_row_of_the_shipped_curation_says_that_it_is_model_labelled(client):
    row = {"id": "kernels-1", "repository": KERNELS, "path": PATH, "line": 4, "written": "layer.mlp"}
    load_json({"origin": LABELLED, "patches": [row | {"families": ["llama", "t5"]}]}, shipped=True)
    shown = text(client, "/patches/kernels-1/")
    assert "Families llama, t5" in shown
    assert "Evidence Model-labelled" in shown


@pytest.fixture
def rescanned():
    """The second edition reads 2.0 again. It sees one more patch, and no longer a false one."""
    save(release("1.0", "Kept", "False"))
    save(release("2.0", "Kept", "False"))
    return save(second_edition(release("2.0", "Kept", "Subtle")))


def test_what_a_better_scanner_finds_or_drops_is_no_change_in_the_project(client, rescanned):
    assert (patch("Subtle").state, patch("False").state) == ("current", "removed")
    assert (changes(), queue_length("new")) == (set(), 1)
    assert "2 of the differences may not be changes in the project" in rescanned.remarks[0]
    assert "what it added and dropped is not known" in text(client, f"/repositories/{KERNELS}/releases/2.0/")
    assert "2.0 2 not comparable" in text(client, f"/repositories/{KERNELS}/")
    assert "In releases 2.0 Not known for 1 release" in text(client, patch("Subtle").get_absolute_url())
    assert "Only an earlier edition of the scanner" in text(client, patch("False").get_absolute_url())
    assert "Not known" not in text(client, patch("Kept").get_absolute_url())


def test_a_patch_that_one_edition_saw_go_was_dropped_by_the_project(client):
    for scan in (
        release("1.0", "Kept", "Old"),
        release("2.0", "Kept"),
        second_edition(release("3.0", "Kept")),
    ):
        save(scan)
    shown = text(client, patch("Old").get_absolute_url())
    assert "Once patched by" in shown
    assert "edition" not in shown


def test_changes_between_two_scans_of_the_new_edition_count_again(rescanned):
    save(second_edition(release("3.0", "Kept", "New")))
    expected = {("3.0", "went", "FastSubtle"), ("3.0", "appeared", "FastNew")}
    assert changes() == expected

    as_fixture = {name: part for name, part in json.loads(backup()).items() if name != "changes"}
    empty_the_catalog()
    load_json(as_fixture)
    assert changes() == expected


def test_an_older_scanner_cannot_remove_what_only_a_better_one_sees():
    save(release("2.0", "Kept"))
    save(second_edition(release("1.0", "Kept", "Subtle")))
    assert set(Patch.objects.values_list("state", flat=True)) == {"current"}


def test_a_backup_keeps_the_edition_and_an_older_one_does_not_take_it_back():
    save(release("1.0", "Kept"))
    older = json.loads(backup())
    assert "scanner" not in older["snapshots"][0]["summary"]
    save(second_edition(release("1.0", "Kept", "Subtle")))
    newer = backup()

    empty_the_catalog()
    load_text(newer)
    older["snapshots"][0]["scanned_at"] = "2099-01-01T00:00:00Z"
    load_json(older)
    assert (Snapshot.objects.get().scanner, patch("Subtle").state) == (2, "current")
