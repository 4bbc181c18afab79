import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver

from catalog.domain import limits
from catalog.domain.scan import LINK, SUBMODULE, Skipped, Unread
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    TUNER,
    commit,
    curate,
    load_json,
    patch,
    save,
    scanned,
    wheel,
)
from tests.pages import text

pytestmark = pytest.mark.usefixtures("sample")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/", "10 patches 2 repositories"),
        ("/architectures/LlamaForCausalLM/", "2 projects patch it, in 5 places"),
        ("/architectures/LlamaForCausalLM/", "Patches on shared code (1)"),
        ("/data/", "Patches on shared code 1 patch"),
        ("/data/", "TensorRT-LLM 2 architectures"),
        ("/patches/?q=LlamaMLP", "target exists"),
        ("/architectures/llamaforcausallm/", "2 projects patch it"),
        ("/architectures/Qwen3ForCausalLM/", "No known project patches this architecture"),
        ("/architectures/OrionForCausalLM/", "transformers defines no class by exactly this name"),
        ("/architectures/MPTForCausalLM/", "Also spelt MptForCausalLM"),
        ("/families/t5/", "1 project patches it"),
        (f"/repositories/{KERNELS.lower()}/", "Last scanned Never"),
        (f"/repositories/{KERNELS}/files/kernels/patch.py", "5 current patches"),
        (f"/targets/{LLAMA}.LlamaForCausalLM.forward/", "2 projects patch it, in 2 places"),
        ("/targets/transformers.LlamaForCausalLM.forward/", "2 projects patch it"),
        ("/targets/transformers.LlamaForCausalLM/", "1 name inside it is patched"),
        ("/targets/BertModel/", "No known project patches this."),
        ("/patches/?q=T5", "= partial( … (cut)"),
        ("/patches/?q=FlashAttention2", "removed in 4.48.0"),
        ("/patches/?q=LlamaRMSNrom", "Did you mean LlamaRMSNorm?"),
        ("/patches/?q=transformers.BertModel.forward", "Upstream name transformers.BertModel.forward"),
        ("/matrix/", "4 families, 2 repositories"),
        (f"/compare/?repository={KERNELS}&repository={TUNER}", "1 shared target"),
        ("/api/", "/api/v1/patches/"),
    ],
)
def test_a_page_answers_its_question(client, path, words):
    assert words in text(client, path)


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/patches/?family=lama", 400, "Unknown value 'lama'"),
        ("/compare/?repository=no/such", 400, "No repository is named 'no/such'"),
        ("/architectures/NoSuchModel/", 404, "There is no such page"),
        ("/targets/%00/", 404, "There is no such page"),
    ],
)
def test_a_wrong_address_is_explained(client, path, status, words):
    assert words in text(client, path, status)


def test_a_server_error_needs_no_database_and_is_json_for_programs(rf, django_assert_num_queries):
    answer = get_resolver().resolve_error_handler(500)
    with django_assert_num_queries(0):
        page, reply = answer(rf.get("/")), answer(rf.get("/api/v1/patches/"))
    assert (page.status_code, "Nothing was lost" in page.text) == (500, True)
    assert (reply.status_code, reply["Content-Type"]) == (500, "application/json")


def test_an_unknown_host_name_is_explained(client):
    response = client.get("/", headers={"Host": "atlas.example.org"})
    assert (response.status_code, "PATCHATLAS_ALLOWED_HOSTS" in response.text) == (400, True)


def test_a_search_offers_one_architecture_of_a_family_and_each_spelling(client):
    def offered(query):
        return [each.name for each in client.get("/patches/", {"q": query}).context["architectures"]]

    assert offered("kernels llama") == ["LlamaForCausalLM"]
    assert offered("kernels mptforcausallm") == ["MPTForCausalLM", "MptForCausalLM"]


def test_a_patch_names_the_runs_of_releases_that_have_it(client):
    for day, name in enumerate(["Kept", "Kept", "Kept", None, "Kept"], 1):
        save(wheel(f"1.{day}", *([scanned(name, path="kernels/a.py")] if name else []), day=day))
    assert "In releases 1.5 1.1 to 1.3 (3 scanned)" in text(client, patch("Kept").get_absolute_url())


def test_a_comparison_leads_to_an_audit_only_if_each_project_has_a_package(client):
    path = f"/compare/?repository={KERNELS}&repository={TUNER}"
    curate(KERNELS, "repository", distribution="Fast_Kernels")
    assert "Audit them together" not in text(client, path)
    curate(TUNER, "repository", distribution="tuner")
    assert 'href="/audit/?pin=fast-kernels&amp;pin=tuner"' in client.get(path).text


def test_the_page_passes_its_defaults_to_its_json_link_until_they_are_removed(client):
    page = client.get("/patches/?q=mlp&utm_source=x").content.decode()
    assert 'href="/export.json?q=mlp&amp;role=patch&amp;state=current"' in page
    without_role = re.search(r'href="([^"]+)"[^>]*Remove the filter role', page)[1]
    assert (
        'href="/export.json?q=mlp&amp;state=current"'
        in client.get(html.unescape(without_role)).content.decode()
    )


def test_a_repository_shows_its_range_history_and_blind_spots(client):
    save(wheel("1.0", scanned("LlamaModel", path="kernels/old.py"), day=1))
    save(wheel("1.1", scanned(path="kernels/patch.py"), day=2, requires={"transformers": ">=4.50"}))
    save(commit(3, scanned(), unread=(Unread(PATH, 3, "exec"),)))
    page = text(client, f"/repositories/{KERNELS}/")
    for words in (
        "Declares transformers>=4.50",
        "1.1 >=4.50 1 +1 −1",
        "It runs text with exec",
        "at commit 0000000000",
    ):
        assert words in page
    assert re.search(
        "Added.*LlamaMLP.*Dropped.*LlamaModel", text(client, f"/repositories/{KERNELS}/releases/1.1/")
    )


@pytest.mark.parametrize(
    ("declared", "in_full", "in_brief"),
    [
        ("", "transformers", "any"),
        ("!=4.2", "transformers except 4.2", "any except 4.2"),
        (">=4,<5,!=4.1,!=4.2,!=4.3", "transformers>=4,<5 except 4.1, 4.2, 4.3", ">=4,<5 except 3 releases"),
    ],
)
def test_a_declared_range_names_its_excluded_releases_apart(client, declared, in_full, in_brief):
    save(wheel("1.0", scanned(), day=1, requires={"transformers": declared}))
    page = text(client, f"/repositories/{KERNELS}/")
    assert f"Declares {in_full}" in page
    assert f"1.0 {in_brief} 1" in page


def test_the_pages_of_a_release_hold_every_change_with_the_added_first(client, monkeypatch):
    monkeypatch.setattr(limits, "LONG_PAGE_SIZE", 2)
    save(
        wheel("1.0", *(scanned(f"Old{at}", f"A{at}", at + 1, path="kernels/a.py") for at in range(2)), day=1)
    )
    save(
        wheel("1.1", *(scanned(f"New{at}", f"B{at}", at + 1, path="kernels/b.py") for at in range(3)), day=2)
    )
    pages = [text(client, f"/repositories/{KERNELS}/releases/1.1/?page={number}") for number in (1, 2, 3)]
    assert re.findall(r"(?:Old|New)\d", "".join(pages)) == ["New0", "New1", "New2", "Old0", "Old1"]


def test_every_link_leads_somewhere(client):
    save(wheel("1.0", scanned(path="kernels/patch.py")))
    starts = [
        "/",
        "/patches/?role=",
        "/matrix/",
        "/files/",
        "/targets/",
        "/repositories/",
        "/architectures/LlamaForCausalLM/",
    ]
    starts += [
        f"/repositories/{KERNELS}/",
        patch("LlamaMLP").get_absolute_url(),
        f"/targets/{LLAMA}.LlamaMLP/",
    ]
    links = {
        html.unescape(link)
        for path in starts
        for link in re.findall(r'<a [^>]*href="(/[^"#]*)', client.get(path).content.decode())
    }
    assert len(links) > 100
    assert [link for link in sorted(links) if client.get(link).status_code not in (200, 302)] == []


def test_a_hidden_patch_is_nowhere(client):
    load_json([f"{TUNER}:tuner/secret.py: BloomModel.secret = secret_forward"])
    hidden = patch("secret")
    curate(hidden.id, hidden=True)
    lists = [
        "/",
        "/patches/?role=&state=",
        "/files/",
        "/targets/",
        "/matrix/",
        f"/repositories/{TUNER}/",
        "/changes/",
    ]
    lists += [
        "/architectures/BloomModel/",
        "/api/v1/patches/",
        "/api/v1/files/",
        "/api/v1/targets/",
        "/export.json",
        "/export.csv",
    ]
    assert [path for path in lists if b"secret" in client.get(path).getvalue()] == []
    own = [
        hidden.get_absolute_url(),
        hidden.file.get_absolute_url(),
        hidden.target.get_absolute_url(),
        f"/api/v1/patches/{hidden.id}/",
    ]
    assert {client.get(path).status_code for path in own} == {404}
    assert client.get(f"/api/v1/repositories/{TUNER}/").json()["patch_count"] == 4


def test_pages_allow_no_inline_script_or_style(client):
    policy = client.get("/")["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


QUERIES = {
    "/": 10,
    "/patches/": 7,
    "/patches/?q=llama&family=llama": 8,
    "/architectures/": 8,
    "/architectures/LlamaForCausalLM/": 10,
    "/features/": 4,
    "/repositories/": 5,
    f"/repositories/{KERNELS}/": 14,
    f"/repositories/{KERNELS}/files/{PATH}": 5,
    "/files/": 5,
    "/targets/": 5,
    f"/targets/{LLAMA}.LlamaMLP/": 8,
    "/matrix/": 2,
    f"/compare/?repository={KERNELS}&repository={TUNER}": 4,
    "/api/v1/patches/": 4,
    "/api/v1/architectures/": 5,
    "/export.json": 12,
    "/export.csv": 4,
}


def test_query_counts_are_pinned_and_do_not_grow_with_the_rows(client):
    def counts():
        found = {}
        for path in QUERIES:
            with CaptureQueriesContext(connection) as queries:
                client.get(path).getvalue()
            found[path] = sum("SELECT" in query["sql"] for query in queries)
        return found

    few = counts()
    places = [
        f"{KERNELS}:{PATH}",
        f"{TUNER}:tuner/more.py",
        *(f"many/repo{number}:a.py" for number in range(9)),
    ]
    load_json(
        [f"{place}: modeling_llama.LlamaMLP = Other{number}" for place in places for number in range(9)]
    )
    assert few == counts() == QUERIES


@pytest.mark.parametrize(
    ("path", "following"),
    [
        ("/patches/?q=llama&utm_source=x", "/patches/?q=llama&amp;page=2"),
        (f"/repositories/{KERNELS}/files/{PATH}?page=1", "?page=2"),
    ],
)
def test_a_long_list_links_to_its_next_page(client, path, following):
    load_json([f"{KERNELS}:{PATH}: LlamaMLP.part{at} = f" for at in range(limits.LONG_PAGE_SIZE)])
    assert f'rel="next" href="{following}"' in client.get(path).text


def test_every_list_suggests_a_spelling(client):
    assert "Did you mean Kernels?" in text(client, "/repositories/?q=kernles")


def test_links_and_submodules_are_not_counted_as_unreadable_files(client):
    left_out = Skipped("latest", LINK), Skipped("vendor", SUBMODULE)
    save(commit(1, scanned(), skipped=left_out))
    shown = text(client, f"/repositories/{KERNELS}/")
    assert f"2 symbolic links or submodules were not followed latest: {LINK}" in shown
    assert "could not be read" not in shown

    save(commit(2, scanned(), skipped=(Skipped("old.py", "not Python 3"), left_out[0])))
    shown = text(client, f"/repositories/{KERNELS}/")
    assert "1 file could not be read old.py: not Python 3 1 symbolic link or submodule was not" in shown


def test_an_unpatched_upstream_name_is_suggested_without_saying_that_nothing_matches(client):
    shown = text(client, "/targets/?q=transformers.BertModel")
    assert "Upstream name" in shown
    assert "No row of this list holds the text" in shown
