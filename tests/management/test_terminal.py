"""What commands print: into a pipe that closes early, and from files that hold escape codes."""

import io
import os
import subprocess
import sys

import pytest
from django.core.management import call_command
from rich.text import Text

from catalog.management.terminal import TextConsole
from tests.management.test_cli import MANAGE

CODES = "\x1b[31mred\x1b]0;title\x07\x9b2J"


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Start commands on a home whose export is larger than a pipe's buffer."""
    home = tmp_path_factory.mktemp("home")
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}

    def start(*arguments):
        pipe, variables = subprocess.PIPE, environment | {"PATCHATLAS_HOME": str(home)}
        return subprocess.Popen([sys.executable, MANAGE, *arguments], env=variables, stdout=pipe, stderr=pipe)

    rows = "".join(f"acme/fast,fix.py,Thing.name{number} = fast\n" for number in range(1500))
    (home / "rows.csv").write_text(f"repository,path,statement\n{rows}")
    with start("load", home / "rows.csv") as load:
        assert b"1,500 added" in load.communicate()[0]
    return start


@pytest.mark.parametrize("form", ["json", "csv"])
def test_an_export_into_head_ends_quietly(start, form):
    with start("export", "--format", form) as export:
        export.stdout.readline()
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 141)


def test_a_report_into_a_closed_pipe_is_not_taken_for_a_finding():
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        TextConsole(file=Closed()).print("No known problem.")


def test_escape_codes_in_a_header_are_spelt_out(db, tmp_path):
    (tmp_path / "rows.csv").write_text(f"repository,path,statement,{CODES}\na/b,x.py,A.b = c,1\n")
    output = io.StringIO()
    call_command("load", str(tmp_path / "rows.csv"), stdout=output, stderr=output)
    assert r"passed over the columns \x1b[31mred\x1b]0;title" in output.getvalue()
    assert output.getvalue().replace("\n", "").isprintable()


def test_escape_codes_in_an_error_are_spelt_out(start, tmp_path):
    with start("load", tmp_path / f"{CODES}.csv") as load:
        complaint = load.communicate()[1].decode()
    assert (load.returncode, r"\x1b[31mred" in complaint, complaint.strip().isprintable()) == (2, True, True)


def test_a_terminal_keeps_the_products_own_colours():
    output = io.StringIO()
    console = TextConsole(file=output, force_terminal=True, color_system="standard", no_color=False)
    console.print(Text("a\x1b[2Jb", style="bold"))
    assert output.getvalue() == "\x1b[1ma\\x1b[2Jb\x1b[0m\n"
