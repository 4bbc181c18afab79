import json
from dataclasses import replace

import pytest

from catalog.domain.scan import SourceInfo
from catalog.domain.vocabulary import Role, SnapshotKind
from catalog.ingest.scans import save_scan
from catalog.models import Change, Edit, Job, Override, Repository, Snapshot
from tests.curating import PROJECT, messages_in, patch_of, scan_of, scanned
from tests.factories import backup, empty_the_catalog, load_text
from tests.homes import Homes


def names(count):
    return [f"Llama{number}" for number in range(count)]


def in_force():
    return Repository.objects.get().patch_count


@pytest.mark.parametrize(
    ("before", "after", "held"),
    [(5, 0, False), (6, 0, True), (30, 24, False), (29, 23, True), (10, 40, False)],
)
def test_a_scan_is_held_beyond_a_fifth_and_five(db, before, after, held):
    scanned(names(before))

    assert scanned(names(after), day=2).held is held
    assert (in_force(), Snapshot.objects.count()) == ((before, 1) if held else (after, 2))


@pytest.fixture
def held(db):
    scanned(names(10))
    scanned(names(2), day=2)
    scanned(names(2), day=2)
    return Job.objects.get(state="held")


def test_its_page_shows_what_would_go(desk, held):
    page = desk.get(f"/admin/catalog/job/{held.id}/change/").text

    assert "would remove 8 of the 10 patches" in page
    assert "modeling_llama.Llama9" in page
    assert in_force() == 10


def test_accepting_applies_it_once_and_can_be_undone(desk, held):
    desk.act("job", "accept", [held])
    desk.act("job", "accept", [held])
    assert (in_force(), Change.objects.filter(what="went").count()) == (2, 8)

    desk.act("edit", "undo", [Edit.objects.get()])
    assert in_force() == 10


def test_a_dismissed_scan_changes_nothing_and_can_still_be_accepted(desk, held):
    desk.act("job", "dismiss", [held])
    assert (in_force(), Job.objects.get().state) == (10, "dismissed")

    desk.act("job", "accept", [held])
    assert in_force() == 2


def as_commit(day, scan):
    """One of several commits of a single day."""
    return replace(scan, source=replace(scan.source, ref=f"{day:02}" * 20))


def as_folder(day, scan):
    return replace(scan, source=SourceInfo(SnapshotKind.FOLDER))


def catalog():
    return {name: rows for name, rows in json.loads(backup()).items() if name != "edits"}


@pytest.mark.parametrize("source", [as_commit, as_folder])
def test_undoing_an_accepted_scan_is_its_inverse(desk, source):
    save_scan(PROJECT, source(1, scan_of(names(10))))
    desk.correct(patch_of("Llama1"), role="own")
    before = catalog()
    save_scan(PROJECT, source(2, scan_of(["Llama1", "Llama2", "New"], path="fastllm/renamed.py")))
    desk.act("job", "accept", Job.objects.all())
    accepted = catalog()

    desk.act("edit", "undo", [Edit.objects.first()])
    assert (catalog(), Job.objects.get().state) == (before, "held")
    desk.act("edit", "undo", [Edit.objects.first()])
    assert (catalog(), Job.objects.get().state) == (accepted, "done")
    assert desk.get(f"/admin/catalog/edit/{Edit.objects.first().id}/change/").status_code == 200

    text = backup()
    empty_the_catalog()
    load_text(text)
    desk.act("edit", "undo", [Edit.objects.first()])
    assert catalog() == before
    desk.act("job", "accept", Job.objects.all())
    assert in_force() == 2


def test_undoing_an_accepted_scan_ends_the_disputes_that_it_began(desk):
    scanned(names(10))
    desk.correct(patch_of("Llama1"), role="own")
    scanned(names(2), day=2, role=Role.RESTORE)
    desk.act("job", "accept", Job.objects.all())
    assert Override.objects.get().disputed

    desk.act("edit", "undo", [Edit.objects.first()])
    assert not Override.objects.get().disputed


def test_an_accepted_scan_stays_once_a_later_one_builds_on_it(desk, held):
    desk.act("job", "accept", [held])
    scanned(names(3), day=3)

    assert "a later scan has changed it since" in messages_in(desk.act("edit", "undo", Edit.objects.all()))
    assert in_force() == 3


@pytest.mark.parametrize("source", [as_commit, as_folder])
@pytest.mark.parametrize("newest", [10, 11])
def test_a_dismissed_scan_cannot_override_a_newer_one_of_the_same_day(desk, source, newest):
    save_scan(PROJECT, source(1, scan_of(names(10))))
    save_scan(PROJECT, source(2, scan_of(names(2))))
    desk.act("job", "dismiss", Job.objects.all())
    save_scan(PROJECT, source(3, scan_of(names(newest))))

    assert "Accept the scan" not in desk.get(f"/admin/catalog/job/{Job.objects.get().id}/change/").text
    assert "a later one took its place" in messages_in(desk.act("job", "accept", Job.objects.all()))
    assert in_force() == newest


def test_a_held_scan_is_refused_after_a_newer_one_was_loaded(desk, held):
    homes = Homes("here", "there")
    scanned(names(11), day=3)
    text = backup()
    homes.enter("there")
    load_text(text)

    assert "can no longer be accepted" in desk.get(f"/admin/catalog/job/{held.id}/change/").text
    assert "cannot be accepted, since the newer commit" in messages_in(desk.act("job", "accept", [held]))
    assert in_force() == 11


def test_a_scan_of_an_older_commit_leaves_a_held_one_waiting(desk, held):
    scanned(names(10), day=1)
    desk.act("job", "accept", [held])

    assert in_force() == 2
