"""What is taken back, uploaded or waiting, on its way to a second installation."""

import json

import pytest
from django.apps import apps
from django.db.migrations.loader import MigrationLoader

from catalog.domain.errors import InputError
from catalog.ingest.curation.undoing import undo
from catalog.models import Architecture, AwaitedPatch, Edit, Feature, Override, Patch, Repository, Withdrawal
from tests.curating import PROJECT, patch_of, scanned
from tests.factories import backup, feature, load_json, load_text
from tests.homes import Homes, curation_file, uploaded

NEW_PROJECT = json.dumps(
    {
        "repositories": [{"name": "new/project", "distribution": "newone"}],
        "patches": ["new/project:a.py: Trainer.log = log", f"{PROJECT}:b.py: Trainer.train = train"],
        "architectures": ["AcmeModel"],
        "features": [feature("new-logs", repository="new/project", rules=[{"path": "a.py"}])],
    }
)


@pytest.fixture
def homes(patch):
    return Homes("here", "there")


def decided():
    found = patch_of("LlamaMLP")
    return found.hidden, found.role, [each.name for each in found.architectures.all()]


def visible():
    return sorted(Patch.objects.visible().filter(path__in=["a.py", "b.py"]).values_list("written", flat=True))


@pytest.fixture
def shared(desk, patch, homes):
    """The curation file that both homes have, with three decisions."""
    desk.correct(patch, hidden="on", role="own", architectures=["BertModel"])
    text = curation_file()
    homes.send("there")
    assert decided() == (True, "own", ["BertModel"])
    homes.enter("here")
    return text


def take_back(desk, patch):
    desk.correct(patch, hidden=False, reset_role="on", architectures=[])


def test_an_unhiding_an_unlinking_and_a_reset_travel_and_an_old_file_cannot_reverse_them(
    desk, patch, homes, shared
):
    take_back(desk, patch)
    homes.send("there")
    assert decided() == (False, "patch", [])

    before = backup()
    assert "taken back later" in load_text(shared).remarks[0]
    assert backup() == before


def test_a_later_decision_beats_a_withdrawal_in_both_homes(desk, patch, homes, shared):
    take_back(desk, patch)
    homes.enter("there")
    desk.correct(patch, role="inert")
    homes.send("here")
    assert decided() == (False, "inert", [])
    homes.send("there")
    assert decided() == (False, "inert", [])


def test_an_undo_that_puts_an_older_value_back_travels(desk, patch, homes, shared):
    desk.correct(patch, role="inert")
    homes.send("there")
    homes.enter("here")
    undo(Edit.objects.first().id, "first")
    homes.send("there")
    assert decided()[1] == "own"


def test_undoing_a_curation_file_is_local_and_the_file_can_be_applied_again(desk, patch, homes):
    desk.correct(patch, hidden="on")
    uploaded(NEW_PROJECT)
    text = curation_file()
    homes.enter("there")
    undo(uploaded(text).id, "second")
    assert (decided()[0], visible()) == (False, [])

    homes.send("here")
    assert (decided()[0], len(visible())) == (True, 2)
    homes.enter("there")
    uploaded(text)
    assert (decided()[0], len(visible())) == (True, 2)


def test_an_uploaded_withdrawal_can_be_undone(desk, patch, homes, shared):
    take_back(desk, patch)
    text = curation_file()
    homes.enter("there")
    undo(uploaded(text).id, "second")
    assert decided() == (True, "own", ["BertModel"])


def test_what_an_upload_added_travels_and_so_does_its_undoing(homes):
    edit = uploaded(NEW_PROJECT)
    old = curation_file()
    homes.send("there")
    assert (visible(), patch_of("Trainer.log").feature_id) == (["Trainer.log", "Trainer.train"], "new-logs")
    assert Repository.objects.get(name="new/project").distribution == "newone"
    assert Architecture.objects.filter(name="AcmeModel").exists()

    homes.enter("here")
    undo(edit.id, "first")
    homes.send("there")
    for home in ("there", "here"):
        homes.enter(home)
        load_text(old)
        assert (visible(), [each.name for each in Repository.objects.all()]) == ([], [PROJECT])
        assert not (Architecture.objects.filter(name="AcmeModel").exists() or Feature.objects.exists())


def test_a_project_that_was_scanned_elsewhere_stays_there(desk, db):
    homes = Homes("here", "there")
    desk.save("/admin/catalog/repository/add/", project=PROJECT)
    homes.send("there")
    scanned(["LlamaMLP"])
    homes.enter("here")
    undo(Edit.objects.get().id, "first")

    assert "but it stays" in homes.send("there").remarks[0]
    assert Patch.objects.in_force().count() == 1


@pytest.mark.parametrize("path", ["fastllm/patch.py", "fastllm/renamed.py"])
def test_decisions_say_that_they_wait_and_find_their_patch_under_another_id(desk, db, path):
    homes = Homes("here", "there")
    scanned(["LlamaMLP", "LlamaModel"])
    desk.correct(patch_of("LlamaMLP"), hidden="on", note="Dead code")

    waiting = f"2 decisions are waiting for a scan of {PROJECT}"
    assert waiting in homes.send("there").remarks[0]
    assert waiting in desk.get("/admin/").text
    assert len(desk.listed("/admin/catalog/override/?queue=waiting")) == 2

    scanned(["LlamaMLP", "LlamaModel"], day=2, path=path)
    assert (patch_of("LlamaMLP").hidden, patch_of("LlamaModel").hidden) == (True, False)
    assert "waiting" not in desk.get("/admin/").text
    assert not AwaitedPatch.objects.exists()


def test_a_decision_on_one_copy_does_not_go_to_another(desk, db):
    homes = Homes("here", "there")
    scanned(["LlamaMLP"])
    load_json([{"repository": PROJECT, "path": "copy.py", "written": "modeling_llama.LlamaMLP"}])
    desk.correct(Patch.objects.get(path="copy.py"), hidden="on")
    homes.send("there")
    scanned(["LlamaMLP"])

    assert not Patch.objects.get().hidden


def test_a_waiting_decision_can_be_discarded(desk, db):
    load_json({"curation": [{"subject": "patch", "key": "nosuchpatch", "field": "hidden", "value": True}]})
    desk.act("override", "reset", Override.objects.all())

    assert not Override.objects.exists()


def test_an_upgrade_finds_earlier_withdrawals_in_the_history(desk, patch, homes, shared):
    take_back(desk, patch)
    Withdrawal.objects.all().delete()
    [migration] = [
        each
        for (_, name), each in MigrationLoader(None).disk_migrations.items()
        if name.endswith("fill_withdrawals")
    ]
    migration.operations[0].code(apps, None)
    homes.send("there")

    assert decided() == (False, "patch", [])


@pytest.mark.parametrize(
    ("section", "record", "message"),
    [
        ("withdrawn", {"subject": "patch", "key": "a", "field": "note"}, '"decided_at" is missing'),
        (
            "withdrawn",
            {"subject": "family", "key": "a", "field": "listed", "decided_at": "2026-01-01"},
            "one of",
        ),
        ("identities", {"id": "a", "repository": "a/b", "paths": 3}, '"paths": expected a list'),
        ("patches", {"repository": "a/b", "path": "c.py", "target": "d.e", "listed_at": "then"}, "a time"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(db, section, record, message):
    with pytest.raises(InputError, match=message):
        load_json({"format": 1, "origin": "curator", section: [record]})
