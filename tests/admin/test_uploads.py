import csv
import json
from io import StringIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.domain import limits
from catalog.models import Architecture, Edit, Override, Patch, Repository, Upload
from tests.curating import PROJECT, messages_in, patch_of, scanned
from tests.factories import backup, load_text
from tests.homes import Homes


def upload(desk, content):
    return desk.post("/admin/load/", {"file": SimpleUploadedFile("brought.txt", content)}, follow=True)


def apply(desk, preview):
    return desk.post(preview.request["PATH_INFO"], {"apply": "1"}, follow=True)


def test_the_preview_changes_nothing_and_applying_does_what_it_said(desk, patch):
    preview = upload(desk, f"{PROJECT}:x.py: Trainer.train = train\r\n".encode("utf-16"))
    assert "Patches: 1 added" in preview.text
    assert "<code>Trainer.train</code>" in preview.text
    assert Patch.objects.count() == 3

    assert "Patches: 1 added" in messages_in(apply(desk, preview))
    assert (Patch.objects.count(), Edit.objects.get().summary) == (4, "Loaded brought.txt")


def test_the_preview_shows_each_value_before_and_after(desk, patch):
    curation = {"curation": [{"subject": "patch", "key": patch.id, "field": "role", "value": "inert"}]}
    differences = upload(desk, json.dumps(curation).encode()).context["differences"]

    assert [row[1:] for row in differences] == [("role", "patch", "inert")]
    assert not Override.objects.exists()


def test_an_applied_file_can_be_undone(desk, patch):
    document = {
        "patches": [f"{PROJECT}:x.py: Trainer.train = train", "new/project:x.py: Trainer.log = log"],
        "architectures": ["AcmeModel", {"name": "BertModel", "listed_by": ["vllm"]}],
        "curation": [{"subject": "patch", "key": patch.id, "field": "role", "value": "inert"}],
    }
    apply(desk, upload(desk, json.dumps(document).encode()))
    desk.act("edit", "undo", Edit.objects.all(), confirmed="1")

    assert Repository.objects.values_list("name", "patch_count").get() == (PROJECT, 3)
    assert patch_of("Trainer.train").hidden
    assert not Architecture.objects.filter(name="AcmeModel").exists()
    assert not Architecture.objects.exclude(listed_by=None).exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'["acme/x:y.py: A.b = c",\n5]', "brought.txt, entry 2"), (b"", "empty"), (b"x" * 201, "larger than")],
)
def test_a_bad_file_is_refused_with_its_cause(desk, monkeypatch, content, message):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 200)

    assert message in upload(desk, content).text
    assert not Upload.objects.exists()


def test_an_upload_is_only_its_authors(desk, other_desk):
    apply(other_desk, upload(desk, b"acme/x:y.py: A.b = c"))

    assert not Patch.objects.exists()


def test_a_refusal_keeps_the_case_of_the_files_name(desk, patch):
    stolen = desk.get(f"/api/v1/patches/{patch.id}/").json() | {"repository": "other/project"}

    assert "Not loaded: brought.txt" in upload(desk, json.dumps([stolen]).encode()).text


def test_a_second_click_on_apply_repeats_the_outcome(desk, patch):
    preview = upload(desk, f"{PROJECT}:x.py: Trainer.train = train".encode())
    first, second = (messages_in(apply(desk, preview)) for _ in range(2))

    assert first == second
    assert "Loaded brought.txt" in second
    assert Edit.objects.count() == 1


@pytest.mark.parametrize("project", [PROJECT, "new/project"])
def test_a_corrected_file_takes_the_place_of_one_that_was_undone(desk, patch, project):
    def rows(role):
        lines = [f"{project},x.py,Trainer.{name} = f,{role}" for name in ("train", "log")]
        return "\n".join(["repository,path,statement,role", *lines]).encode()

    def shown():
        return list(Patch.objects.visible().filter(path="x.py").values_list("role", flat=True))

    def undo_last():
        desk.act("edit", "undo", [Edit.objects.first()], confirmed="1")

    apply(desk, upload(desk, rows("own")))
    undo_last()
    assert shown() == []
    assert "Patches: 2 added" in messages_in(apply(desk, upload(desk, rows("patch"))))
    assert shown() == ["patch", "patch"]
    undo_last()
    undo_last()
    assert shown() == ["patch", "patch"]


def test_a_scan_shows_a_patch_whose_row_was_undone(desk, patch):
    apply(desk, upload(desk, f"{PROJECT}:fastllm/patch.py: modeling_llama.LlamaModel = Fast".encode()))
    desk.act("edit", "undo", Edit.objects.all())
    scanned(["LlamaModel"])

    assert (patch_of("LlamaModel").hidden, patch_of("LlamaModel").statement) == (False, "")


def test_undoing_a_backup_takes_back_the_scans_that_it_brought(desk, db):
    homes = Homes("here", "there")
    scanned(["LlamaMLP"])
    scanned(["LlamaModel"], day=2)
    text = backup()
    homes.enter("there")
    scanned(["LlamaMLP"])
    apply(desk, upload(desk, text.encode()))
    desk.act("edit", "undo", Edit.objects.all())

    assert list(Patch.objects.values_list("written", "state")) == [("modeling_llama.LlamaMLP", "current")]


@pytest.fixture
def edited_export(desk, patch):
    """The CSV export, with one row changed as in a spreadsheet."""
    desk.correct(patch, note="Outdated")
    rows = list(csv.DictReader(StringIO(b"".join(desk.get("/export.csv").streaming_content).decode())))
    changes = {"role": "own", "note": "", "target": "transformers.Trainer.log", "purpose": "speed"}
    text = StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(row | changes if row["id"] == patch.id else row for row in rows)
    return text.getvalue().encode()


def test_edits_of_known_patches_are_shown_and_can_be_applied_as_corrections(desk, patch, edited_export):
    preview = upload(desk, edited_export)
    assert {row[1:] for row in preview.context["corrections"]} == {
        ("role", "patch", "own", True),
        ("note", "Outdated", "none", True),
        ("target", patch.target_id, "transformers.Trainer.log", True),
        ("purpose", "none", "speed", False),
    }

    outcome = messages_in(desk.post(preview.request["PATH_INFO"], {"correct": "1"}, follow=True))
    assert "1 changed" in outcome
    assert "were not applied: 1." in outcome
    patch.refresh_from_db()
    assert (patch.role, patch.note, patch.target_id) == ("own", "", "transformers.trainer.Trainer.log")

    desk.act("edit", "undo", [Edit.objects.first()])
    assert (patch_of("LlamaMLP").role, patch_of("LlamaMLP").note) == ("patch", "Outdated")


def test_edits_that_are_not_applied_are_counted(desk, patch, edited_export):
    assert "were not applied: 4." in messages_in(apply(desk, upload(desk, edited_export)))
    assert "were not applied: 4." in load_text(edited_export).lines()[-1]
    assert patch_of("LlamaMLP").role == "patch"
