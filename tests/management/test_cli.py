"""The command as a newcomer meets it: in a process of its own, on an empty home."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import get_commands

from catalog.management.usage import USAGE

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture
def patchatlas(tmp_path):
    def run(*arguments, **variables):
        environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        environment |= {"PATCHATLAS_HOME": str(tmp_path / "home"), **variables}
        return subprocess.run(
            [sys.executable, MANAGE, *arguments], env=environment, capture_output=True, text=True
        )

    return run


def test_the_help_lists_every_command_but_the_builders_of_fixtures():
    ours = {name for name, app in get_commands().items() if app == "catalog" and "build" not in name}
    assert set(re.findall(r"^  (\w+)  ", USAGE, re.MULTILINE)) == ours


@pytest.mark.parametrize("arguments", [[], ["--help"]])
def test_the_help_needs_no_home(patchatlas, tmp_path, arguments):
    assert patchatlas(*arguments).stdout.strip() == USAGE
    assert not (tmp_path / "home").exists()


def test_the_version_is_the_products(patchatlas):
    assert re.match(r"patchatlas \d+\.\d+\.\d+ ", patchatlas("--version").stdout)


def test_a_commands_help_holds_only_its_own_options(patchatlas):
    assert set(re.findall(r"--[\w-]+", patchatlas("worker", "--help").stdout)) == {"--help", "--until-empty"}


def test_a_misspelt_command_is_bad_input(patchatlas):
    result = patchatlas("adit")
    assert (result.returncode, "Did you mean audit?" in result.stderr) == (2, True)


def test_the_first_account_can_be_made_before_anything_else(patchatlas):
    arguments = ["createsuperuser", "--noinput", "--username=ada", "--email=ada@example.org"]
    result = patchatlas(*arguments, DJANGO_SUPERUSER_PASSWORD="a long enough phrase")
    assert (result.returncode, result.stdout, result.stderr) == (0, "Superuser created successfully.\n", "")


def test_a_command_runs_with_the_collector_on(patchatlas):
    assert (
        patchatlas("shell", "--no-imports", "-c", "import gc; print(gc.isenabled())").stdout.strip() == "True"
    )
