import pytest

from catalog import environment
from catalog.domain.errors import InputError


@pytest.fixture(autouse=True)
def no_given_key(monkeypatch):
    monkeypatch.delenv("PATCHATLAS_SECRET_KEY", raising=False)


def test_the_secret_key_is_made_once_and_only_its_owner_can_read_it(tmp_path):
    key = environment.secret_key(tmp_path)
    assert len(key) > 50 and environment.secret_key(tmp_path) == key
    assert (tmp_path / "secret-key").stat().st_mode & 0o077 == 0


def test_a_key_that_cannot_be_kept_is_explained(tmp_path):
    (tmp_path / "secret-key").mkdir()
    with pytest.raises(InputError, match=r"Is a directory.*set PATCHATLAS_SECRET_KEY"):
        environment.secret_key(tmp_path)
