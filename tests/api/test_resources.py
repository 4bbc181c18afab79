import csv
import json

import pytest

from catalog.api import serializers
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    ROWS,
    TUNER,
    commit,
    curate,
    feature,
    load_features,
    patch,
    save,
    scanned,
)

pytestmark = pytest.mark.usefixtures("sample")
LISTS = {
    "patches": serializers.PatchSerializer,
    "architectures": serializers.ArchitectureSerializer,
    "repositories": serializers.RepositorySerializer,
    "features": serializers.FeatureSerializer,
    "files": serializers.FileSerializer,
    "targets": serializers.TargetSerializer,
}


def body(response):
    return b"".join(response.streaming_content).decode()


@pytest.mark.parametrize(("name", "shape"), LISTS.items())
def test_objects_are_as_the_schema_says(client, name, shape):
    save(commit(1, scanned()))
    load_features(feature())
    results = client.get(f"/api/v1/{name}/").json()["results"]
    assert results[0].keys() == shape().fields.keys()
    assert shape(data=results, many=True).is_valid(raise_exception=True)


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("", len(ROWS)),
        ("role=patch&state=current", 10),
        ("role=restore&role=bookkeeping", 2),
        ("repository=ACME/kernels&component=norm", 3),
        ("architecture=LlamaForCausalLM", 6),
        ("family=qwen3", 0),
        ("family=none&library=transformers", 2),
        ("target=none", 1),
        ("target=transformers.LlamaForCausalLM.forward", 3),
        ("target=transformers.BertModel.forward", 0),
        (f"path={PATH}", 5),
        ("upstream=removed", 1),
        ("q=llama&sort=-target&evidence=listed&scope=process", 6),
    ],
)
def test_page_api_and_exports_give_the_same_rows(client, query, count):
    ids = [each["id"] for each in client.get(f"/api/v1/patches/?{query}").json()["results"]]
    assert len(ids) == count
    assert [each["id"] for each in json.loads(body(client.get(f"/export.json?{query}")))["patches"]] == ids
    assert [row["id"] for row in csv.DictReader(body(client.get(f"/export.csv?{query}")).splitlines())] == ids
    api_order = "" if "sort=" in query else "&sort=repository"  # the page starts with another
    page = client.get(f"/patches/?{query}&role=&state={api_order}").content.decode()
    assert sorted(ids, key=lambda each: page.index(f"/patches/{each}/")) == ids
    assert page.count('class="replacement"') == count


@pytest.mark.parametrize("path", ["/api/v1/patches/", "/export.json", "/export.csv"])
@pytest.mark.parametrize(
    "query",
    [
        "famly=llama",
        "family=lama",
        "role=hack",
        "repository=no/such",
        "target=no.such",
        "path=no.py",
        "sort=size",
    ],
)
def test_an_unknown_parameter_or_value_is_named(client, path, query):
    response = client.get(f"{path}?{query}")
    name, value = query.split("=")
    assert response.status_code == 400
    assert name == "famly" or value in response.json()[name][0]
    assert list(response.json()) == [name]


def test_pages_link_to_each_other_and_leave_nothing_out(client):
    url, ids = "/api/v1/patches/?page_size=5", []
    while url:
        reply = client.get(url).json()
        ids += [each["id"] for each in reply["results"]]
        url = reply["next"]
    assert len(set(ids)) == reply["count"] == len(ROWS)
    assert "page=2" in reply["previous"]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("page_size=1000", 200),
        ("page_size=1001", 400),
        ("page=0", 400),
        ("page=" + "9" * 30, 404),
        ("q=%00", 400),
    ],
)
def test_paging_has_limits(client, query, status):
    assert client.get(f"/api/v1/patches/?{query}").status_code == status


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ("listed_by=vllm&patched=false", ["MPTForCausalLM", "OrionForCausalLM"]),
        ("listed_by=tensorrt-llm", ["LlamaForCausalLM", "BertForSequenceClassification"]),
        (f"repository={TUNER}&q=causal", ["LlamaForCausalLM"]),
        ("family=none", []),
        ("family=orion", ["OrionForCausalLM"]),
    ],
)
def test_architecture_filters(client, query, names):
    assert [each["name"] for each in client.get(f"/api/v1/architectures/?{query}").json()["results"]] == names


def test_single_objects(client):
    llama = client.get("/api/v1/architectures/LlamaForCausalLM/").json()
    assert (llama["family"], llama["listed_by"], llama["repositories"]) == (
        "llama",
        ["vllm", "tensorrt-llm"],
        [KERNELS, TUNER],
    )
    assert client.get("/api/v1/repositories/ACME/kernels/").json()["patch_count"] == 6
    assert client.get(f"/api/v1/targets/{LLAMA}.LlamaMLP/").json()["repositories"] == [KERNELS]
    assert client.get("/api/v1/targets/transformers.BertModel/").json()["repositories"] == []
    assert client.get(f"/api/v1/patches/{patch('T5').id}/").json()["replacement_cut"] is True
    assert client.get("/api/v1/targets/transformers.NoSuch/").status_code == 404


def test_the_api_is_read_only_and_open_to_other_origins(client):
    assert client.post("/api/v1/patches/").status_code == 405
    assert client.get("/api/v1/schema/")["Access-Control-Allow-Origin"] == "*"
    assert client.options("/export.json", headers={"Access-Control-Request-Method": "GET"}).status_code == 204
    assert "Access-Control-Allow-Origin" not in client.get("/admin/login/")


@pytest.mark.parametrize("path", ["/export.json", "/export.csv"])
def test_an_etag_holds_until_the_catalog_changes(client, path):
    asked = {"If-None-Match": client.get(path)["ETag"]}
    assert client.get(path, headers=asked).status_code == 304
    assert client.get(f"{path}?role=patch", headers=asked).status_code == 200
    curate(patch("LlamaMLP").id, note="New.")
    assert "New." in body(client.get(path, headers=asked))


def test_a_filtered_export_holds_only_what_its_patches_refer_to(client):
    document = json.loads(body(client.get("/export.json?family=t5")))
    assert [len(document[part]) for part in ("repositories", "files", "targets", "families", "patches")] == [
        1
    ] * 5
    assert {each["family"] for each in document["architectures"]} == {"t5"}


def test_the_root_leads_to_every_list(client):
    routes = client.get("/api/v1/").json()
    assert client.get(routes["patches"]).json()["count"] == len(ROWS)
    assert {client.get(url).status_code for name, url in routes.items() if name != "audit"} == {200}


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("architectures/llamaforcausallm/", "Letter case matters"),
        ("patches/nothing/", "No patch has this id"),
        ("nothing/", "no such route"),
        ("releases/peft/?page=99", "The last page is 1."),
    ],
)
def test_a_404_names_its_cause(client, path, words):
    response = client.get(f"/api/v1/{path}")
    assert (response.status_code, words in response.json()["detail"]) == (404, True)
