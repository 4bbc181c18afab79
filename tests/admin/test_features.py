import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.domain.vocabulary import Role
from catalog.models import Edit, Feature, Override, Patch
from tests.curating import PATCHES, messages_in
from tests.factories import KERNELS, TUNER, backup, commit, feature, load_features, save, scanned
from tests.factories import patch as patch_named

FEATURES = "/admin/catalog/feature/"
MLP = "kernels-fast-mlp"
PAGE = f"{FEATURES}{MLP}/change/"


@pytest.fixture(autouse=True)
def features(db):
    save(commit(1, scanned(), scanned("LlamaRMSNorm", "FastNorm", 20)))
    load_features(feature(), shipped=True)


def undo_latest(desk):
    desk.act("edit", "undo", [Edit.objects.first()])


def waiting(desk):
    return [each.written.rpartition(".")[2] for each in desk.listed(f"{PATCHES}?queue=featureless")]


def add_norms(desk, **changes):
    said = {"repository": KERNELS, "id": "kernels-norm", "title": "Norm", "rules": '[{"target": "*Norm"}]'}
    return desk.save(f"{FEATURES}add/", **said | changes)


def test_an_added_feature_takes_its_patches_off_the_desk_until_it_is_undone(desk):
    assert waiting(desk) == ["LlamaRMSNorm"]
    add_norms(desk, purpose="memory")
    assert (waiting(desk), patch_named("RMSNorm").purpose) == ([], "memory")
    assert not Feature.objects.get(id="kernels-norm").model_written
    undo_latest(desk)
    assert (waiting(desk), Feature.objects.count()) == (["LlamaRMSNorm"], 1)
    undo_latest(desk)
    assert waiting(desk) == []


def test_a_verified_patch_still_waits_for_a_feature(desk):
    desk.act("patch", "verify", Patch.objects.all())
    assert waiting(desk) == ["LlamaRMSNorm"]


def test_a_features_count_opens_a_list_of_that_length(desk):
    save(commit(2, scanned("LlamaMLP"), scanned("LlamaMLP", "original", 30, role=Role.RESTORE)))
    assert Patch.objects.filter(feature=MLP).count() == 2
    assert len(desk.listed(desk.get(PAGE).context["patches_url"])) == Feature.objects.get().patch_count == 1


def test_resetting_an_added_feature_leaves_its_name(desk):
    add_norms(desk)
    desk.act("override", "reset", Override.objects.all())
    assert Feature.objects.values_list("title", "rules").get(id="kernels-norm") == ("Norm", [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": MLP}, "already"),
        ({"id": "Norm!"}, "cannot be its id"),
        ({"rules": "[{"}, "valid JSON"),
        ({"except": '[{"file": "a.py"}]'}, "only the fields path"),
    ],
)
def test_a_bad_feature_is_refused(desk, changes, cause):
    assert cause in add_norms(desk, **changes).text
    assert Feature.objects.count() == 1


def test_saving_a_feature_as_it_is_changes_nothing(desk):
    before = backup()
    assert "Nothing was changed" in messages_in(desk.save(PAGE))
    assert backup() == before


def test_edited_rules_and_switches_reach_the_patches_and_can_be_undone(desk):
    desk.save(
        PAGE, rules='[{"path": "*"}]', switches='[{"name": "go"}]', **{"except": '[{"target": "*MLP"}]'}
    )
    assert (waiting(desk), patch_named("RMSNorm").switches) == (["LlamaMLP"], ["go"])
    undo_latest(desk)
    assert (waiting(desk), patch_named("MLP").switches) == (["LlamaRMSNorm"], ["use_swiglu"])


def test_its_page_names_idle_rules_and_rival_features(desk):
    add_norms(desk, rules='[{"target": "*MLP"}, {"path": "gone.py"}]')
    facts = desk.get(f"{FEATURES}kernels-norm/change/").context
    assert (facts["idle_rules"], facts["rivals"]) == (
        ['{"path": "gone.py"}'],
        [(MLP, "Fast feed-forward", 1)],
    )


def test_a_check_lapses_with_the_text_and_can_be_renewed(desk):
    for summary in ("One thing.", "Another thing."):
        load_features(feature(summary=summary), shipped=True)
        assert Feature.objects.get().model_written
        desk.act("feature", "verify", Feature.objects.all())
        assert not Feature.objects.get().model_written


def test_patches_move_alone_or_in_bulk(desk):
    desk.correct(patch_named("MLP"), feature="")
    assert waiting(desk) == ["LlamaMLP", "LlamaRMSNorm"]
    response = desk.act(
        "patch", "move_to_feature", Patch.objects.all(), confirmed="1", feature=MLP, existing="replace"
    )
    assert f"Moved 2 patches to the feature {MLP}" in messages_in(response)
    # The rules give one of the two that feature anyway.
    assert (Feature.objects.get().patch_count, Override.objects.count()) == (2, 1)
    undo_latest(desk)
    assert Feature.objects.get().patch_count == 0


def test_a_patch_cannot_move_to_another_projects_feature(desk):
    save(commit(1, scanned("LlamaModel")), TUNER)
    assert "valid choice" in desk.correct(patch_named("LlamaModel"), feature=MLP).text
    response = desk.act("patch", "move_to_feature", Patch.objects.all(), confirmed="1", feature=MLP)
    assert "one project" in messages_in(response)
    assert not Override.objects.exists()


def test_an_uploaded_features_file_can_be_undone(desk):
    document = {"features": [feature(title="Renamed"), feature("kernels-norm", rules=[{"target": "*Norm"}])]}
    file = SimpleUploadedFile("features.json", json.dumps(document).encode())
    preview = desk.post("/admin/load/", {"file": file}, follow=True)
    desk.post(preview.request["PATH_INFO"], {"apply": "1"})
    assert waiting(desk) == []
    undo_latest(desk)
    assert (waiting(desk), Feature.objects.get().title) == (["LlamaRMSNorm"], "Fast feed-forward")
