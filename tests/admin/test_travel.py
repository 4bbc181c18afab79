"""Curation and its history, carried to another catalog."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from catalog.models import Architecture, Edit, Patch, Repository
from tests.curating import PATCHES, PROJECT, load_rows, patch_of
from tests.factories import empty_the_catalog, load_json


def export(*arguments):
    output = StringIO()
    call_command("export", *arguments, stdout=output)
    return output.getvalue()


@pytest.fixture
def curated(desk, patch):
    desk.correct(patch, role="own", note="Checked", why="Read the source", architectures=["BertModel"])
    desk.save("/admin/catalog/repository/add/", project="new/project", distribution="newone")
    desk.save("/admin/catalog/architecture/add/", name="AcmeModel", family="llama")
    desk.save(
        f"{PATCHES}add/", repository="new/project", path="a.py", statement="Trainer.log = log", note="Mine"
    )
    desk.save(f"{PATCHES}add/", repository=PROJECT, path="b.py", target="torch.nn.LayerNorm", line="4")


def assert_arrived():
    assert (patch_of("LlamaMLP").role, patch_of("Trainer.log").note, patch_of("nn.LayerNorm").line) == (
        "own",
        "Mine",
        4,
    )
    assert Repository.objects.get(name="new/project").distribution == "newone"
    assert Architecture.objects.get(name="AcmeModel").family_id == "llama"


def test_the_curation_file_is_small_stable_and_loads_before_its_patches(desk, curated):
    text = export("--curation")
    assert desk.get("/admin/curation.json").text == text
    assert len(json.loads(text)["patches"]) == 2

    empty_the_catalog()
    load_json(json.loads(text))
    load_rows("modeling_llama.LlamaMLP = FastMLP")
    assert_arrived()
    assert export("--curation") == text


def test_it_works_as_shipped_curation(curated):
    text = export("--curation")
    empty_the_catalog()
    load_rows("modeling_llama.LlamaMLP = FastMLP")
    load_json(json.loads(text), shipped=True)

    assert_arrived()
    assert json.loads(export("--curation"))["curation"] == []


def test_a_restored_backup_is_the_same_and_its_edits_can_still_be_undone(desk, curated):
    desk.act("edit", "undo", [Edit.objects.first()])
    text = export()
    empty_the_catalog()
    load_json(json.loads(text))
    assert export() == text

    desk.act("edit", "undo", [Edit.objects.last()])
    assert Patch.objects.get(written__endswith="LlamaMLP").role == "patch"
