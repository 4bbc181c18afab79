import gzip

import pytest
from django.http import HttpResponse
from django.test import Client

from catalog.middleware import caching
from catalog.models import CatalogState
from tests.factories import curate, patch

pytestmark = pytest.mark.usefixtures("sample")

PUBLIC = ["/", "/patches/?q=llama", "/api/v1/patches/", "/changes/feed.atom", "/export.csv", "/sitemap.xml"]


def test_a_repeated_request_costs_one_query_and_keeps_its_headers(client, django_assert_num_queries):
    first = client.get("/patches/?q=llama")
    with django_assert_num_queries(1):
        second = client.get("/patches/?q=llama")
    assert (second.content, dict(second.headers)) == (first.content, dict(first.headers))
    assert second["Cache-Control"] == "no-cache"


def test_an_etag_holds_until_the_catalog_changes(client):
    etags = {path: client.get(path)["ETag"] for path in PUBLIC}

    def statuses():
        return {client.get(path, headers={"If-None-Match": etag}).status_code for path, etag in etags.items()}

    assert statuses() == {304}
    curate(patch("LlamaMLP").id, note="Changed.")
    assert statuses() == {200}


def test_an_edit_shows_at_once_in_every_process():
    processes, mlp = [Client(), Client()], patch("LlamaMLP")  # each client has middleware of its own
    paths = ["/patches/?q=llama", "/api/v1/patches/", mlp.get_absolute_url()]
    assert not any(b"Curated" in each.get(path).content for each in processes for path in paths)
    curate(mlp.id, replacement="Curated")
    assert all(b"Curated" in each.get(path).content for each in processes for path in paths)


def test_the_etag_changes_with_the_product_and_the_symbol_index(client, monkeypatch, index):
    etags = [client.get("/")["ETag"]]
    CatalogState.objects.update(shared_index=index.fingerprint)
    etags.append(client.get("/")["ETag"])
    monkeypatch.setattr(caching, "code_stamp", lambda: "upgraded")
    assert len({*etags, client.get("/")["ETag"]}) == 3


def test_each_client_gets_the_encoding_and_host_that_it_asked_for(client, settings):
    settings.ALLOWED_HOSTS = ["testserver", "mirror.example"]
    path = "/api/v1/patches/?page_size=1"
    packed = client.get(path, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.content) == client.get(path).content
    assert "//mirror.example/" in client.get(path, headers={"Host": "mirror.example"}).json()["next"]
    assert client.get(path, headers={"Host": "other.example"}).status_code == 400


@pytest.mark.parametrize(
    "path",
    ["/admin/", "/admin/login/", "/audit/?pin=transformers==4.57.1", "/healthz", "/patches/?role=x"],
)
def test_private_pages_and_errors_are_never_kept(admin_client, monkeypatch, path):
    kept = []
    monkeypatch.setattr(caching.RecentResponses, "keep", lambda self, key, response: kept.append(key))
    assert "ETag" not in admin_client.get(path)
    assert kept == []


def test_a_curator_sees_the_same_public_pages_as_anyone(admin_client):
    for path in ("/", "/patches/", patch("LlamaMLP").get_absolute_url()):
        assert admin_client.get(path).content == Client().get(path).content


def test_the_memory_is_bounded_and_drops_the_least_recently_used():
    recent = caching.RecentResponses(100_000)
    for number in range(50):
        recent.keep(str(number), HttpResponse(b"x" * 10_000))
        assert recent.get("0") is not None
    recent.keep("huge", HttpResponse(b"x" * 90_000))
    assert recent.size <= 100_000
    assert [recent.get(key) is not None for key in ("1", "49", "huge")] == [False, True, False]


def test_static_files_are_named_with_the_code_stamp(client):
    address = f"/static/atlas.css?v={caching.code_stamp()}"
    assert address in client.get("/").content.decode()
    response = client.get(address)
    assert (response.status_code, response["Cache-Control"]) == (200, "max-age=86400, public")
    assert response.getvalue()
