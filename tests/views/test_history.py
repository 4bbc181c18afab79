"""What the site answers while the catalog lacks its history."""

import pytest

from catalog.domain import limits
from catalog.ingest.transaction import writing
from catalog.middleware import history
from catalog.models import CatalogState
from catalog.queries.shipped import WITHOUT_HISTORY
from catalog.status import Flag
from tests.factories import KERNELS


@pytest.fixture(autouse=True)
def _without_history(db, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_SECONDS", 0)
    with writing():
        CatalogState.objects.update(shipped=WITHOUT_HISTORY)
    Flag.MERGING.set()


@pytest.mark.parametrize(
    "path",
    [
        "/audit/?p=kernels==5.0",
        f"/repositories/{KERNELS}/grid/",
        f"/families/llama/strips/{KERNELS}/",
        "/changes/",
        "/changes/feed.atom",
        "/export.json",
        "/export.csv",
        "/releases/transformers/",
        "/releases/transformers/changes/",
        "/releases/transformers/changes.csv",
        "/api/v1/releases/transformers/",
        "/api/v1/releases/transformers/changes/",
        "/patches/removedpatch/",
        "/api/v1/patches/removedpatch/",
    ],
)
def test_an_answer_that_needs_history_is_put_off(client, path):
    response = client.get(path)
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "History is still being loaded" in response.text


@pytest.mark.parametrize("path", ["/audit/", "/api/v1/audit/"])
def test_a_paste_is_not_audited(client, path):
    response = client.post(path, {"text": "kernels==5.0"}, content_type="application/json")
    assert (response.status_code, "History is still being loaded" in response.text) == (503, True)


def test_a_request_waits_for_the_history_and_then_gets_its_answer(client, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_SECONDS", 60)
    monkeypatch.setattr(history.time, "sleep", lambda seconds: CatalogState.objects.update(shipped=""))
    response = client.post("/api/v1/audit/", {"text": "kernels==5.0"}, content_type="application/json")
    assert (response.status_code, "Catalog-Notice" in response) == (200, False)


def test_other_answers_of_the_api_carry_the_notice_until_the_history_is_in(client):
    response = client.get("/api/v1/patches/")
    assert (response.status_code, response["Catalog-Notice"][:29]) == (200, "History is still being loaded")
    CatalogState.objects.update(shipped="")
    assert "Catalog-Notice" not in client.get("/api/v1/patches/")


def test_where_nothing_loads_the_history_pages_say_what_to_run(client):
    Flag.MERGING.set(False)
    assert "lacks its history" in client.get("/").text
    assert client.get("/healthz").json()["outdated"]
