"""Seeded damage to lists, backups, pastes and archives. Each is read, or refused with a message."""

import io
import json
import random
import tarfile
import zipfile
from contextlib import suppress

import pytest
from django.db import transaction

from catalog.domain.errors import InputError
from catalog.scanner.scan import scan_source
from catalog.sources.opening import open_source
from tests.factories import (
    KERNELS,
    ROWS,
    backup,
    commit,
    curate,
    empty_the_catalog,
    load_sample,
    load_text,
    patch,
    save,
    scanned,
    wheel,
)
from tests.faults.test_parameters import AWKWARD
from tests.formats.pastes.test_reader import LISTINGS

_PIECES = [
    b'"',
    b"\\",
    b"[",
    b"{",
    b"(",
    b",",
    b":",
    b"\xff",
    b"\\ud800",
    b"\\u0000",
    b"null",
    b"\r",
    b"1e999",
]
ODD_VALUES = [None, True, 0, -1, 2**70, 1.5, [], {}, [None], [[]], {"a": {}}, ["x"], "\ud800", *AWKWARD]
SOURCE = b"from transformers import LlamaModel\nLlamaModel.forward = lambda self: None\n"
METADATA = b"Name: kernels\nVersion: 1.0\nRequires-Dist: transformers>=4.50; extra == 'all'\n"
PROJECT = b'[project]\nname = "kernels"\nversion = "1.0"\ndependencies = ["transformers>=4.50"]\n'


def damaged(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 4))):
        at, piece = chance.randrange(len(data) + 1), chance.choice(_PIECES)
        if chance.random() < 0.5:
            piece = chance.choice((chance.choice(AWKWARD).encode(), chance.randbytes(1), b""))
        data = data[:at] + piece + data[at + chance.choice((0, len(piece), len(piece), 9)) :]
    return data


def places(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2026, 1, 1, 0, 0, 0)), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"kernels-1.0/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue().rstrip(b"\0") + bytes(1024)


def attempts(count, rounds, attempt):
    """The failures other than a refusal, each once, with the seed that gives it."""
    found = {}
    for seed in range(count * rounds):
        try:
            with suppress(InputError):
                attempt(random.Random(seed))
        except Exception as error:
            found.setdefault(f"{type(error).__name__}: {error}"[:120], seed)
    return found


def test_a_damaged_list_is_loaded_or_refused(sample, rounds):
    table = f'repository,path,statement,line\n{KERNELS},a.py,"setattr(LlamaModel, ""forward"", f)",3\n'
    lists = [json.dumps(ROWS[:3]), "\n".join(ROWS[-3:]), table, 'NAMES = {"LlamaModel", "OtherModel"}']

    def attempt(chance):
        load_text(damaged(chance.choice(lists).encode(), chance), dry_run=True)

    assert attempts(40, rounds, attempt) == {}


def test_a_backup_with_a_wrong_value_is_refused_or_gives_working_pages(transactional_db, client, rounds):
    load_sample()
    save(wheel("1.0", scanned(), scanned("LlamaModel"), day=1, requires={"transformers": ">=4.50"}))
    save(commit(2, scanned()))
    curate(patch("T5LayerNorm").id, note="Checked.")
    curate(KERNELS, "repository", distribution="kernels")
    pages = [f"/repositories/{KERNELS}/{rest}" for rest in ("", "grid/", "releases/1.0/")]
    pages += ["/changes/feed.atom", "/patches/?role=", patch("LlamaMLP").get_absolute_url(), "/export.csv"]
    whole = json.loads(backup())
    whole |= {"architectures": whole["architectures"][:1], "families": [], "patches": [], "targets": []}
    whole["sightings"] = [each for each in whole["sightings"] if each["kind"] != "list"]
    empty_the_catalog()

    def attempt(chance):
        document = json.loads(json.dumps(whole))
        container, key = chance.choice(list(places(document)))
        container[key] = chance.choice(chance.choice((ODD_VALUES[:13], ODD_VALUES)))
        with transaction.atomic():
            load_text(json.dumps(document))
            for path in pages:
                client.get(path).getvalue()
            transaction.set_rollback(True)

    assert attempts(25, rounds, attempt) == {}


def test_a_damaged_paste_is_audited_or_refused(sample, client, rounds):
    error = "AttributeError: module 'transformers.models.llama.modeling_llama' has no attribute 'LlamaMLP'"
    pastes = [*LISTINGS.values(), error, '{"architectures": ["LlamaForCausalLM"], "model_type": "llama"}']

    def attempt(chance):
        text = damaged(chance.choice(pastes).encode(), chance).decode(errors="surrogateescape")
        answer = client.post("/api/v1/audit/", json.dumps({"text": text}), content_type="application/json")
        assert answer.status_code in (200, 400)
        if answer.status_code == 200:
            assert client.get(answer.json()["link"]).status_code == 200

    assert attempts(60, rounds, attempt) == {}


@pytest.mark.parametrize(
    ("name", "pack", "described"),
    [
        ("kernels-1.0-py3-none-any.whl", zipped, {"kernels-1.0.dist-info/METADATA": METADATA}),
        ("kernels-1.0.tar", tarred, {"PKG-INFO": METADATA, "pyproject.toml": PROJECT}),
    ],
)
def test_a_damaged_archive_is_scanned_or_refused(tmp_path, index, rounds, name, pack, described):
    def attempt(chance):
        files = {"kernels/__init__.py": SOURCE} | described
        if inside := chance.choice([None, *files]):
            files[inside] = damaged(files[inside], chance)
        (tmp_path / name).write_bytes(pack(files) if inside else damaged(pack(files), chance))
        with open_source(str(tmp_path / name), tmp_path) as source:
            json.dumps(scan_source(source, index).to_json(), ensure_ascii=False).encode()

    assert attempts(150, rounds, attempt) == {}
