"""The release pages, their JSON and CSV, and the timeline on a target's page."""

import csv
import io
import re

import pytest

from catalog.domain.scan import Scan, ScannedPatch, SourceInfo
from catalog.domain.vocabulary import Role, SnapshotKind
from catalog.ingest.scans import save_scan
from tests.audit.stocked import GATE, save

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
    counts = {"removed": 1, "changed": 1, "rewritten": 0, "project_count": 2}
    assert {"version": "4.48.0", "previous": "4.47.1", **counts} in rows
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
    page = client.get("/releases/transformers/changes/?from=4.40.2&to=4.57.6").text
    assert re.search(r'1 of <a href="/patches/[^"]*">2</a>', page)


def test_the_list_the_step_and_the_change_log_agree(client, patched):
    # This path goes in 5.2.0, while its target lives on.
    path = "transformers.models.qwen2_5_vl.modeling_qwen2_5_vl.Qwen2RMSNorm.forward"
    patch("d/path", "transformers.models.qwen2.modeling_qwen2.Qwen2RMSNorm.forward", import_path=path)
    rows = client.get("/api/v1/releases/transformers/?page_size=1000").json()["results"]
    listed = {row["version"]: row["removed"] + row["changed"] for row in rows if row["project_count"]}
    entries = client.get("/changes/?source=upstream").context["pages"]["upstream"].paginator.object_list
    assert listed == {entry.version: len(entry.all_changes) for entry in entries}
    assert listed == {version: changes(client, f"?to={version}")["count"] for version in listed}
    own = client.get("/changes/?source=upstream&repository=d/path").context["pages"]["upstream"]
    assert [entry.version for entry in own] == ["5.2.0"]


def test_a_step_over_several_releases_dates_each_difference(client, patched):
    query = "?from=4.40.2&to=4.57.6"
    [row] = [row for row in changes(client, query)["results"] if row["target"] == CHANGED]
    dated = {step["release"]: " ".join(step["differences"]) for step in row["steps"]}
    assert "position_embeddings" in dated["4.48.0"] and "past_key_values" in dated["4.56.0"]
    page = client.get(f"/releases/transformers/changes/{query}").text
    assert "changed in 4.48.0" in page and "changed in 4.56.0" in page


def test_imports_count_in_older_releases_too_unless_they_are_guarded(client, index):
    name, line = "transformers.cache_utils.HybridCache", "from transformers.cache_utils import HybridCache\n"
    tested = "import transformers\nfrom packaging.version import Version\n"
    tested += f'if Version(transformers.__version__) < Version("5"):\n    {line}'
    save(index, "zorb", "1.0", line + GATE, "zorb")
    save(index, "zorb", "2.0", GATE, "zorb")
    save(
        index, "quill", "1.0", f"try:\n    {line}except ImportError:\n    HybridCache = None\n{GATE}", "quill"
    )
    save(index, "heron", "1.0", tested + GATE, "heron")
    query = "?from=4.57.6&to=5.0.0"
    [row] = changes(client, query)["results"]
    assert (row["target"], row["repositories"], row["patch_count"]) == (name, ["acme/zorb"], 0)
    assert row["imports"] == [{"repository": "acme/zorb", "releases": ["1.0"], "current": False}]
    page = client.get(f"/releases/transformers/changes/{query}&repository=acme/zorb").text
    assert "in 1.0, not in its newest" in page and "every scanned release" in page
    assert "Imported by some version of" in client.get("/changes/?repository=acme/zorb").text
    assert "Imported by" not in client.get("/changes/?repository=acme/quill").text


def test_rewritten_functions_are_listed_apart(client):
    patch("a/one", f"{LLAMA}.LlamaMLP.forward")
    assert (changes(client, "?from=4.46.3&to=4.47.0")["rewritten"], changes(client)["count"]) == (1, 0)
    query = "?from=4.46.3&to=4.48.0&change=body"
    assert [(row["change"], row["release"]) for row in changes(client, query)["results"]] == [
        ("body", "4.47.0")
    ]
    assert "1 rewritten function" in client.get(f"/releases/transformers/changes/{query}").text


@pytest.mark.parametrize(
    "route", ["/releases/peft/changes/", "/releases/peft/changes.csv", "/api/v1/releases/peft/changes/"]
)
def test_an_unknown_kind_of_change_is_refused(client, route):
    response = client.get(route, {"change": "renamed"})
    assert (response.status_code, "is none of removed, signature, body" in response.text) == (400, True)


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
    [message] = client.get(route, {"form": "1"}).json()["form"]
    assert message.startswith("Unknown parameter. Choose from ")


def test_only_indexed_libraries_have_pages(client):
    assert 'href="/releases/peft/"' in client.get("/releases/").text
    for route in ("/releases/numpy/", "/releases/numpy/changes/", "/api/v1/releases/numpy/"):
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
