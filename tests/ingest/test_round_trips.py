import json

import pytest

from catalog.domain.conditions import Condition, Kind
from catalog.domain.scan import ScannedImport
from catalog.models import Patch
from tests.factories import (
    KERNELS,
    backup,
    commit,
    curate,
    empty_the_catalog,
    load_sample,
    load_text,
    patch,
    save,
    scanned,
    wheel,
)

NOTE = '=HYPERLINK("x"), with\na second line '


@pytest.fixture(autouse=True)
def varied_catalog(transactional_db):
    load_sample()
    save(
        wheel("1.0", scanned("LlamaModel", path="kernels/old.py"), day=1, requires={"transformers": ">=4.50"})
    )
    guarded = scanned(
        conditions=(Condition(Kind.VERSION, "transformers", ">=", "4.50"),), replacement_params="self, x="
    )
    save(commit(2, guarded, imports=(ScannedImport("src/kernels/patch.py", 1, "transformers.Trainer"),)))
    curate(patch("LlamaMLP").id, note=NOTE, verified=True, family=None, architectures=["OrionForCausalLM"])
    curate(patch("T5LayerNorm").id, hidden=True)
    curate("MPTForCausalLM", "architecture", family="llama")
    curate(KERNELS, "repository", license="MIT")


def fetched(client, path):
    return b"".join(client.get(path).streaming_content).decode()


def test_a_backup_restores_to_the_same_document_and_corrections_still_hold():
    before = backup()
    empty_the_catalog()
    load_text(before)
    assert backup() == before
    load_sample()
    assert backup() == before
    assert (patch("LlamaMLP").note, patch("T5LayerNorm").hidden) == (NOTE, True)


@pytest.mark.parametrize("path", ["/export.json", "/export.csv"])
def test_a_public_export_loads_back_as_the_same_patches(client, path):
    exported, before = fetched(client, path), json.loads(fetched(client, "/export.json"))["patches"]
    empty_the_catalog()
    load_text(exported)
    assert json.loads(fetched(client, "/export.json"))["patches"] == before


@pytest.mark.parametrize("path", ["/export.json", "/export.csv"])
def test_loading_a_catalogs_own_export_changes_nothing(client, path):
    before = backup()
    load_text(fetched(client, path))
    assert backup() == before


def test_a_backup_merges_with_patches_that_have_other_ids_here():
    theirs, their_id = backup(), patch("LlamaMLP").id
    empty_the_catalog()
    save(commit(1, scanned(replacement="EarlierMLP")))
    our_id = Patch.objects.get().id
    load_text(theirs)
    assert our_id != their_id
    assert (patch("LlamaMLP").id, patch("LlamaMLP").note) == (our_id, NOTE)
