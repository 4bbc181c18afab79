import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.domain import limits
from catalog.models import Architecture, Edit, Override, Patch, Repository, Upload
from tests.curating import PROJECT, messages_in, patch_of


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
    assert "Choose the file again" in messages_in(apply(desk, preview))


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
