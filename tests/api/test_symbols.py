import pytest

pytestmark = pytest.mark.django_db

LLAMA = "transformers.models.llama.modeling_llama"


def test_spans_cover_every_release_in_order(client, index):
    symbol = client.get(f"/api/v1/symbols/{LLAMA}.LlamaFlashAttention2.forward/").json()
    releases = index.releases("transformers")
    spans = [releases[releases.index(s["first"]) : releases.index(s["last"]) + 1] for s in symbol["spans"]]
    assert [release for span in spans for release in span] == releases
    assert (symbol["upstream"], symbol["since"]) == ("removed", "4.48.0")
    assert symbol["spans"][1]["params"][:2] == ["self", "hidden_states"]
    assert (symbol["spans"][-1]["exists"], symbol["spans"][-1]["params"]) == (False, None)


def test_a_function_without_parameters_has_an_empty_list(client):
    symbol = client.get("/api/v1/symbols/transformers.utils.is_torch_available/").json()
    assert symbol["spans"][0]["params"] == []


def test_a_member_of_another_library_is_null(client):
    symbol = client.get(f"/api/v1/symbols/{LLAMA}.nn.LayerNorm/").json()
    assert [span["exists"] for span in symbol["spans"]] == [None]


@pytest.mark.parametrize("name", [f"{LLAMA}.nothing", "heron.nn", "transformers.", "[", "%00", "a" * 600])
def test_a_name_that_no_release_has_is_not_found(client, name):
    assert client.get(f"/api/v1/symbols/{name}/").status_code == 404


def test_a_keyword_that_a_decorator_keeps_alive_is_listed(client):
    spans = client.get("/api/v1/symbols/transformers.Trainer.__init__/").json()["spans"]
    kept = [span for span in spans if "tokenizer" in span["former_keywords"]]
    assert (kept[0]["first"], kept[-1]["last"]) == ("4.46.0", "4.57.6")
    assert "still accepted, as a former keyword: tokenizer" in kept[0]["differences"]


def test_a_changed_body_links_to_upstreams_comparison_on_the_page_too(client):
    name = "transformers.models.llama.modeling_llama.LlamaAttention.forward"
    changes = {
        each["release"]: each for each in client.get(f"/api/v1/symbols/{name}/").json()["body_changes"]
    }
    url = changes["4.48.0"]["url"]
    assert url.startswith("https://github.com/huggingface/transformers/compare/v4.47.1...v4.48.0#diff-")
    assert "4.47.1" not in changes
    assert url in client.get(f"/targets/{name}/").content.decode()
