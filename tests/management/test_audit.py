import io
import json
import sys
import venv

import pytest
from django.core.management import CommandError, call_command

from catalog.queries import symbols
from tests.audit.stocked import FLASH, GATE, TRACEBACK, stock
from tests.factories import load_json
from tests.upstream.wheels import write_wheel


@pytest.fixture(autouse=True)
def catalog(db, index, tmp_path, monkeypatch):
    stock(index)
    monkeypatch.setenv("PATCHATLAS_WHEEL_CACHE", str(tmp_path / "wheels"))


def run(*arguments):
    output, status = io.StringIO(), 0
    try:
        call_command("audit", *map(str, arguments), stdout=output, stderr=io.StringIO())
    except SystemExit as stop:
        status = stop.code
    return status, output.getvalue()


def checked(*arguments):
    packages = json.loads(run(*arguments, "--json")[1])["packages"]
    return {each["name"]: each["checked_as"] for each in packages if each["checked"]}


def install(site, name, version, files, needs=""):
    info = f"{name}-{version}.dist-info"
    metadata = f"Name: {name}\nVersion: {version}\n" + (needs and f"Requires-Dist: {needs}\n")
    for path, text in (files | {f"{info}/METADATA": metadata, f"{info}/RECORD": "\n".join(files)}).items():
        (site / path).parent.mkdir(exist_ok=True)
        (site / path).write_text(text)


def test_the_status_is_one_only_for_an_error():
    status, report = run("zorb-kernels==1.0", "transformers==4.50.0")
    assert status == 1
    assert report.startswith("2 errors with transformers 4.50.0.\nUpgrade zorb-kernels to 2.0.")
    assert "zorb/patch.py:3" in report and "Not checked" in report
    assert run("zorb-kernels==2.0", "quill==0.3", "transformers==4.49.0")[0] == 0
    assert run("zorb-kernels==1.0", "transformers==4.50.0", "--architecture", "gemma")[0] == 0


def test_a_pin_that_the_catalog_lacks_is_scanned(tmp_path):
    write_wheel(tmp_path / "wheels", "heron", "0.1", {"patch.py": FLASH})
    assert run("heron==0.1", "transformers==4.50.0", "torch==2.6.0")[0] == 1


def test_an_upstream_release_that_the_index_lacks_is_indexed(tmp_path, settings):
    settings.HOME = tmp_path
    write_wheel(tmp_path / "wheels", "transformers", "9.0", {})
    try:
        assert checked("zorb-kernels==2.0", "transformers==9.0")["transformers"] == "9.0"
    finally:
        symbols._opened.cache_clear()


def test_a_folder_is_a_package(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "mine"\nversion = "0.1"')
    (tmp_path / "patch.py").write_text(FLASH)
    status, report = run(tmp_path, "transformers==4.50.0")
    assert status == 1 and "patch.py:4  mine 0.1" in report


def test_a_file_is_read_however_it_was_saved_and_only_known_packages_are_scanned(tmp_path):
    write_wheel(tmp_path / "wheels", "quill", "0.4", {"patch.py": GATE})
    write_wheel(tmp_path / "wheels", "heron", "0.1", {"patch.py": FLASH})
    (tmp_path / "base.txt").write_text("transformers==4.50.0")
    (tmp_path / "all.txt").write_text("-r base.txt\r\n-r all.txt\r\nquill==0.4\r\nheron==0.1\r\n", "utf-16")
    assert checked(tmp_path / "all.txt") == {"transformers": "4.50.0", "quill": "0.4"}
    assert checked(tmp_path / "all.txt", "transformers==4.49.0")["transformers"] == "4.49.0"


def test_a_locked_package_that_depends_on_transformers_is_scanned(tmp_path, monkeypatch):
    write_wheel(tmp_path / "wheels", "heron", "0.1", {"patch.py": FLASH})
    lock = b'[[package]]\nname = "heron"\nversion = "0.1"\ndependencies = [{ name = "transformers" }]'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lock)))
    assert checked("-")["heron"] == "0.1"


def test_a_listed_release_that_cannot_be_had_is_said_to_be_unchecked(tmp_path):
    (tmp_path / "freeze.txt").write_text("quill==0.9\ntransformers==4.49.0")
    assert "Not checked: quill 0.9." in run(tmp_path / "freeze.txt")[1]


def test_an_environment_is_read_from_its_files_and_none_of_it_runs(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [site] = tmp_path.glob("env/lib/python*/site-packages")
    alarm = f"import pathlib; pathlib.Path({str(tmp_path / 'ran')!r}).touch()\n"
    install(site, "transformers", "4.50.0", {"start.pth": alarm, "sitecustomize.py": alarm})
    install(site, "heron", "0.1", {"heron/__init__.py": alarm + FLASH}, "transformers>=4")
    install(site, "otter", "0.1", {"otter/__init__.py": FLASH}, "numpy")
    install(site, "quill", "0.3", {})
    expected = {"transformers": "4.50.0", "heron": "0.1", "quill": "0.3"}
    assert (
        checked("--python", tmp_path / "env/bin/python") == checked("--python", tmp_path / "env") == expected
    )
    assert not (tmp_path / "ran").exists()


def test_an_installed_fork_is_not_taken_for_its_origin(tmp_path):
    load_json([{"name": "zoo/Quill", "import_packages": ["quill"]}])
    venv.create(tmp_path / "env", symlinks=True)
    [site] = tmp_path.glob("env/lib/python*/site-packages")
    install(site, "transformers", "4.50.0", {})
    install(site, "quill", "0.3", {"quill/__init__.py": FLASH})
    origin = {"url": "https://github.com/zoo/Quill.git", "vcs_info": {"vcs": "git"}}
    (next(site.glob("quill-*.dist-info")) / "direct_url.json").write_text(json.dumps(origin))
    findings = json.loads(run("--python", tmp_path / "env", "--json")[1])["findings"]
    assert {each["package"] for each in findings} == {"zoo-quill"}


def test_a_model_is_named_by_its_hub_id():
    found = json.loads(run("quill==0.3", "--architecture", "Qwen/Qwen3-8B", "--json")[1])
    assert (found["architecture"], found["family"]) == ("Qwen3ForCausalLM", "qwen3")


def test_with_no_argument_it_is_the_running_environment():
    assert "django" in [each["name"] for each in json.loads(run("--json")[1])["packages"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["freeze.txt"], "neither a file, a folder nor NAME==VERSION"),
        (["quill==latest"], "neither a file"),
        (["quill==0.9"], "Could not download quill==0.9"),
        (["--python", "/no/python"], "neither a Python interpreter"),
        (["quill==0.3", "--architecture", "Nothing"], "no architecture or family"),
        (["/dev/null"], "no package, version, model or error was recognised"),
    ],
)
def test_bad_input_is_one_message_and_status_two(arguments, message):
    with pytest.raises(CommandError, match=message) as raised:
        run(*arguments)
    assert raised.value.returncode == 2


def test_constraints_pin_only_what_is_required(tmp_path):
    (tmp_path / "pins.txt").write_text("transformers==4.47.1\nzorb-kernels==1.1\nquill==0.3")
    (tmp_path / "needs.txt").write_text("-c pins.txt\nzorb-kernels")
    assert checked(tmp_path / "needs.txt") == {"transformers": "4.47.1", "zorb-kernels": "1.1"}


def test_an_included_url_is_refused(tmp_path):
    (tmp_path / "needs.txt").write_text("-r https://files.example/base.txt\nzorb-kernels")
    with pytest.raises(CommandError, match="includes a URL, which is not fetched"):
        run(tmp_path / "needs.txt")


def test_a_bare_import_name_stands_for_its_distribution():
    assert checked("zorb", "transformers==4.50.0")["zorb-kernels"] == "2.0"


def test_an_error_without_versions_is_summed_up_once(tmp_path):
    (tmp_path / "error.txt").write_text("NameError: name 'LlamaFlashAttention2' is not defined")
    report = run(tmp_path / "error.txt")[1]
    assert report.count("1 project patched it.") == 1 and "forward in zorb/patch.py:" in report


def test_a_pinned_package_that_the_traceback_passes_through_is_checked(tmp_path):
    write_wheel(tmp_path / "wheels", "heron", "0.1", {"patch.py": FLASH})
    traceback = TRACEBACK.replace("zorb/", "heron/")
    (tmp_path / "report.txt").write_text(f"{traceback}\nheron==0.1\ntransformers==4.50.0")
    status, printed = run(tmp_path / "report.txt", "--json")
    assert status == 1 and json.loads(printed)["diagnosis"]["package"] == "heron"


def test_a_file_that_cannot_be_read_is_named_in_the_verdict(tmp_path):
    write_wheel(tmp_path / "wheels", "heron", "0.1", {"patch.py": "def ("})
    verdict = run("heron==0.1", "transformers==4.50.0")[1]
    assert "No known problem" not in verdict and "Could not be read: heron/patch.py (" in verdict
