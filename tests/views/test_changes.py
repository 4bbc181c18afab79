from dataclasses import replace
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from catalog.domain.vocabulary import SnapshotKind
from catalog.ingest.scans import save_scan
from catalog.models import IndexedRelease
from catalog.queries.releases import changes
from catalog.views.changes import ENTRIES_PER_PAGE
from tests.curating import PROJECT, Desk, load_rows, make_curator, patch_of, scan_of, scanned
from tests.factories import LLAMA

pytestmark = pytest.mark.django_db
ATOM = "{http://www.w3.org/2005/Atom}"


def feed(client, query="source=projects", part="title"):
    response = client.get(f"/changes/feed.atom?{query}")
    assert response["Content-Type"].startswith("application/atom+xml")
    return [
        entry.findtext(ATOM + part) for entry in ElementTree.fromstring(response.content).iter(f"{ATOM}entry")
    ]


def test_a_rescan_tells_what_appeared_and_went(client):
    scanned(["LlamaMLP", "LlamaModel"])
    scanned(["LlamaMLP", "LlamaRMSNorm", "LlamaConfig"], day=2)
    scanned(["LlamaMLP", "LlamaRMSNorm", "LlamaConfig"], day=3)

    assert feed(client) == [
        f"{PROJECT} at commit 0202020202: 2 patches appeared, 1 went",
        f"{PROJECT} at commit 0101010101: 2 patches found by a first scan",
    ]
    assert patch_of("LlamaModel").get_absolute_url() in client.get("/changes/").text


def test_lists_older_releases_and_corrections_are_no_news(client):
    load_rows("modeling_llama.LlamaMLP = FastMLP")
    load_rows("modeling_llama.LlamaModel = FastModel")
    scanned(["LlamaMLP"], day=9, version="2.0")
    scanned(["LlamaConfig"], day=1, version="1.0")
    Desk(make_curator("curator")).correct(patch_of("LlamaModel"), state="removed")

    assert feed(client) == []


def test_a_folder_that_is_scanned_again_has_changes_too(client):
    for names in (["LlamaMLP"], [], ["LlamaMLP"]):
        scan = scan_of(names)
        save_scan(PROJECT, replace(scan, source=replace(scan.source, kind=SnapshotKind.FOLDER, ref=None)))

    assert [title.split(": ")[1] for title in feed(client)[:2]] == ["1 patch appeared", "1 patch went"]
    assert len(set(feed(client, part="id"))) == 3


def test_an_upstream_release_that_removed_or_changed_a_patched_target(client):
    load_rows("modeling_llama.LlamaFlashAttention2 = Fast", "modeling_llama.LlamaAttention.forward = forward")

    IndexedRelease.objects.update_or_create(
        library="transformers", version="4.48.0", defaults={"arrived_at": datetime(2025, 1, 10, tzinfo=UTC)}
    )

    assert feed(client, "") == ["transformers 4.48.0: 1 name removed, 1 changed"]
    assert feed(client, f"target={LLAMA}.LlamaFlashAttention2") == ["transformers 4.48.0: 1 name removed"]
    assert feed(client, "", "updated") == ["2025-01-10T00:00:00+00:00"]


def test_an_undated_release_is_on_the_page_and_the_feed_says_so(client):
    load_rows("modeling_llama.LlamaFlashAttention2 = Fast")

    assert "transformers 4.48.0" in client.get("/changes/").text
    assert feed(client, "") == []
    assert "undated entries, which only the page lists: 1." in client.get("/changes/feed.atom").text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"repository={PROJECT.upper()}", {PROJECT}),
        ("architecture=MistralForCausalLM", {"other/project"}),
        (f"target={LLAMA}.LlamaMLP", {PROJECT}),
        (f"repository={PROJECT}&repository=other/project", {PROJECT, "other/project"}),
        (f"repository={PROJECT}&architecture=MistralModel", set()),
    ],
)
def test_the_page_and_its_feed_share_their_filters(client, query, expected):
    scanned(["LlamaMLP"])
    save_scan("other/project", scan_of(["MistralMLP"], family="mistral"))
    page = client.get(f"/changes/?{query}")

    assert {entry.repository for entry in page.context["pages"]["projects"]} == expected
    assert {title.split()[0] for title in feed(client, f"{query}&source=projects")} == expected
    assert 'href="/changes/feed.atom?' in page.text


def test_a_hidden_patch_is_in_neither(client):
    scanned(["LlamaFlashAttention2"])
    Desk(make_curator("curator")).correct(patch_of("Attention2"), hidden="on")

    assert feed(client, "") == []
    assert "Attention2" not in client.get("/changes/").text.replace("<wbr>", "")


@pytest.mark.parametrize(
    "url", ["/changes/?repository=no/such", "/changes/feed.atom?repo=x", "/changes/feed.atom?target=%00"]
)
def test_an_unknown_filter_is_named(client, url):
    response = client.get(url)

    assert (response.status_code, "Unknown" in response.text) == (400, True)


def test_markup_and_control_characters_stay_text(client):
    scanned(["X[<script>\x01]"], target=None, library=None)

    assert "&lt;script&gt;" in feed(client, part="summary")[0]
    assert "<script>\x01" not in client.get("/changes/").text


def test_an_unchanged_feed_is_not_sent_again(client):
    scanned(["LlamaMLP"])
    etag = client.get("/changes/feed.atom")["ETag"]

    assert client.get("/changes/feed.atom", headers={"If-None-Match": etag}).status_code == 304


def test_long_entries_and_long_logs_say_what_they_leave_out(
    client, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setattr(changes, "ROWS_PER_ENTRY", 2)
    for day in range(1, ENTRIES_PER_PAGE + 2):
        scanned([f"Llama{number}" for number in range(3 * day)], day=day)

    assert "And 1 more" in client.get("/changes/").text
    assert len(client.get("/changes/?source=projects&page=2").context["pages"]["projects"]) == 1
    with django_assert_max_num_queries(7):
        client.get("/changes/?page=1")
