"""Families beyond transformers, and patches that have several."""

import json

import pytest
from django.http import QueryDict

from catalog.domain.errors import InputError
from catalog.domain.vocabulary import Subject
from catalog.formats.document import LABELLED
from catalog.ingest.curation.edits import Verdict, editing
from catalog.models import Architecture, Family, Patch, Repository, Target
from catalog.queries.exports.curation import curation_json
from catalog.queries.filters.patches import PatchFilter
from catalog.queries.pages.desk import is_new_family
from catalog.queries.search.selection import Selection
from tests.factories import (
    CHATGLM,
    KERNELS,
    LLAMA,
    PATH,
    backup,
    commit,
    curate,
    empty_the_catalog,
    load_families,
    load_json,
    load_text,
    save,
    scanned,
    unresolved,
)

pytestmark = pytest.mark.django_db
VLLM_ATTENTION = "vllm.model_executor.models.commandr.CohereAttention.forward"


def families():
    patch = Patch.objects.get()
    assert patch.family_id == next(iter(patch.families), None)
    assert set(patch.family_links.values_list("name", flat=True)) == set(patch.families)
    return patch.families


def found(query):
    filters = PatchFilter(QueryDict(query))
    assert filters.problems() == {}
    assert len(Selection(filters)) == filters.rows.count()
    return filters.rows.count()


def new_families():
    return list(Family.objects.filter(is_new_family()).values_list("name", flat=True))


def decide(**values):
    with editing("ann", "An edit") as draft:
        draft.decide(Subject.PATCH, {Patch.objects.get().id: values})


@pytest.fixture
def shared_helper():
    load_families()
    save(commit(1, unresolved("llama", "mistral", "chatglm")))


def test_a_patch_counts_once_for_each_of_its_families(shared_helper):
    counts = dict(Architecture.objects.filter(patch_count__gt=0).values_list("family", "patch_count"))
    assert counts == {"llama": 1, "mistral": 1, "chatglm": 1}
    assert Repository.objects.values_list("patch_count", "family_count").get() == (1, 3)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("family=mistral", 1),
        ("family=mistral&family=llama", 1),
        ("family=ChatGLM3", 1),
        ("architecture=ChatGLMModel", 1),
        ("q=chatglm", 1),
        ("family=none", 0),
        ("family=bert", 0),
    ],
)
def test_a_filter_matches_any_of_the_families(shared_helper, query, count):
    assert found(query) == count


def test_a_row_that_is_no_patch_counts_for_no_family(shared_helper):
    decide(role="bookkeeping")
    assert not Architecture.objects.filter(patch_count__gt=0).exists()
    assert Repository.objects.get().family_count == 0


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([{"family": "mistral"}], ["mistral", "llama", "chatglm"]),
        ([{"family": "bert"}], ["bert"]),
        ([{"family": None}], []),
        ([{"families": ["t5", "chatglm2"]}], ["t5", "chatglm"]),
        ([{"family": "bert"}, {"families": ["t5", "bart"]}], ["t5", "bart"]),
        (
            [{"family": "bert"}, {"families": ["llama", "mistral", "chatglm"]}],
            ["llama", "mistral", "chatglm"],
        ),
        ([{"families": ["t5", "bart"]}, {"family": "bart"}], ["bart", "t5"]),
        ([{"families": ["t5"]}, {"family": "llama"}], ["llama"]),
        ([{"families": ["t5"]}, {"families": Verdict.RESET}], ["llama", "mistral", "chatglm"]),
        ([{"target": "torch.nn.LayerNorm"}], ["llama", "mistral", "chatglm"]),
        ([{"target": "transformers.models.t5.modeling_t5.T5Model"}], ["t5"]),
    ],
)
def test_a_curator_sets_either_field_and_the_other_agrees(shared_helper, edits, expected):
    for values in edits:
        decide(**values)
    assert families() == expected


@pytest.mark.parametrize(
    ("shipped", "local", "expected"),
    [
        ({"family": "bert"}, {"families": ["t5", "bart"]}, ["t5", "bart"]),
        ({"family": "bert"}, {"families": ["llama", "mistral", "chatglm"]}, ["llama", "mistral", "chatglm"]),
        ({"families": ["t5", "bart"]}, {"family": "bart"}, ["bart", "t5"]),
    ],
)
def test_a_local_decision_beats_a_shipped_one_on_the_other_field(shared_helper, shipped, local, expected):
    [(field, value)] = shipped.items()
    override = {"subject": "patch", "key": Patch.objects.get().id, "field": field, "value": value}
    load_json({"curation": [override]}, shipped=True)
    decide(**local)
    assert families() == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ["llama"]),
        ({"families": ["mistral", "t5"]}, ["mistral", "t5"]),
        ({"families": []}, []),
        ({"family": "t5", "families": ["mistral", "t5"]}, ["t5", "mistral"]),
    ],
)
def test_a_loaded_row_gives_either_field(given, expected):
    load_json([{"repository": KERNELS, "path": PATH, "target": f"{LLAMA}.LlamaMLP"} | given])
    assert families() == expected


def test_a_family_gives_pages_to_its_architectures_and_a_reason_blocks_a_guess():
    load_json(["chatglm", "ChatGLMForCausalLM", "medusa", "Medusa"])
    load_families()
    placed = Architecture.objects.filter(class_path="").values_list("name", "family", "no_family")
    assert set(placed) == {
        ("ChatGLMForCausalLM", "chatglm", ""),
        ("ChatGLMModel", "chatglm", ""),
        ("Medusa", None, "A speculative decoding head."),
    }


def test_a_registrys_module_places_only_what_nothing_else_does():
    load_families()
    pairs = {"llama": "MistralForCausalLM", "commandr": "CommandForCausalLM", "orion": "OrionForCausalLM"}
    load_json([name for pair in pairs.items() for name in pair] + ["orion_quant", "OrionForCausalLM"])
    placed = dict(Architecture.objects.filter(name__in=pairs.values()).values_list("name", "family"))
    assert placed == {
        "MistralForCausalLM": "mistral",
        "CommandForCausalLM": "cohere",
        "OrionForCausalLM": "orion",
    }
    assert new_families() == ["orion"]


@pytest.mark.parametrize("families_first", [True, False])
def test_a_target_in_an_engines_model_module_has_its_family(families_first):
    steps = [load_families, lambda: save(commit(1, scanned(target=VLLM_ATTENTION)))]
    for step in steps if families_first else reversed(steps):
        step()
    assert (families(), Target.objects.get().family_id) == (["cohere"], "cohere")


def test_a_later_fixture_merges_a_new_family_and_a_still_later_one_parts_them():
    load_families()
    save(commit(1, unresolved("glm_remote", "chatglm")))
    assert (families(), new_families()) == (["glm_remote", "chatglm"], ["glm_remote"])

    load_json({"families": [CHATGLM | {"spellings": ["glm-remote"]}]}, shipped=True)
    assert (families(), new_families(), found("family=glm_remote")) == (["chatglm"], [], 1)
    assert not Family.objects.filter(name="glm_remote").exists()

    load_json({"families": [CHATGLM]}, shipped=True)
    assert (families(), new_families()) == (["glm_remote", "chatglm"], ["glm_remote"])


def test_a_package_of_transformers_is_never_another_familys_spelling():
    load_json({"families": [{"name": "zebra", "location": "hub", "spellings": ["llama"]}]})
    save(commit(1, scanned()))
    assert families() == ["llama"]


def test_two_families_that_claim_each_other_become_one():
    pair = [{"name": "yak", "spellings": ["zebu"]}, {"name": "zebu", "spellings": ["yak"]}]
    load_json({"families": pair})
    save(commit(1, unresolved("zebu", "yak")))
    assert families() == ["yak"]


def test_a_bad_family_record_is_refused_with_its_cause():
    with pytest.raises(
        InputError, match=r'"families" entry 1: "location": expected one of transformers, hub'
    ):
        load_json({"families": [{"name": "zebra", "location": "savanna"}]})


def test_a_backup_restores_families_to_the_same_bytes(shared_helper):
    curate("chatglm", "family", note="Remote code.", spellings=["glm3"])
    save(commit(2, unresolved("glm3", "zebra")))
    before = backup()
    empty_the_catalog()
    load_text(before)
    assert backup() == before


@pytest.mark.parametrize("route", ["export", "curation"])
def test_a_curated_family_travels(client, route):
    curate(
        "zebra", "family", location="hub", spellings=["quagga"], architectures=["ZebraModel"], note="Striped."
    )
    text = client.get("/export.json").getvalue() if route == "export" else "".join(curation_json())
    empty_the_catalog()
    load_text(text)
    exported = json.loads(client.get("/export.json").getvalue())["families"]
    assert {"name": "zebra", "location": "hub", "spellings": ["quagga"], "architectures": ["ZebraModel"]} | {
        "note": "Striped."
    } in exported
    assert Architecture.objects.get(name="ZebraModel").family_id == "zebra"


def labelled(**fields):
    row = {
        "id": "kernels-glm",
        "repository": KERNELS,
        "path": PATH,
        "line": 40,
        "written": "layer.attn.forward",
    }
    return load_json({"origin": LABELLED, "patches": [row | fields]}, shipped=True)


def test_a_labelled_row_stays_apart_from_scanned_ones_and_a_later_fixture_replaces_it():
    save(commit(1, unresolved("llama")))
    labelled(families=["t5"])
    labelled(families=["bert"], line=41, commit="abc123")
    added = Patch.objects.get(id="kernels-glm")
    assert (Patch.objects.count(), added.families, added.state) == (2, ["bert"], "current")
    assert added.source_url == f"https://github.com/{KERNELS}/blob/abc123/{PATH}#L41"


def test_a_scan_that_comes_to_see_a_labelled_row_adds_to_its_families():
    labelled(families=["t5"])
    save(commit(1, unresolved("llama")))
    assert families() == ["llama", "t5"]


def test_a_labelled_row_needs_an_id():
    with pytest.raises(InputError, match='"patches" entry 1: "id" is missing'):
        labelled(id=None)
