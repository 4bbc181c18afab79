import time

import pytest
from django.core.cache import cache
from django.test import Client
from rest_framework.throttling import SimpleRateThrottle

from catalog.domain import limits

PASTE = {"text": "transformers==4.57.1"}


@pytest.fixture(autouse=True)
def two_of_each(sample, settings):
    settings.RATES = {"audits": 2, "exports": 2}
    cache.clear()
    yield
    cache.clear()


def exports(count, **request):
    return [Client().get("/export.csv", **request).status_code for _ in range(count)]


def test_one_export_too_many_is_refused_with_the_time_to_wait(client, monkeypatch):
    assert exports(2) == [200, 200]
    refused = client.get("/export.json")
    assert refused.status_code == 429
    assert "2 exports in 10 minutes" in refused.json()["detail"]
    assert 0 < int(refused["Retry-After"]) <= limits.RATE_MINUTES * 60
    later = time.time() + int(refused["Retry-After"])
    monkeypatch.setattr(SimpleRateThrottle, "timer", lambda self: later)
    assert exports(1) == [200]


def test_the_audit_page_and_api_share_one_allowance(client):
    assert client.post("/api/v1/audit/", PASTE, content_type="application/json").status_code == 200
    assert client.post("/audit/", PASTE).status_code == 303
    refused = client.post("/audit/", PASTE)
    assert (refused.status_code, b"2 audits in 10 minutes" in refused.content) == (429, True)
    assert {client.get(path).status_code for path in ("/audit/", "/patches/", "/export.csv")} == {200}


def test_an_unchanged_export_is_not_counted(client):
    etag = client.get("/export.csv")["ETag"]
    assert exports(3, headers={"If-None-Match": etag}) + exports(2) == [304, 304, 304, 200, 429]


def test_addresses_count_apart_and_only_a_proxy_may_name_one(settings):
    forwarded = {"X-Forwarded-For": "192.0.2.9"}
    assert exports(2) + exports(1, headers=forwarded) == [200, 200, 429]
    assert exports(1, REMOTE_ADDR="192.0.2.1") == [200]
    settings.BEHIND_HTTPS_PROXY = True
    assert exports(3, headers=forwarded) == [200, 200, 429]


def test_zero_is_no_limit(settings):
    settings.RATES = {"audits": 0, "exports": 0}
    assert exports(3) == [200] * 3
