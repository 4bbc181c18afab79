"""Features: how they load, which patches join them, and what outlives a newer shipped set."""

import json

import pytest

from catalog.domain.errors import InputError
from catalog.domain.scan import Option
from catalog.domain.vocabulary import Hardware, OptionKind, Trigger
from catalog.models import Feature, Override, Patch, Repository
from catalog.queries.exports.curation import curation_json
from catalog.queries.exports.streams import public_json
from tests.factories import (
    KERNELS,
    PATH,
    TUNER,
    backup,
    commit,
    curate,
    empty_the_catalog,
    feature,
    load_features,
    load_json,
    load_text,
    patch,
    save,
    scanned,
)

pytestmark = pytest.mark.django_db
MLP, NORM = "kernels-fast-mlp", "kernels-fast-norm"
NORMS = feature(NORM, title="Fast norm", purpose="memory", rules=[{"target": "*Norm"}])


def scan_both(**facts):
    save(commit(1, scanned(**facts), scanned("LlamaRMSNorm", "FastNorm", 20)))


def members():
    rows = Patch.objects.values_list("written", "feature")
    return {written.rpartition(".")[2]: key for written, key in rows}


@pytest.mark.parametrize("features_first", [True, False])
def test_a_patch_takes_its_features_facts_whichever_came_first(features_first):
    steps = [lambda: load_features(feature()), scan_both]
    for step in steps if features_first else reversed(steps):
        step()
    found = patch("LlamaMLP")
    assert (found.purpose, found.trigger, found.switches) == ("speed", "option", ["use_swiglu"])
    assert members() == {"LlamaMLP": MLP, "LlamaRMSNorm": None}
    assert Feature.objects.values_list("patch_count", "families", "family_count").get() == (1, ["llama"], 1)


def test_a_rescan_adds_to_a_feature_and_takes_from_its_counts():
    load_features(feature())
    scan_both()
    qwen = scanned(target="transformers.models.qwen2.modeling_qwen2.Qwen2MLP", written="qwen2.Qwen2MLP")
    save(commit(2, qwen))
    assert members()["Qwen2MLP"] == MLP
    assert Feature.objects.values_list("patch_count", "families").get() == (1, ["qwen2"])


def test_a_patch_that_is_claimed_twice_joins_none_until_one_claim_goes():
    scan_both()
    load_features(feature(), feature(NORM, rules=[{"path": "kernels/*"}]))
    assert members() == {"LlamaMLP": None, "LlamaRMSNorm": NORM}
    curate(NORM, "feature", **{"except": [{"target": "*MLP"}]})
    assert members() == {"LlamaMLP": MLP, "LlamaRMSNorm": NORM}


def test_rules_see_a_curators_corrections_and_only_their_own_project():
    load_features(feature())
    scan_both()
    save(commit(1, scanned("GemmaMLP")), TUNER)
    curate(patch("LlamaRMSNorm").id, target="transformers.models.qwen2.modeling_qwen2.Qwen2MLP")
    curate(patch("GemmaMLP").id, feature=MLP)
    assert members() == {"LlamaMLP": MLP, "LlamaRMSNorm": MLP, "GemmaMLP": None}


def test_a_curators_choice_beats_the_rules():
    load_features(feature(), NORMS)
    scan_both()
    curate(patch("LlamaMLP").id, feature=NORM)
    curate(patch("LlamaRMSNorm").id, feature=None)
    scan_both()
    assert members() == {"LlamaMLP": NORM, "LlamaRMSNorm": None}
    assert (patch("LlamaMLP").purpose, patch("LlamaRMSNorm").purpose) == ("memory", "")


def test_without_a_feature_a_patch_shows_what_was_scanned():
    option = Option("FAST", OptionKind.ENVIRONMENT, "'0'")
    scan_both(hardware=Hardware.NPU, trigger=Trigger.CALL, options=(option,), entry_points=("speed_up",))
    found = patch("LlamaMLP")
    assert (found.hardware, found.trigger, found.switches) == ("npu", "call", ["FAST", "speed_up"])
    load_features(feature())
    assert (patch("LlamaMLP").hardware, patch("LlamaMLP").trigger) == ("npu", "option")
    load_features(feature(hardware="hpu"))
    assert patch("LlamaMLP").hardware == "hpu"
    curate(MLP, "feature", hidden=True)
    assert (patch("LlamaMLP").feature_id, patch("LlamaMLP").switches) == (None, ["FAST", "speed_up"])


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"function": "apply_to_llama.inner"}, ["apply_to_llama"]),
        (
            {"function": "_helper", "entry_points": ("apply_to_a", "other", "apply_to_b")},
            ["apply_to_a", "apply_to_b"],
        ),
        ({"function": "_helper"}, []),
    ],
)
def test_a_series_of_switches_becomes_the_patchs_own_functions(facts, expected):
    load_features(feature(switches=[{"name": "fast"}, {"name": "apply_to_*"}]))
    scan_both(**facts)
    assert patch("LlamaMLP").switches == ["fast", *expected]


def test_a_newer_shipped_set_retires_a_feature_and_keeps_its_curation():
    scan_both()
    load_features(feature(), NORMS, shipped=True)
    load_features(feature("kernels-local", rules=[]))
    curate(NORM, "feature", title="Quick norm")
    load_features(feature(), shipped=True)
    assert members()["LlamaRMSNorm"] is None
    assert {each.id for each in Feature.objects.visible()} == {MLP, "kernels-local"}

    curate(patch("LlamaMLP").id, feature=NORM)
    assert Feature.objects.visible().get(id=NORM).retired

    load_features(feature(), NORMS, shipped=True)
    assert members()["LlamaRMSNorm"] == NORM
    assert Feature.objects.values_list("title", "retired").get(id=NORM) == ("Quick norm", False)


def test_a_rewritten_text_is_no_longer_verified():
    def ship(text):
        described = [{"name": KERNELS, "description": text}]
        load_json({"repositories": described, "features": [feature(summary=text)]}, shipped=True)
        return Feature.objects.get().model_written, Repository.objects.get().model_written

    assert ship("Fast.") == (True, True)
    curate(MLP, "feature", verified=True)
    curate(KERNELS, "repository", description_verified=True)
    assert ship("Fast.") == (False, False)
    assert ship("Slow.") == (True, True)
    assert Override.objects.filter(disputed=True).count() == 2
    assert json.loads("".join(curation_json()))["curation"] == []


def test_through_waits_for_its_repository():
    load_features(feature(through=TUNER, rules=[]))
    assert Feature.objects.get().through is None
    load_json({"repositories": [TUNER]})
    assert Feature.objects.get().through_id == TUNER


def test_loading_twice_changes_nothing():
    scan_both()
    load_features(feature(), shipped=True)
    before = backup()
    assert load_features(feature(), shipped=True).lines()[0] == "Features: 0 added, 0 changed, 1 unchanged"
    assert backup() == before


@pytest.fixture
def curated():
    scan_both(function="apply_to_llama")
    load_features(feature(), NORMS, feature("kernels-old", rules=[]), shipped=True)
    load_features(feature(switches=[{"name": "apply_to_*", "value": "1"}]), NORMS, shipped=True)
    curate("kernels-own", "feature", repository=KERNELS, title="Own", rules=[{"path": "x", "function": "f"}])
    curate(MLP, "feature", verified=True)
    curate(patch("LlamaRMSNorm").id, feature="kernels-own")


def test_a_backup_restores_all_of_it(curated):
    before = backup()
    empty_the_catalog()
    load_text(before)
    assert backup() == before
    assert members() == {"LlamaMLP": MLP, "LlamaRMSNorm": "kernels-own"}


def test_the_public_export_loads_to_the_same_features_and_members(curated):
    def exported():
        return json.loads("".join(public_json(Patch.objects.visible(), filtered=False)))

    before = exported()
    empty_the_catalog()
    load_json(before)
    assert [each["id"] for each in before["features"]] == [MLP, NORM, "kernels-own"]
    assert (exported()["features"], exported()["patches"]) == (before["features"], before["patches"])


def test_the_curation_file_carries_added_features_and_moves(curated):
    decided = "".join(curation_json())
    empty_the_catalog()
    load_text(decided)
    scan_both()
    assert members() == {"LlamaMLP": None, "LlamaRMSNorm": "kernels-own"}


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"id": "Fast MLP"}, '"id": expected an id'),
        ({"id": "none"}, '"id": expected an id'),
        ({"id": NORM}, "an earlier feature has the id"),
        ({"title": ""}, '"title" is missing'),
        ({"purpose": "fun"}, '"purpose": expected one of speed, memory'),
        ({"rules": [{}]}, '"rules": entry 1: a rule needs one of path'),
        ({"except": [{"file": "a.py"}]}, '"except": entry 1: expected only the fields path'),
        ({"rules": [{"path": []}]}, '"path": expected a pattern'),
        ({"switches": ["fast"]}, '"switches": entry 1: expected an object'),
        ({"source": PATH}, '"source": expected a path and a line'),
        ({"upstream_url": "javascript:go()"}, "expected an http or https address"),
    ],
)
def test_a_bad_feature_is_refused_with_its_place_and_cause(said, cause):
    with pytest.raises(InputError, match='"features" entry 2') as refusal:
        load_features(NORMS, feature(**said))
    assert cause in str(refusal.value)
    assert not Feature.objects.exists()
