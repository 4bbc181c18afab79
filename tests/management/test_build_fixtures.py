"""`build_fixtures` on one project with a tagged release: its tags, and the check of its switches."""

import json

import pytest
from django.core.management import CommandError, call_command

from tests.factories import KERNELS, feature
from tests.sources.test_git import git
from tests.upstream.wheels import write_wheel

pytestmark = pytest.mark.django_db
PATCHING = """\
from transformers.models.llama import modeling_llama

def apply(use_swiglu=True):
    modeling_llama.LlamaMLP = object
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Run the command with one feature. The tag has `patch.py` as the wheel does, and another `moved.py`."""
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(tmp_path / "wheels"))
    write_wheel(tmp_path / "wheels", "kernels", "1.0", {"patch.py": PATCHING, "moved.py": PATCHING})
    repository, folder = tmp_path / "Kernels", tmp_path / "fixtures"
    (repository / "src/kernels").mkdir(parents=True)
    (repository / "src/kernels/patch.py").write_text(PATCHING)
    (repository / "src/kernels/moved.py").write_text("\n" + PATCHING)
    for step in (["init"], ["add", "."], ["commit", "-m", "Release"], ["tag", "v1.0"], ["tag", "11.0"]):
        git(repository, *step)
    step = {"name": KERNELS, "scanned_at": "2026-03-09T00:00:00Z", "commit": None, "releases": ["1.0"]}
    (folder / "features").mkdir(parents=True)
    (folder / "scan-plan.json").write_text(json.dumps({"repositories": [step]}))
    (folder / "repositories.json").write_text(json.dumps([{"name": KERNELS, "distribution": "kernels"}]))

    def run(*options, place=repository, **said):
        cited = {"read_in": "1.0", "switches": [{"name": "cfg.use-swiglu", "source": "kernels/patch.py:3"}]}
        (folder / "features/acme+Kernels.json").write_text(
            json.dumps({"features": [feature(**cited | said)]})
        )
        call_command("build_fixtures", *options, folder=folder, git=str(place))
        return folder

    return run


@pytest.mark.parametrize("place", ["{}/Kernels", "file://{}/Kernels"])
def test_a_tag_is_kept_for_the_files_that_it_has_as_the_wheel_does(build, tmp_path, place):
    [project] = json.loads((build(place=place.format(tmp_path)) / "tags.json").read_text())["repositories"]
    assert project["tags"] == {"1.0": {"tag": "v1.0", "files": {"kernels/patch.py": "src/kernels/patch.py"}}}


def test_without_a_tag_the_commit_gives_the_same_files_and_the_place_of_the_others(build, tmp_path):
    folder, commit = build(), git(tmp_path / "Kernels", "rev-parse", "HEAD")
    git(tmp_path / "Kernels", "tag", "--delete", "v1.0")
    plan = folder / "scan-plan.json"
    plan.write_text(plan.read_text().replace("null", f'"{commit}"'))
    build("--only", "tags")
    assert json.loads((folder / "tags.json").read_text())["repositories"][0]["tags"] == {
        "1.0": {"tag": commit, "files": {"kernels/patch.py": "src/kernels/patch.py"}},
        "HEAD": {"tag": "HEAD", "files": {"kernels/moved.py": "src/kernels/moved.py"}},
    }


def test_tags_stay_when_their_repository_cannot_be_read(build, tmp_path):
    before = (build() / "tags.json").read_text()
    assert (build("--only", "tags", place=tmp_path / "absent") / "tags.json").read_text() == before


def test_checking_the_switches_alone_writes_nothing(build):
    folder = build("--only", "switches")
    assert sorted(path.name for path in folder.iterdir()) == [
        "features",
        "repositories.json",
        "scan-plan.json",
    ]


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        ({"switches": [{"name": "use_swiglu", "source": "kernels/patch.py:4"}]}, "use_swiglu is not on"),
        ({"switches": [{"name": "use_swiglu", "source": "kernels/gone.py:3"}]}, "use_swiglu is not on"),
        ({"switches": [{"name": "use_swiglu"}]}, "cites no line"),
        ({"source": "kernels/patch.py:5"}, "1.0 has no line kernels/patch.py:5"),
        ({"read_in": None}, '"read_in" is missing'),
    ],
)
def test_a_line_that_is_cited_wrongly_fails_the_build(build, said, fault):
    with pytest.raises(CommandError, match=fault):
        build("--only", "switches", **said)
