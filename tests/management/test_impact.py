"""`impact`, and what `audit` shares with it: a library's own source, `--since`, `--fail-on` and Markdown."""

import io
import json
import shutil
import venv
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from catalog.audit import checking
from catalog.audit.reports import impact
from catalog.models import CatalogState, Repository
from catalog.queries import symbols
from tests.audit.stocked import save
from tests.factories import load_json
from tests.management.libraries import LAYERS, RELEASES, TRAINERS, checkout, ship_tiny_index, write_files
from tests.management.test_audit import install
from tests.upstream.wheels import write_wheel

ZORB = """
from transformers import layers
from transformers.layers import rotate
def forward(self, x):
    return rotate(x)
layers.Norm.forward = forward
layers.Gate = FastGate
"""
QUILL = """
from transformers import layers
from transformers.layers import Legacy
layers.Norm = FastNorm
"""
RENAME = ("def rotate", "def turn")


@pytest.fixture(autouse=True)
def tiny(db, tmp_path, settings, monkeypatch):
    index = ship_tiny_index(tmp_path, settings, monkeypatch)
    save(index, "zorb", "0.9", QUILL, "zorb")
    save(index, "zorb", "1.0", ZORB, "zorb")
    save(index, "quill", "0.3", QUILL, "quill", declares="<2")
    yield index
    symbols._opened.cache_clear()


def run(command, *arguments):
    output, status = io.StringIO(), 0
    try:
        call_command(command, *map(str, arguments), stdout=output, stderr=io.StringIO())
    except SystemExit as stop:
        status = stop.code
    return status, output.getvalue()


def report(command, *arguments):
    status, text = run(command, *arguments, "--format", "json")
    return status, json.loads(text)


def effects(*arguments):
    status, found = report("impact", *arguments)
    return status, [
        (project["repository"], each["effect"], each["line"])
        for project in found["projects"]
        for each in project["findings"]
    ]


def only_behind_an_option(monkeypatch):
    check = checking.check_package

    def marked(package, at):
        feature = {"feature": "norm", "feature_title": "fused-norm"}
        return [replace(each, by_default=False, **feature) for each in check(package, at)]

    monkeypatch.setattr(checking, "check_package", marked)
    monkeypatch.setattr(impact, "check_package", marked)


def test_a_renamed_function_breaks_those_who_import_it(tmp_path):
    source = checkout(tmp_path, *RENAME)
    assert effects(source) == (1, [("acme/zorb", "breaks", 2)])
    text = run("impact", source)[1]
    assert text.startswith("From transformers 2.0 to 2.1.0.dev0, the change breaks 1 line in 1 project.")
    assert "differs from 2.0 in 1 module" in text and "zorb/patch.py:2" in text
    assert "transformers.layers.rotate is gone: acme/zorb" in text


def test_a_renamed_class_silences_the_patch_that_swaps_it(tmp_path):
    assert effects(checkout(tmp_path, "class Gate", "class Door")) == (1, [("acme/zorb", "silences", 6)])


def test_an_unchanged_checkout_passes_and_says_what_was_left_out(tmp_path):
    load_json([{"name": "only/listed"}])
    status, found = report("impact", checkout(tmp_path))
    assert (status, found["library"], found["since"], found["projects"]) == (0, "transformers", "2.0", [])
    assert found["verdict"].startswith("No known patch is broken or silenced")
    assert "Left out: 1 error that transformers 2.0 has too." in found["unchecked"]
    assert "No release or commit is scanned of only/listed." in found["unchecked"]


def test_another_body_leaves_a_copy_behind_and_does_not_fail(tmp_path, tiny):
    wrapper = "from transformers.layers import Norm\nold = Norm.forward\n"
    save(tiny, "heron", "1", wrapper + "def new(self, x): return old(self, x)\nNorm.forward = new\n", "heron")
    assert effects(checkout(tmp_path, "x / 2", "x / 3")) == (0, [("acme/zorb", "leaves-behind", 5)])
    status, found = report("impact", checkout(tmp_path, "x / 2", "x / 3"))
    changes = [(each["name"], each["change"], each["repositories"]) for each in found["changes"]]
    assert (status, changes) == (
        0,
        [("transformers.layers.Norm.forward", "body", ["acme/heron", "acme/zorb"])],
    )


def test_a_new_required_parameter_breaks_the_replacement_that_calls_it(tmp_path):
    assert effects(checkout(tmp_path, "rotate(x)", "rotate(x, base)")) == (1, [("acme/zorb", "breaks", 4)])


def test_a_comment_changes_nothing(tmp_path):
    assert report("impact", checkout(tmp_path, "x / 2", "x / 2  # half"))[1]["changes"] == []


def test_the_stored_index_is_left_alone(tmp_path, settings):
    def stored():
        return (settings.HOME / "symbols.sqlite").read_bytes(), CatalogState.objects.get().shared_index

    before, source = stored(), checkout(tmp_path, *RENAME)
    write_wheel(tmp_path / "wheels", "transformers", "1.5", RELEASES["1.0"])
    assert run("impact", source, "--since", "1.5")[0] == run("audit", source, "zorb==1.0")[0] == 1
    assert stored() == before


@pytest.mark.parametrize("form", ["package folder", "wheel", "sdist", "pin"])
def test_every_form_of_the_source_gives_the_same(tmp_path, form):
    folder = checkout(tmp_path, *RENAME)
    files = RELEASES["2.0"] | {"layers.py": LAYERS.replace(*RENAME)}
    source = {
        "package folder": folder / "src/transformers",
        "wheel": write_wheel(tmp_path / "wheels", "transformers", "2.1", files),
        "sdist": shutil.make_archive(tmp_path / "sdist", "gztar", tmp_path, "transformers"),
        "pin": "transformers==2.1",
    }[form]
    assert effects(source) == (1, [("acme/zorb", "breaks", 2)])


def test_an_edit_under_an_indexed_version_is_compared_with_that_release(tmp_path):
    status, found = report("impact", checkout(tmp_path, *RENAME, version="2.0"))
    assert (status, found["since"], found["version"]) == (1, "2.0", "2.0+local")


def test_the_local_label_does_not_change_a_version_test(tmp_path, tiny):
    guarded = "import transformers\nfrom packaging.version import Version\n"
    guarded += f'if Version(transformers.__version__) > Version("2.0"):\n    {QUILL.split(chr(10))[2]}\n'
    save(tiny, "heron", "1", guarded + "transformers.layers.Norm = FastNorm\n", "heron")
    assert effects(checkout(tmp_path, version="2.0")) == (0, [])
    assert effects(checkout(tmp_path, version="2.1"))[1] == [("acme/heron", "breaks", 4)]


def test_an_indexed_release_is_compared_with_the_one_before_and_a_range_is_marked():
    status, found = report("impact", "transformers==2.0")
    [project] = found["projects"]
    assert (status, found["since"], project["repository"]) == (1, "1.0", "acme/quill")
    assert project["excluding_range"] == "<2"
    assert "quill 0.3 (declares only transformers<2): breaks 1" in run("impact", "transformers==2.0")[1]


def test_since_widens_the_step(tmp_path):
    found = effects(checkout(tmp_path, *RENAME), "--since", "transformers==1.0")[1]
    assert found == [("acme/quill", "breaks", 2), ("acme/zorb", "breaks", 2)]


def test_a_file_that_cannot_be_parsed_is_in_the_verdict(tmp_path):
    found = report("impact", checkout(tmp_path, "class Gate", "class ("))[1]
    assert found["verdict"].endswith("1 changed file could not be read.")
    assert found["unchecked"][0].startswith("The names in transformers/layers.py stay unknown")


def test_what_is_not_by_default_is_marked_and_counted_apart(tmp_path, monkeypatch):
    only_behind_an_option(monkeypatch)
    status, text = run("impact", checkout(tmp_path, *RENAME))
    assert status == 1 and "no known patch is affected by default. Behind an option" in text
    assert "breaks: fused-norm" in text and "missing-import, not by default" in text


def test_markdown_opens_with_the_verdict_and_links_to_the_line(tmp_path):
    tags = {"1.0": {"tag": "v1.0", "files": {"zorb/patch.py": "src/zorb/patch.py"}}}
    Repository.objects.filter(name="acme/zorb").update(url="https://github.com/acme/zorb", tags=tags)
    link = "[`zorb/patch.py:2`](https://github.com/acme/zorb/blob/v1.0/src/zorb/patch.py#L2)"
    source = checkout(tmp_path, *RENAME)
    text = run("impact", source, "--format", "markdown")[1]
    assert text.startswith("**From transformers 2.0") and "| acme/zorb | 1.0 | 1 |" in text
    assert "<details><summary>acme/zorb 1.0: breaks 1</summary>" in text and link in text
    text = run("audit", source, "zorb==1.0", "--format", "markdown")[1]
    assert text.startswith("**1 error") and link in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no/such"], "neither a folder, a file nor NAME==VERSION"),
        (["zorb==1.0"], "zorb is not an indexed library. The index has transformers, trl"),
        (["transformers==9"], "Could not download transformers==9"),
        (["transformers==1.0"], "No release of transformers before 1.0 is indexed"),
        (["transformers==2.0", "--since", "old"], "--since takes a version of transformers"),
        (["transformers==2.0", "--since", "trl==0.1"], "--since takes a version of transformers"),
    ],
)
def test_bad_input_is_one_message_and_status_two(arguments, message):
    with pytest.raises(CommandError, match=message) as raised:
        run("impact", *arguments)
    assert raised.value.returncode == 2


def test_a_patching_packages_own_folder_named_transformers_is_no_library(tmp_path):
    folder = write_files(tmp_path / "zorb/transformers", {"__init__.py": "", "patch.py": QUILL})
    with pytest.raises(CommandError, match="is not the source of an indexed library"):
        run("impact", folder)
    assert "too few of that library's modules" in run("audit", folder)[1]


def test_in_an_audit_a_checkout_stands_for_its_library(tmp_path):
    status, found = report("audit", checkout(tmp_path, *RENAME), "zorb==1.0")
    assert (status, [each["kind"] for each in found["findings"]]) == (1, ["missing-import"])
    assert found["packages"][0]["checked_as"] == "2.1.0.dev0"
    assert "patchatlas impact" in run("audit", checkout(tmp_path))[1]


def test_a_pin_beats_a_checkout_and_says_so(tmp_path):
    status, text = run("audit", checkout(tmp_path, *RENAME), "zorb==1.0", "transformers==2.0")
    assert status == 0 and "is not checked, since transformers==2.0 is given too" in text


def test_two_sources_of_one_library_are_refused(tmp_path):
    with pytest.raises(CommandError, match="a second source of transformers"):
        run("audit", checkout(tmp_path / "a"), checkout(tmp_path / "b"))


def test_an_editable_library_is_read_from_its_checkout(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = tmp_path.glob("env/lib/python*/site-packages")
    origin = {"url": checkout(tmp_path, *RENAME).as_uri(), "dir_info": {"editable": True}}
    install(site, "transformers", "2.0", {"transformers-2.0.dist-info/direct_url.json": json.dumps(origin)})
    install(site, "zorb", "1.0", {})
    assert run("audit", "--python", tmp_path / "env")[0] == 1


def test_a_library_that_patches_is_both_indexed_and_scanned(tmp_path, tiny):
    save(tiny, "heron", "1", "from trl.trainers import Trainer\nTrainer.step = step\n", "heron")
    project = '[project]\nname = "trl"\ndependencies = ["transformers"]'
    files = TRAINERS | {"__init__.py": "", "trainers.py": "", "patch.py": QUILL}
    inside = {f"trl/{path}": text for path, text in files.items()}
    folder = write_files(tmp_path / "trl", inside | {"pyproject.toml": project, "VERSION": "0.2.dev0\n"})
    found = report("audit", folder, checkout(tmp_path), "heron==1")[1]
    causes = {(each["package"], each["cause"]) for each in found["findings"]}
    assert causes == {("trl", "transformers.layers.Legacy"), ("heron", "trl.trainers.Trainer")}


def test_since_leaves_only_new_findings_in_the_verdict_and_the_status(tmp_path):
    stack = ("zorb==0.9", "transformers==2.0")
    assert run("audit", *stack, "--since", "transformers==1.0")[0] == 1
    status, found = report("audit", checkout(tmp_path), "zorb==0.9", "--since", "transformers==2.0")
    assert (status, found["findings"]) == (0, [])
    assert found["verdict"].startswith("No known")
    assert found["verdict"].endswith("Only what is new since transformers 2.0 is counted.")


@pytest.mark.parametrize(
    ("since", "message"),
    [
        ("zorb==0.9", "--since takes NAME==VERSION of an indexed library"),
        ("transformers", "--since takes NAME==VERSION of an indexed library"),
        ("trl==0.1", "the stack names no version of trl"),
    ],
)
def test_since_needs_a_release_of_a_library_in_the_stack(since, message):
    with pytest.raises(CommandError, match=message):
        run("audit", "zorb==1.0", "--since", since)


def test_a_warning_fails_only_when_asked(tmp_path):
    stack = (checkout(tmp_path, "class Gate", "class Door"), "zorb==1.0")
    assert (run("audit", *stack)[0], run("audit", *stack, "--fail-on", "warning")[0]) == (0, 1)


def test_an_error_that_is_not_by_default_fails_only_when_asked(monkeypatch):
    only_behind_an_option(monkeypatch)
    stack = ("zorb==0.9", "transformers==2.0")
    status, text = run("audit", *stack)
    assert status == 0 and "missing-import error, not by default" in text
    status, text = run("audit", *stack, "--fail-on", "warning", "--format", "markdown")
    assert status == 1 and "*(not by default)*" in text
