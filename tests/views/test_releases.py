"""The release pages, their JSON and CSV, and the timeline on a target's page."""

import csv
import io

import pytest

from catalog.domain.scan import Scan, ScannedPatch, SourceInfo
from catalog.domain.vocabulary import Role, SnapshotKind
from catalog.ingest.scans import save_scan

pytestmark = pytest.mark.django_db

LLAMA = "transformers.models.llama.modeling_llama"
GONE, CHANGED, SAME = (
    f"{LLAMA}.{name}" for name in ("LlamaSdpaAttention", "LlamaAttention.forward", "LlamaMLP")
)
STEP = "?from=4.47.1&to=4.48.0"


def patch(repository, *targets, **facts):
    patches = tuple(
        ScannedPatch("p.py", line, target, target, "transformers", **facts)
        for line, target in enumerate(targets, 1)
    )
    save_scan(repository, Scan(SourceInfo(SnapshotKind.FOLDER), patches))


def changes(client, query=STEP):
    return client.get(f"/api/v1/releases/transformers/changes/{query}").json()


@pytest.fixture
def patched():
    patch("a/one", GONE, CHANGED, SAME, f"{LLAMA}.nn.LayerNorm")
    patch("b/two", CHANGED)
    patch("c/restorer", GONE, role=Role.RESTORE)


def test_targets_are_ranked_by_projects_and_only_patches_count(client, patched):
    found = changes(client)
    assert [(row["target"], row["change"], row["repositories"]) for row in found["results"]] == [
        (CHANGED, "signature", ["a/one", "b/two"]),
        (GONE, "removed", ["a/one"]),
    ]
    assert found["projects"][0] == {"repository": "a/one", "removed": 1, "changed": 1}
    assert (found["checked"], found["unknown"]) == (4, [f"{LLAMA}.nn.LayerNorm"])


def test_page_json_and_csv_agree(client, patched):
    targets = [row["target"] for row in changes(client)["results"]]
    page = client.get(f"/releases/transformers/changes/{STEP}")
    rows = csv.DictReader(io.StringIO(client.get(f"/releases/transformers/changes.csv{STEP}").text))
    assert [row.target for row in page.context["page"]] == [row["target"] for row in rows] == targets
    assert "removed in 4.48.0" in page.text


def test_the_page_narrows_to_one_project(client, patched):
    page = client.get(f"/releases/transformers/changes/{STEP}&repository=B/two")
    assert [row.target for row in page.context["page"]] == [CHANGED]
    assert client.get(f"/releases/transformers/changes/{STEP}&repository=no/such").status_code == 404


def test_json_is_paged(client, patched):
    first = changes(client, f"{STEP}&page_size=1")
    assert [row["target"] for row in client.get(first["next"]).json()["results"]] == [GONE]


def test_a_release_counts_what_it_removed_and_changed(client, patched):
    rows = client.get("/api/v1/releases/transformers/?page_size=1000").json()["results"]
    assert {"version": "4.48.0", "previous": "4.47.1", "removed": 1, "changed": 1, "project_count": 2} in rows
    assert "?from=4.47.1&amp;to=4.48.0" in client.get("/releases/transformers/").text


def test_a_new_patch_shows_at_once(client, patched):
    changes(client)
    patch("d/late", GONE)
    assert "d/late" in [project["repository"] for project in changes(client)["projects"]]


def test_going_back_loses_what_came_later(client, patched):
    [row] = [row for row in changes(client, "?from=4.47.1&to=4.30.0")["results"] if row["target"] == GONE]
    assert (row["change"], row["release"]) == ("removed", "4.35.2")


def test_an_import_path_can_vanish_while_its_target_lives_on(client):
    target = "transformers.integrations.deepspeed.HfDeepSpeedConfig.__init__"
    path = target.replace("integrations.", "")
    patch("a/old", target, import_path=path)
    patch("b/new", target)
    [row] = changes(client, "?from=4.40.2&to=4.57.6")["results"]
    assert (row["import_paths"], row["repositories"]) == ([path], ["a/old"])


def test_the_default_is_the_newest_step(client, index):
    found = changes(client, "")
    assert [found["old"], found["new"]] == index.releases("transformers")[-2:]
    assert "No known patch is affected" in client.get("/releases/transformers/changes/").text


@pytest.mark.parametrize(
    "route", ["/releases/peft/changes/", "/releases/peft/changes.csv", "/api/v1/releases/peft/changes/"]
)
@pytest.mark.parametrize(
    "release", ["9.9", "<b>", "\0", "9" * 5000], ids=["unindexed", "markup", "nul", "huge"]
)
def test_a_release_that_is_not_indexed_is_refused(client, route, release):
    response = client.get(route, {"from": release})
    assert (response.status_code, "is not an indexed release of peft" in response.text) == (400, True)
    assert "html" not in response["Content-Type"] or "“<b>" not in response.text


@pytest.mark.parametrize(
    "route", ["/releases/peft/changes.csv", "/api/v1/releases/peft/changes/", "/api/v1/releases/peft/"]
)
def test_programs_are_told_of_an_unknown_parameter(client, route):
    assert client.get(route, {"form": "1"}).json() == {"form": ["Unknown parameter."]}


def test_only_indexed_libraries_have_pages(client):
    assert 'href="/releases/peft/"' in client.get("/releases/").text
    for route in ("/releases/torch/", "/releases/torch/changes/", "/api/v1/releases/torch/"):
        assert client.get(route).status_code == 404


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (CHANGED, '<code class="added">position_embeddings</code>'),
        ("transformers.models.nezha.modeling_nezha.NezhaModel", "defines nothing else by this name"),
        ("transformers.deepspeed.HfDeepSpeedConfig", "/targets/transformers.integrations.deepspeed.HfDeep"),
        (f"{LLAMA}.LlamaPreTrainedModel._init_weights", f"/targets/{LLAMA}.LlamaModel._init_weights/"),
        ("transformers.modeling_utils.ALL_ATTENTION_FUNCTIONS[sdpa]", "Keys are not indexed"),
    ],
)
def test_a_targets_page_tells_its_history(client, name, words):
    assert words in client.get(f"/targets/{name}/").text.partition('id="upstream"')[2]
