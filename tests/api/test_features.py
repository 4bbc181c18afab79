import pytest

from tests.factories import TUNER, curate, feature, load_features, patch

MLP, NORM, LOSS = "kernels-fast-mlp", "kernels-norm", "tuner-packing"


@pytest.fixture(autouse=True)
def features(sample):
    norm = {"title": "Ascend norm", "purpose": "hardware", "hardware": "npu", "trigger": "import"}
    packing = {
        "title": "Sample packing",
        "summary": "Joins short texts.",
        "switches": [{"name": "use_packs"}],
    }
    load_features(
        feature(),
        feature(NORM, **norm, summary="Calls the vendor's.", switches=[], rules=[{"target": "*RMSNorm"}]),
        feature(LOSS, **packing, repository=TUNER, rules=[{"replacement": "tuned_*"}]),
    )


def results(client, path):
    return client.get(f"/api/v1/{path}").json()["results"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=sample packing", {LOSS}),
        ("q=use_swiglu", {MLP}),
        ("q=short texts", {LOSS}),
        ("purpose=speed", {MLP, LOSS}),
        ("hardware=npu", {NORM}),
        ("trigger=import", {NORM}),
    ],
)
def test_features_and_their_patches_answer_alike(client, query, expected):
    assert {each["id"] for each in results(client, f"features/?{query}")} == expected
    assert {each["feature"] for each in results(client, f"patches/?{query}")} == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("hardware=none", {MLP, LOSS}),
        ("family=qwen3_moe", {NORM}),
        ("architecture=Qwen3MoeForCausalLM", {NORM}),
        (f"repository={TUNER}", {LOSS}),
    ],
)
def test_features_are_filtered(client, query, expected):
    assert {each["id"] for each in results(client, f"features/?{query}")} == expected


def test_a_features_count_is_the_length_of_its_list(client):
    for each in results(client, "features/"):
        found = results(client, f"patches/?feature={each['id']}&role=patch&state=current")
        assert len(found) == each["patch_count"] > 0


def test_a_feature_is_model_written_until_verified_and_gone_when_hidden(client):
    address = f"/api/v1/features/{MLP}/"
    assert client.get(address).json()["model_written"]
    curate(MLP, "feature", verified=True)
    assert not client.get(address).json()["model_written"]
    curate(MLP, "feature", hidden=True)
    assert client.get(address).status_code == 404
    assert client.get(f"/api/v1/patches/?feature={MLP}").status_code == 400
    assert MLP not in client.get("/export.json").getvalue().decode()


def test_the_common_order_starts_with_what_most_people_meet(client):
    curate(MLP, "feature", trigger="unused")
    found = results(client, "patches/?sort=common&role=patch")
    assert found[0]["id"] == patch("tuned_forward").id
    assert [each["feature"] for each in found[-5:]] == [NORM, NORM, None, MLP, MLP]
    assert found[-3]["target"] is None
