import pytest

from catalog.models import Change, Edit, Job, Repository, Snapshot
from tests.curating import scanned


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
