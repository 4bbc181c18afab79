import json

import pytest

from catalog.models import Architecture, Edit, Override, Patch
from tests.curating import PATCHES, PROJECT, form_in, load_rows, messages_in, patch_of, scanned
from tests.factories import LLAMA, load_json

MISTRAL_NORM = "transformers.models.mistral.modeling_mistral.MistralRMSNorm"


def exported(client, patch):
    patches = json.loads(b"".join(client.get("/export.json").streaming_content))["patches"]
    return next((each for each in patches if each["id"] == patch.id), None)


def test_a_correction_reaches_the_export_and_outlives_a_load(desk, patch):
    said = {
        "role": "own",
        "note": "Two\nlines <b>",
        "reason": "Fused kernel",
        "upstream_url": "https://example.org/pull/1",
        "unneeded_since": "transformers 4.52.0",
    }
    desk.correct(patch, **said, verified="on", why="Read the source")
    load_rows("modeling_llama.LlamaMLP = FastMLP")

    assert exported(desk, patch).items() >= (said | {"verified": True}).items()
    assert set(Override.objects.values_list("author", "reason")) == {("first", "Read the source")}
    assert Edit.objects.get().steps.count() == 6


def test_saving_an_untouched_form_changes_nothing(desk, patch):
    desk.correct(patch, note="Two\r\nlines", architectures=["MistralModel", "GemmaModel"])
    response = desk.correct(patch)

    assert "Nothing was changed" in messages_in(response)
    assert Edit.objects.count() == 1


def test_family_and_component_follow_a_new_target(desk, patch):
    desk.correct(patch, target=MISTRAL_NORM)

    patch.refresh_from_db()
    assert (patch.target_id, patch.family_id, patch.component) == (MISTRAL_NORM, "mistral", "norm")
    assert [override.field for override in Override.objects.all()] == ["target"]


def test_the_old_family_can_be_kept_under_a_new_target(desk, patch):
    desk.correct(patch, target=MISTRAL_NORM)
    desk.correct(patch, family="llama")

    assert patch_of("LlamaMLP").family_id == "llama"


def test_a_target_is_stored_under_its_canonical_name(desk, patch):
    desk.correct(patch, target="transformers.PreTrainedModel.from_pretrained")

    assert patch_of("LlamaMLP").target_id == "transformers.modeling_utils.PreTrainedModel.from_pretrained"


def test_a_target_that_never_existed_draws_a_warning(desk, patch):
    assert "No indexed release has" in messages_in(desk.correct(patch, target=f"{LLAMA}.LlamaMPL"))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("target", "two words"),
        ("target", "LlamaMLP"),
        ("role", "hero"),
        ("family", "no_such_family"),
        ("architectures", "NoSuchModel"),
        ("upstream_url", "javascript:alert(1)"),
        ("note", "x" * 10_001),
        ("note", "a\0b"),
        ("written", ""),
        ("line", "0"),
        ("seen", "[1"),
    ],
)
def test_a_bad_value_is_refused_and_the_rest_stays_typed(desk, patch, field, value):
    response = desk.correct(patch, reason="Typed with care", **{field: value})

    assert response.context["errors"]
    assert form_in(response)["reason"] == ["Typed with care"]
    assert not Override.objects.exists()


def test_a_hidden_patch_leaves_the_site_and_stays_in_the_admin(desk, patch):
    desk.correct(patch, hidden="on")

    assert exported(desk, patch) is None
    assert desk.get(patch.get_absolute_url()).status_code == 404
    assert desk.listed(f"{PATCHES}?hidden__exact=1") == [patch]
    assert desk.get(f"{PATCHES}{patch.id}/delete/").status_code == 403


def test_a_linked_patch_counts_for_the_architecture(desk, patch):
    desk.correct(patch, architectures=["BertModel"])

    assert Architecture.objects.get(name="BertModel").repositories == [PROJECT]


def test_the_derived_value_is_shown_and_can_be_restored(desk, patch):
    page = desk.correct(patch, component="loss", _continue="1")
    assert "Derived: <code>mlp</code>" in page.text

    desk.correct(patch, reset_component="on")
    assert patch_of("LlamaMLP").component == "mlp"
    assert not Override.objects.exists()


def test_a_reset_beats_shipped_curation_even_after_a_load(desk, patch):
    shipped = {"curation": [{"subject": "patch", "key": patch.id, "field": "role", "value": "own"}]}
    load_json(shipped, shipped=True)
    desk.correct(patch, reset_role="on")
    load_json(shipped, shipped=True)

    assert patch_of("LlamaMLP").role == "patch"


def test_two_curators_who_change_different_fields_keep_both(desk, other_desk, patch):
    url = f"{PATCHES}{patch.id}/change/"
    stale = desk.form_at(url)
    other_desk.correct(patch, role="own")
    response = desk.save(url, stale, note="Mine")

    patch.refresh_from_db()
    assert (patch.role, patch.note) == ("own", "Mine")
    assert "someone else changed the role" in messages_in(response)


def test_the_same_field_is_overwritten_only_after_a_warning(desk, other_desk, patch):
    url = f"{PATCHES}{patch.id}/change/"
    stale = desk.form_at(url)
    other_desk.correct(patch, note="Theirs", role="own")

    warned = desk.save(url, stale, note="Mine")
    assert "second changed this to “Theirs”" in warned.text
    assert patch_of("LlamaMLP").note == "Theirs"

    desk.save(url, form_in(warned))
    patch.refresh_from_db()
    assert (patch.role, patch.note) == ("own", "Mine")


def test_saving_goes_on_to_the_next_in_the_queue_and_then_to_the_list(desk, patch):
    queue = desk.listed(f"{PATCHES}?queue=unconfirmed")
    url = f"{PATCHES}{queue[0].id}/change/?_changelist_filters=queue%3Dunconfirmed"
    for following in queue[1:]:
        url = desk.save(url, verified="on", _next="1").redirect_chain[-1][0]
        assert url.startswith(f"{PATCHES}{following.id}/change/")

    assert desk.save(url, verified="on", _next="1").redirect_chain[-1][0] == f"{PATCHES}?queue=unconfirmed"
    assert Patch.objects.filter(verified=True).count() == 3


def add(desk, **fields):
    return desk.save(f"{PATCHES}add/", **{"repository": PROJECT, "path": "fastllm/patch.py"} | fields)


def test_an_added_patch_is_derived_from_its_line(desk, patch):
    add(desk, statement="modeling_qwen2.Qwen2Attention.forward = fast_forward", line="7", note="By hand")

    added = patch_of("Qwen2Attention.forward")
    assert (added.family_id, added.component, added.line, added.note) == ("qwen2", "attention", 7, "By hand")
    assert added not in desk.listed(f"{PATCHES}?queue=new")


def test_a_patch_added_by_its_target_is_confirmed_by_a_later_scan(desk, patch):
    add(desk, target=f"{LLAMA}.LlamaAttention", component="loss")
    added = patch_of("LlamaAttention")
    scanned(["LlamaAttention"])

    added.refresh_from_db()
    assert (added.evidence, added.component) == ("scanned", "loss")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"statement": "modeling_llama.LlamaMLP = FastMLP"}, "already has this patch"),
        ({"statement": "print(1)"}, "expected an assignment"),
        ({}, "or else the target"),
        ({"statement": "a.b = c", "path": "../x.py"}, "inside the repository"),
    ],
)
def test_a_bad_addition_says_why(desk, patch, fields, message):
    assert message in add(desk, **fields).text
    assert Patch.objects.count() == 3
    assert not Edit.objects.exists()


@pytest.mark.parametrize(
    "query", ["rmsnorm", "acme FASTNORM", "transformers.models.llama.modeling_llama.LlamaRMSNorm"]
)
def test_search_finds_parts_of_names(desk, patch, query):
    assert desk.listed(f"{PATCHES}?q={query}") == [patch_of("LlamaRMSNorm")]


def test_search_finds_an_id(desk, patch):
    assert desk.listed(f"{PATCHES}?q={patch.id}") == [patch]


@pytest.mark.parametrize(
    ("field", "term", "first"),
    [
        ("family", "qwen3_moe", "qwen3_moe"),
        ("architectures", "llamaforcausal", "LlamaForCausalLM"),
        ("target", "llamamlp", f"{LLAMA}.LlamaMLP"),
        ("repository", "fast", PROJECT),
    ],
)
def test_autocomplete(desk, patch, field, term, first):
    query = {"app_label": "catalog", "model_name": "patch", "field_name": field, "term": term}
    assert desk.get("/admin/autocomplete/", query).json()["results"][0]["id"] == first


def test_counts_beside_a_filter_follow_the_other_filters(desk, patch):
    page = desk.get(f"{PATCHES}?_facets=True&component__exact=mlp").text

    assert "llama (1)" in page
    assert f"{PROJECT} (1)" in page
