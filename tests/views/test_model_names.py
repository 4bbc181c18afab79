"""A model's name leads to its patches everywhere, and every page gives the same count."""

import csv
import io
import json
from urllib.parse import quote

import pytest

from tests.factories import KERNELS, commit, curate, load_families, patch, save, scanned, unresolved
from tests.pages import link, text

CHATGLM_ID = "zai-org/chatglm3-6b"
FINE_TUNE = "someone/Mistral-7B-zebrafish-v2"
VLLM_ATTENTION = "vllm.model_executor.models.chatglm.GLMAttention.forward"


@pytest.fixture(autouse=True)
def catalog(sample):
    load_families()
    save(commit(1, unresolved("chatglm", path="export/patcher.py", line=31)), "one/exporter")
    save(commit(1, unresolved("llama", "mistral", "chatglm", path="shard/policy.py", line=52)), "two/sharder")
    on_engine = scanned(target=VLLM_ATTENTION, path="low/serve.py", line=9)
    save(commit(1, unresolved("chatglm", path="low/convert.py", line=73), on_engine), "three/converter")
    curate(patch("T5LayerNorm").id, architectures=["LlamaForCausalLM"])


def test_a_hub_id_and_one_click_show_each_project_with_its_source_line(client):
    page = link(client, f"/patches/?q={CHATGLM_ID}", "ChatGLMModel")
    shown = text(client, page)
    assert "3 projects patch it, in 4 places. Its code lives on the Hub" in shown
    assert "exporter export/patcher.py:31 on Hub code" in shown
    assert "low/serve.py:9 on vLLM" in shown
    assert "sharder shard/policy.py:52 Patches" in shown  # on which code is not known
    assert link(client, page, "low/convert.py:73").endswith(f"/converter/blob/{1:040x}/low/convert.py#L73")


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        ("LlamaForCausalLM", 7),
        ("llamaforcausallm", 7),
        ('"LlamaForCausalLM",', 7),
        ("meta-llama/Llama-3.1-8B", 7),
        ("llama", 6),
        (f"https://huggingface.co/{CHATGLM_ID}", 4),
        ("ChatGLM2", 4),
        (FINE_TUNE, 1),
    ],
)
def test_card_list_matrix_and_exports_give_one_count(client, typed, count):
    path = f"/patches/?q={quote(typed)}"
    page, matrix = client.get(path).context, client.get("/matrix/", {"q": typed}).context["matrix"]
    as_json, as_csv = (client.get(link(client, path, label)).getvalue() for label in ("JSON", "CSV"))
    assert {
        page["model_patch_count"],
        page["total"],
        matrix.patch_count,
        sum(sum(cells) for _, cells in matrix.rows),
        len(json.loads(as_json)["patches"]),
        len(list(csv.DictReader(io.StringIO(as_csv.decode())))),
    } == {count}


@pytest.mark.parametrize("query", ["q=LlamaForCausalLM", "q=chatglm", "family=mistral", "q=sharder"])
def test_each_cell_of_the_matrix_opens_as_many_patches(client, query):
    cells = client.get(f"/matrix/?{query}").text.split('<td class="heat')[1:]
    assert cells
    for cell in cells:
        address, count = cell.split('"')[2].replace("&amp;", "&"), cell.split(">")[2].removesuffix("</a")
        assert client.get(address).context["total"] == int(count)


def test_the_text_matches_are_one_click_away_and_the_apis_q_means_those(client):
    texts = link(client, "/patches/?q=LlamaForCausalLM", "Search for the text instead")
    in_api = client.get("/api/v1/patches/?q=LlamaForCausalLM&role=patch").json()["count"]
    assert client.get(texts).context["total"] == in_api == 2
    assert link(client, texts, "Show the patches of LlamaForCausalLM") == "/patches/?q=LlamaForCausalLM"


@pytest.mark.parametrize("page", ["/patches/", "/architectures/"])
def test_a_projects_tag_leads_to_its_patches_of_that_architecture(client, page):
    tag = link(client, f"{page}?q=LlamaForCausalLM", "Kernels")
    assert tag == f"/patches/?architecture=LlamaForCausalLM&repository={KERNELS}"


@pytest.mark.parametrize(
    "page",
    [
        "/patches/?q=",
        "/architectures/?q=",
        "/matrix/?q=",
        "/changes/?q=",
        "/changes/?architecture=",
        "/audit/?architecture=",
    ],
)
def test_a_page_says_how_it_read_a_name_and_when_it_guessed(client, page):
    known, guessed = text(client, page + CHATGLM_ID), text(client, page + FINE_TUNE)
    assert f"ead as {CHATGLM_ID}, which is ChatGLMModel" in known
    assert "a guess" not in known
    assert "a guess" in guessed
    assert "which is MistralForCausalLM" in guessed


def test_the_audit_remembers_a_guess_in_its_link_but_not_the_typed_name(client):
    response = client.post("/audit/", {"text": "transformers==4.50.0", "architecture": FINE_TUNE})
    assert "zebrafish" not in response.url
    assert "By a guess" in text(client, response.url)
    assert "Click me" not in text(client, "/audit/?architecture=llama&read_as=Click+me")


def test_the_audits_api_takes_a_hub_id(client):
    asked = {"text": "transformers==4.50.0", "architecture": CHATGLM_ID}
    found = client.post("/api/v1/audit/", asked, content_type="application/json").json()
    assert (found["architecture"], found["family"], len(found["patched_by"])) == (
        "ChatGLMModel",
        "chatglm",
        3,
    )


def test_changes_follow_any_family_of_a_named_model(client):
    entries = client.get("/changes/", {"architecture": "mistralai/Mistral-7B-v0.1"}).context["pages"][
        "projects"
    ]
    assert [entry.repository for entry in entries] == ["two/sharder"]


@pytest.mark.parametrize(
    ("typed", "first", "guessed"),
    [
        ("qwen2.5", "Qwen2ForCausalLM", False),
        ("Qwen/Qwen3-30B-A3B", "Qwen3MoeForCausalLM", False),
        ("commandr", "CohereForCausalLM", False),
        ("LlamaModel", "LlamaModel", False),
        (CHATGLM_ID, "ChatGLMModel", False),
        (FINE_TUNE, "MistralForCausalLM", True),
    ],
)
def test_the_best_architecture_comes_first(client, typed, first, guessed):
    found = client.get("/api/v1/architectures/", {"q": typed}).json()
    assert (found["results"][0]["name"], found["read_as"]["guessed"]) == (first, guessed)


def test_a_filter_of_the_api_never_guesses(client):
    assert client.get("/api/v1/patches/", {"model": CHATGLM_ID}).json()["count"] == 4
    assert client.get("/api/v1/patches/", {"model": FINE_TUNE}).status_code == 400


@pytest.mark.parametrize("typed", ["forward", "kernels llama", "LlamaMLP.forward", KERNELS, "Qwen/Qwen3-8B"])
def test_other_words_and_a_repositorys_name_are_searched_as_text(client, typed):
    save(commit(1, scanned()), "Qwen/Qwen3-8B")
    assert client.get("/patches/", {"q": typed}).context["listing"].model is None


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/patches/?q=Qwen/Qwen3-8B", "No known project patches this model"),
        ("/patches/?q=llama&component=trainer", "None of its patches passes these filters"),
        ("/patches/?q=Qwen/Qwen3-8B&match=text", "No row of this list holds the text"),
        ("/patches/?q=kernels bert", "No row of this list holds the text"),
        ("/targets/?q=transformers.BertModel", "No row of this list holds the text"),
        (
            "/architectures/?q=Qwen/Qwen3-8B&patched=true",
            "No architecture of that model passes these filters",
        ),
    ],
)
def test_nothing_matches_never_stands_under_a_match(client, path, words):
    shown = text(client, path)
    assert words in shown
    assert "Nothing matches" not in shown


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/families/ChatGLM3/", "The chatglm family 3 projects patch it"),
        ("/families/chatglm/", "Also spelt chatglm2, chatglm3"),
        ("/architectures/Qwen3MoeForCausalLM/", "As in Qwen/Qwen3-30B-A3B, Qwen/Qwen3-235B-A22B"),
        ("/families/orion/", "where its code lives is not known"),
        ("/architectures/Medusa/", "It belongs to no family. A speculative decoding head."),
        ("/patches/?q=commandr", "“commandr” is another name for the family cohere"),
        ("/patches/?q=sharder", "llama, mistral and 1 more"),
    ],
)
def test_a_page_describes_a_family(client, path, words):
    assert words in text(client, path)
