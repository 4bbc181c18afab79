"""A database that is slow, away or being written to."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection

from catalog.views import overviews, patches
from tests.factories import IN_FORCE, TUNER, load_json, load_sample

ENDLESS = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000000) SELECT max(i) FROM n"
)


def elsewhere(work):
    """On a connection of its own."""

    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def execute(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)


def test_a_slow_query_is_stopped_and_the_next_request_works(transactional_db, client, settings, monkeypatch):
    settings.QUERY_SECONDS = 0.2
    monkeypatch.setattr(overviews, "overview", lambda: execute(ENDLESS))
    stopped = client.get("/")
    assert (stopped.status_code, b"stopped after 0.2 seconds" in stopped.content) == (503, True)
    settings.QUERY_SECONDS = 10
    assert client.get("/patches/").status_code == 200


@pytest.mark.parametrize("path", ["/", "/api/v1/patches/", "/export.csv", "/audit/", "/admin/", "/healthz"])
def test_without_a_database_the_answer_is_503_until_it_is_back(admin_client, path):
    def refuse(*query):
        raise OperationalError("connection refused for user secret-name")

    with connection.execute_wrapper(refuse):
        away = admin_client.get(path)
    assert away.status_code == 503
    assert b"The database does not answer" in away.content
    assert b"secret-name" not in away.content
    assert admin_client.get(path).status_code == 200


def test_a_page_shows_one_state_although_a_load_ends_while_it_is_read(transactional_db, client, monkeypatch):
    load_sample()
    select = patches.Selection

    def load_first(filters):
        elsewhere(lambda: load_json([f"{TUNER}:new.py: LlamaModel.forward = brand_new"]))
        return select(filters)

    with monkeypatch.context() as during:
        during.setattr(patches, "Selection", load_first)
        assert f"<b>{IN_FORCE}</b> patches" in client.get("/patches/").content.decode()
    assert f"<b>{IN_FORCE + 1}</b> patches" in client.get("/patches/").content.decode()


@pytest.mark.postgresql
def test_a_connection_lost_in_the_middle_of_a_request_is_replaced(transactional_db, client, monkeypatch):
    with monkeypatch.context() as during:
        during.setattr(
            overviews, "overview", lambda: execute("SELECT pg_terminate_backend(pg_backend_pid())")
        )
        lost = client.get("/")
    assert (lost.status_code, lost["Retry-After"]) == (503, "5")
    assert client.get("/").status_code == 200


@pytest.mark.parametrize("path", ["/export.json", "/export.csv"])
def test_an_export_has_begun_before_it_can_lose_the_database(db, client, monkeypatch, path):
    def gone():
        raise OperationalError("the server closed the connection")

    monkeypatch.setattr("catalog.queries.exports.streams.consistent_reads", gone)
    pieces = iter(client.get(path))
    assert next(pieces) == b""
    with pytest.raises(OperationalError):
        next(pieces)
