"""Newer shipped files, merged into a catalog that holds older ones."""

import json
import shutil

import pytest

from catalog import locations
from catalog.ingest.loading import load_shipped, load_shipped_if_newer
from catalog.models import Change
from catalog.queries.shipped import is_outdated
from tests.factories import (
    backup,
    curate,
    empty_the_catalog,
    feature,
    load_sample,
    load_text,
    patch,
    save,
)
from tests.installations import release, write_fixtures
from tests.management.test_load_and_export import run

pytestmark = pytest.mark.django_db


@pytest.fixture
def upgrade(tmp_path, index, monkeypatch):
    """Ship two releases. Calling it ships one more between them, and a feature."""
    old = write_fixtures(
        tmp_path / "old", index, release(1, "LlamaMLP"), release(3, "LlamaMLP", "LlamaModel")
    )
    new = shutil.copytree(old, tmp_path / "new")
    write_fixtures(new, index, release(2, "LlamaMLP", "LlamaModel"), features=[feature()])
    monkeypatch.setattr(locations, "FIXTURES", old)
    return lambda: monkeypatch.setattr(locations, "FIXTURES", new)


def history():
    return sorted(Change.objects.values_list("snapshot__ref", "patch__written", "what", "witnessed"))


def test_an_upgraded_catalog_equals_a_fresh_one(upgrade):
    load_shipped()
    assert history() == [("3.0", "modeling_llama.LlamaModel", "appeared", False)]
    upgrade()
    assert is_outdated()
    load_shipped_if_newer()
    assert history() == [("2.0", "modeling_llama.LlamaModel", "appeared", False)]
    upgraded = backup()
    assert (is_outdated(), load_shipped_if_newer()) == (False, None)
    empty_the_catalog()
    load_shipped()
    assert json.loads(backup()) == json.loads(upgraded)


def test_decisions_and_own_scans_outlive_the_merge(upgrade):
    load_shipped()
    curate(patch("LlamaMLP").id, note="Checked.")
    curate("acme/Kernels", "repository", license="BSD")
    save(release(4, "LlamaMLP"))
    upgrade()
    load_shipped_if_newer()
    mlp = patch("LlamaMLP")
    assert (mlp.note, mlp.repository.license, mlp.feature_id) == ("Checked.", "BSD", "kernels-fast-mlp")
    assert ("4.0", "modeling_llama.LlamaModel", "went", True) in history()


def test_a_dry_run_leaves_the_catalog_outdated(upgrade):
    load_shipped()
    upgrade()
    assert "Features: 1 added" in run("load", "--if-newer", "--dry-run")
    assert is_outdated()


def test_a_restored_backup_is_brought_up_to_date_but_own_lists_are_left_alone(upgrade):
    load_shipped()
    old = backup()
    empty_the_catalog()
    upgrade()
    load_sample()
    assert not is_outdated()
    load_text(old)
    assert is_outdated()


def test_an_audit_first_merges_what_is_newer(upgrade):
    load_shipped()
    upgrade()
    answer = json.loads(run("audit", "--json", "kernels==2.0", "transformers==4.57.1"))
    assert [each["checked_as"] for each in answer["packages"] if each["name"] == "kernels"] == ["2.0"]
    assert not is_outdated()
