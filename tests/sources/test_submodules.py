import shutil

import pytest

from catalog.domain.scan import SUBMODULE, Skipped
from catalog.scanner.scan import scan_source
from catalog.sources.opening import open_source
from tests.sources.test_git import git

PATCH = "import transformers\ntransformers.Trainer.log = quiet\n"


@pytest.fixture
def project(tmp_path):
    """A work tree with two submodules that are not checked out, one of them among its tests."""
    folder = tmp_path / "acme"
    folder.mkdir()
    git(folder, "init")
    (folder / "fix.py").write_text(PATCH)
    for path in ("transformers", "tests/data"):
        (folder / path).mkdir(parents=True)
        git(folder, "config", "--file=.gitmodules", f"submodule.{path}.path", path)
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{path}")
    git(folder, "add", "fix.py", ".gitmodules")
    git(folder, "commit", "-m", "Start")
    return folder


@pytest.fixture
def scan(index, tmp_path):
    def scan(place, **options):
        with open_source(str(place), tmp_path) as source:
            return scan_source(source, index, cache=tmp_path / "scans", **options)

    return scan


@pytest.mark.parametrize("kind", ["commit", "folder", "zip", "gztar"])
def test_a_submodule_is_named_and_hides_no_library(project, scan, tmp_path, kind):
    places = {"commit": project / ".git", "folder": project}
    found = scan(places.get(kind) or shutil.make_archive(tmp_path / "out", kind, tmp_path, "acme"))
    assert found.skipped == (Skipped("transformers", SUBMODULE),)
    assert not found.skipped[0].is_unreadable
    assert [patch.target for patch in found.patches] == ["transformers.trainer.Trainer.log"]


def test_one_among_the_tests_is_named_only_with_them(project, scan):
    skipped = scan(project / ".git", include_tests=True).skipped
    assert [each.path for each in skipped] == ["tests/data", "transformers"]


def test_one_that_is_checked_out_is_not_skipped(project, scan):
    scan(project)
    (project / "transformers" / "README").touch()
    assert scan(project).skipped == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_declarations_are_read_however_they_were_saved(project, scan, encoding):
    text = '[submodule "a"]\r\n  PATH="my libs/a/"  ; why\r\n\turl = ../a\r\n#\tpath = old\r\n'
    (project / ".gitmodules").write_bytes(text.encode(encoding))
    assert [each.path for each in scan(project).skipped] == ["my libs/a"]
