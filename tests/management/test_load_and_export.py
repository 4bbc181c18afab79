import csv
import io
import json
import socket

import pytest
from django.core.management import CommandError, call_command

from catalog.models import Architecture, Patch
from tests.factories import ROWS, curate, patch

pytestmark = pytest.mark.django_db


def run(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def refusal(*arguments):
    with pytest.raises(CommandError) as raised:
        run(*arguments)
    assert raised.value.returncode == 2
    return str(raised.value)


def test_one_bad_file_stops_them_all(tmp_path):
    (tmp_path / "good").write_text(ROWS[0])
    (tmp_path / "bad").write_text(f"{ROWS[1]}\nnonsense here")
    assert refusal("load", tmp_path / "good", tmp_path / "bad").startswith(
        f"{tmp_path / 'bad'}, line 2: expected a row"
    )
    assert "No such file" in refusal("load", tmp_path / "good", tmp_path / "absent")
    assert not Patch.objects.exists()


def test_a_dry_run_says_so(tmp_path):
    (tmp_path / "rows").write_text(ROWS[0])
    assert run("load", tmp_path / "rows", "--dry-run").splitlines()[::3] == [
        "Patches: 1 added, 0 changed, 0 unchanged",
        "This was a dry run: nothing was changed.",
    ]


def test_a_plain_list_can_be_credited_to_a_registry(tmp_path):
    (tmp_path / "names").write_text("NewModelForCausalLM")
    run("load", tmp_path / "names", "--listed-by", "hub")
    assert Architecture.objects.get(listed_by="hub").name == "NewModelForCausalLM"


def test_the_export_command_keeps_hidden_patches(sample, tmp_path):
    curate(patch("LlamaMLP").id, hidden=True)
    assert sum(each["hidden"] for each in json.loads(run("export"))["patches"]) == 1
    run("export", "-o", tmp_path / "all.csv")
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
    assert (len(rows), sum(row["hidden"] == "true" for row in rows)) == (len(ROWS), 1)


def test_an_empty_export_says_why():
    messages = io.StringIO()
    call_command("export", stdout=io.StringIO(), stderr=messages)
    assert "patchatlas load" in messages.getvalue()


def test_an_unwritable_export_names_the_cause(tmp_path):
    assert "No such file or directory" in refusal("export", "-o", tmp_path / "absent/all.json")


def test_serve_refuses_an_address_it_cannot_use():
    assert "must look like 127.0.0.1:8000" in refusal("serve", "--bind", "nowhere")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal("serve", "--bind", f"127.0.0.1:{taken.getsockname()[1]}")
