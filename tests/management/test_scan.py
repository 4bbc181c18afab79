import io
import json

import pytest
from django.core.management import CommandError, call_command

from catalog.models import Patch
from tests.sources.test_git import git

pytestmark = pytest.mark.django_db

FIX = """from transformers import Trainer
def fix(fused, net):
    if fused:
        Trainer.log = quiet
    type(net).forward = fast
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "fix.py").write_text(FIX)
    (tmp_path / "broken.py").write_text("def")
    return str(tmp_path)


def scan(*arguments):
    output = io.StringIO()
    call_command("scan", *arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_json_has_the_documented_fields(project):
    result = json.loads(scan(project, "--json"))
    documented = {
        "path": "fix.py",
        "line": 4,
        "statement": None,
        "written": "Trainer.log",
        "target": "transformers.trainer.Trainer.log",
        "library": "transformers",
        "family": None,
        "component": "trainer",
        "role": "patch",
        "scope": "process",
        "replacement": "quiet",
        "evidence": "scanned",
    }
    assert documented.items() <= result["patches"][0].items()
    assert [file["path"] for file in result["skipped"]] == ["broken.py"]


def test_the_table_shows_conditions_and_what_is_unknown(project):
    lines = [" ".join(line.split()) for line in scan(project).splitlines()]
    assert lines[:4] == [
        "fix.py",
        "4 patch transformers.trainer.Trainer.log <- quiet",
        "when fused is on",
        "5 patch type(net).forward (unresolved) <- fast",
    ]
    assert lines[-2].startswith("Skipped broken.py: syntax error at line 1")
    assert "2 process-wide, of which 1 unresolved" in lines[-1]


def test_saving_twice_adds_each_patch_once(project):
    scan(project)
    assert not Patch.objects.exists()
    for _ in range(2):
        scan(project, "--save", "acme/fast")
    assert Patch.objects.count() == 2


def test_bad_input_is_one_message_and_status_2(tmp_path):
    with pytest.raises(CommandError, match="does not exist") as error:
        scan(str(tmp_path / "nothing"))
    assert error.value.returncode == 2


def test_several_sources_give_a_line_of_json_each_in_their_order(project):
    sources = [f"{project}/fix.py", project, f"{project}/broken.py"]
    alone = scan(sources[1], "--json")
    lines = scan(*sources, "--json").splitlines()
    assert lines[1] == alone.strip()
    counts = [(len(each["patches"]), len(each["skipped"])) for each in map(json.loads, lines)]
    assert counts == [(2, 0), (2, 1), (0, 1)]


def test_a_cached_commit_answers_only_for_that_commit_and_choice_of_files(project, tmp_path):
    def commit(name):
        (tmp_path / name).write_text(FIX)
        git(tmp_path, "add", ".")
        git(tmp_path, "commit", "-m", name)

    def files(*options):
        found = json.loads(scan(str(tmp_path / ".git"), "--json", *options))
        return sorted({patch["path"] for patch in found["patches"]})

    git(tmp_path, "init")
    commit("test_fix.py")
    assert files() == files() == ["fix.py"]
    assert files("--include-tests") == ["fix.py", "test_fix.py"]
    commit("more.py")
    assert files() == ["fix.py", "more.py"]


def test_a_terminal_shows_progress_unless_the_scan_is_cached(project, tmp_path, monkeypatch):
    def shown():
        messages = io.StringIO()
        call_command("scan", project, stdout=io.StringIO(), stderr=messages)
        return messages.getvalue()

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "shown-once"\n')
    first, second = shown(), shown()
    assert "Scanning shown-once" in first
    assert "100%" in first
    assert "Opening" in second
    assert "Scanning" not in second


def test_several_tables_are_headed_by_their_sources(project):
    lines = scan(project, f"{project}/fix.py").splitlines()
    assert [line for line in lines if line.startswith("==")] == [f"== {project}", f"== {project}/fix.py"]


@pytest.mark.parametrize("option", ["--save", "--commit"])
def test_an_option_for_one_source_is_refused_with_several(project, option):
    with pytest.raises(CommandError, match=f"{option} goes with one source") as raised:
        scan(project, project, option, "acme/fast")
    assert raised.value.returncode == 2


def test_the_table_says_which_models_a_patch_is_for_and_which_are_new(tmp_path):
    code = "def fix(net):\n    if net.config.model_type in ('chatglm', 'zorb'):\n        net.forward = fast"
    (tmp_path / "fix.py").write_text(code)
    lines = [line.strip() for line in scan(str(tmp_path)).splitlines()]
    assert "for chatglm, zorb" in lines
    assert "New families, which no fixture knows: zorb" in lines
