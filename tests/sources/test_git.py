import os
import subprocess

import pytest

from catalog.domain.errors import InputError
from catalog.domain.scan import LINK
from catalog.sources.git import checked_url, newest_commit
from catalog.sources.opening import open_source
from tests.sources.test_opening import contents


def git(folder, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    environment = os.environ | {"GIT_COMMITTER_DATE": "2025-03-04T12:00:00Z"}
    done = subprocess.run(
        ["git", "-C", folder, *who, *arguments], check=True, capture_output=True, env=environment
    )
    return done.stdout.decode().strip()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "acme"
    folder.mkdir()
    git(folder, "init")
    (folder / "link.py").symlink_to("a.py")
    for text in ("old", "new"):
        (folder / "a.py").write_text(text)
        git(folder, "add", ".")
        git(folder, "commit", "-m", text)
        git(folder, "tag", text)
    (folder / "a.py").write_text("uncommitted")
    return folder


def read(text, **options):
    with open_source(str(text), None, **options) as opened:
        return opened.info, contents(opened)


def test_a_git_directory_is_read_at_its_head(repository):
    info, found = read(repository / ".git")
    assert found == {"a.py": b"new", "link.py": LINK}
    assert (info.kind, info.ref, info.date) == ("commit", git(repository, "rev-parse", "HEAD"), "2025-03-04")


def test_a_work_tree_is_a_folder_unless_a_commit_is_named(repository):
    assert read(repository)[1]["a.py"] == b"uncommitted"
    assert read(repository, commit="old")[1]["a.py"] == b"old"


def test_a_url_is_fetched_at_a_commit(repository):
    old = git(repository, "rev-parse", "old")
    assert read(repository.as_uri())[1]["a.py"] == b"new"
    assert read(repository.as_uri(), commit=old)[0].ref == old
    assert newest_commit(repository.as_uri()) == git(repository, "rev-parse", "HEAD")


def test_a_partial_clone_is_never_completed(repository, tmp_path):
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--bare", "--filter=blob:none", repository.as_uri(), "partial")
    assert read(tmp_path / "partial")[1]["a.py"] == "absent from this copy of the repository"


@pytest.mark.parametrize("commit", ["no-such-tag", "--output=x", "old..new", "a b"])
def test_a_bad_commit_is_refused(repository, commit):
    with pytest.raises(InputError, match="commit"):
        read(repository / ".git", commit=commit)


def test_a_failed_fetch_names_the_cause(tmp_path):
    with pytest.raises(InputError, match="No git repository was found at file:"):
        read((tmp_path / "nothing").as_uri())


@pytest.mark.parametrize(
    "url", ["--upload-pack=x", "ext::x", "ssh://-oOption/x", "git@host.invalid:-x", "https://a b"]
)
def test_no_url_can_become_an_option_or_a_command(url):
    with pytest.raises(InputError, match="not a git URL"):
        checked_url(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://forge.invalid/a/b",
        "https://other.invalid/a/b",
        "https://forge.invalid.other.invalid/a/b",
        "https://forge.invalid:secret@other.invalid/a/b",
        "https://forge.invalid:8080/a/b",
        "git@forge.invalid:a/b",
        "file:///a/b",
    ],
)
def test_named_hosts_admit_only_plain_https(url):
    assert checked_url("https://forge.invalid/a/b.git", ["forge.invalid"]) == "https://forge.invalid/a/b.git"
    with pytest.raises(InputError, match="only https URLs on") as refusal:
        checked_url(url, ["forge.invalid"])
    assert "secret" not in str(refusal.value)
