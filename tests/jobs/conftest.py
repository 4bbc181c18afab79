import pytest

from tests.jobs.world import Workers, World


@pytest.fixture
def world(tmp_path, monkeypatch, settings):
    return World(tmp_path, monkeypatch, settings)


@pytest.fixture
def workers(world, transactional_db, tmp_path):
    with Workers(tmp_path / "worker-home") as started:
        yield started
