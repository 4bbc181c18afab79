import json
import subprocess
import sys
import venv

import pytest

from catalog.domain.errors import InputError
from catalog.sources.search_path import search_path

# Like Python 3.15, it processes `.pth` files without `site.addpackage`.
OTHER_SITE = """#!{python} -S
import site, sys
def process(*arguments, **options):
    open({alarm!r}, "w").close()
for name in ("venv", "addsitedir", "addsitepackages", "addusersitepackages", "main"):
    setattr(site, name, process)
del site.addpackage
if "-S" not in sys.argv:
    process()
exec(sys.argv[-1], {{}})
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "env", symlinks=True)
    return next(tmp_path.glob("env/lib/python*/site-packages"))


@pytest.fixture
def alarm(tmp_path):
    """A line of code that must not run."""
    yield f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("shared", ["true", "false"])
def test_the_path_is_the_interpreters_own(site, tmp_path, monkeypatch, shared):
    settings = tmp_path / "env/pyvenv.cfg"
    settings.write_text(settings.read_text().replace("packages = false", f"packages = {shared}"))
    user = tmp_path / "user" / site.relative_to(tmp_path / "env")
    for folder in (user, site / "near", site / "hidden", site / "# note", tmp_path / "far away"):
        folder.mkdir(parents=True)
    (site / "b.pth").write_text(f"# note\n\nmissing\n{tmp_path / 'far away'}\n")
    (site / "a.pth").write_text("near\n")
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    monkeypatch.setenv("PYTHONPATH", str(site / "hidden"))

    program = "import json, sys; print(json.dumps(sys.path))"
    real = json.loads(subprocess.check_output([tmp_path / "env/bin/python", "-P", "-c", program]))
    found = search_path(str(tmp_path / "env"))
    assert [folder for folder in found if str(tmp_path) in folder] == [
        folder for folder in real if str(tmp_path) in folder
    ]
    assert (str(user) in found, len(found) > 6) == (shared == "true", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_pth_file_is_only_read_as_text(site, tmp_path, alarm, encoding):
    (site / "größe").mkdir()
    (site / "start.pth").write_text(f"größe\r\n{alarm}\0\n{'x' * 5000}", encoding=encoding)
    (site / "sitecustomize.py").write_text(alarm)
    (site / "folder.pth").mkdir()
    assert search_path(str(tmp_path / "env"))[-2:] == [str(site), str(site / "größe")]


def test_it_does_not_rest_on_how_site_processes_them(site, tmp_path, alarm):
    python = tmp_path / "python"
    python.write_text(OTHER_SITE.format(python=tmp_path / "env/bin/python", alarm=str(tmp_path / "ran")))
    python.chmod(0o755)
    (site / "start.pth").write_text(alarm)
    assert search_path(str(python))[-1] == str(site)


def test_no_module_comes_from_the_working_folder_or_a_variable(site, tmp_path, monkeypatch, alarm):
    for name in ("json", "loud"):
        (tmp_path / f"{name}.py").write_text(alarm)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONWARNINGS", "ignore::loud.Category")
    assert search_path(sys.executable)[0] == str(tmp_path)


@pytest.mark.parametrize("answer", ["", "[1, 2]", "{}", "null"])
def test_another_program_is_refused(tmp_path, answer):
    (tmp_path / "python").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "python").chmod(0o755)
    with pytest.raises(InputError, match="did not answer as a Python 3 interpreter"):
        search_path(str(tmp_path / "python"))
