"""Seeded damage to lists, backups, pastes and archives. Each is read, or refused with a message."""

import io
import json
import random
import tarfile
import zipfile
from dataclasses import replace

import pytest
from django.db import transaction

from catalog.domain.conditions import Condition, Kind
from catalog.domain.errors import InputError
from catalog.domain.scan import Part, ScannedImport, Skipped, Unread
from catalog.scanner.scan import scan_source
from catalog.sources.opening import open_source
from tests.factories import (
    KERNELS,
    LLAMA,
    PATH,
    ROWS,
    backup,
    commit,
    curate,
    load_json,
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
ODD_VALUES = [None, True, 0, -1, 2**70, 1.5, [], {}, [None], [[]], {"a": {}}, ["x"], "\ud800"]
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


def assert_read_or_refused(attempt, count):
    """Make `count` seeded attempts. None may crash, and some must be accepted and some refused."""
    accepted, refused, crashes = 0, 0, {}
    for seed in range(count):
        try:
            attempt(random.Random(seed))
            accepted += 1
        except InputError:
            refused += 1
        except Exception as error:
            crashes.setdefault(f"{type(error).__name__}: {error}"[:120], seed)
    assert crashes == {}
    # Damage that is always refused at the door would test nothing behind it.
    assert accepted >= count / 10
    assert refused


def test_a_damaged_list_is_loaded_or_refused(sample, rounds):
    table = f'repository,path,statement,line\n{KERNELS},a.py,"setattr(LlamaModel, ""forward"", f)",3\n'
    lists = [json.dumps(ROWS[:3]), "\n".join(ROWS[-3:]), table, 'NAMES = {"LlamaModel", "OtherModel"}']

    def attempt(chance):
        load_text(damaged(chance.choice(lists).encode(), chance), dry_run=True)

    assert_read_or_refused(attempt, 40 * rounds)


@pytest.fixture
def small_backup(db):
    """Every section of a backup, and the pages that show it. The catalog is left empty."""
    load_json({"format": 1})
    empty = transaction.savepoint()
    guard = Condition(Kind.NOT, terms=(Condition(Kind.VERSION, "transformers", ">=", "9.0"),))
    detailed = scanned(
        "LlamaMLP.forward", replacement_params="self", conditions=(guard,), reads_original=True
    )
    parts = {
        "imports": (
            ScannedImport(PATH, 1, f"{LLAMA}.LlamaFlashAttention2", "apply", (guard,), Part.PATCHING),
        ),
        "skipped": (Skipped("old.py", "a syntax error"),),
        "unread": (Unread(PATH, 3, "exec"),),
    }
    save(replace(wheel("1.0", detailed, day=1, requires={"transformers": ">=4.50"}), **parts))
    save(commit(2, scanned(), **parts))
    curate(patch("LlamaMLP.forward").id, note="Checked.")
    curate(KERNELS, "repository", distribution="kernels")
    pages = [f"/repositories/{KERNELS}/{rest}" for rest in ("", "grid/", "releases/1.0/")]
    pages += ["/changes/feed.atom", patch("LlamaMLP.forward").get_absolute_url(), "/export.csv"]
    pages += ["/audit/?pin=kernels==1.0&pin=transformers==4.57.1"]
    whole = json.loads(backup())
    transaction.savepoint_rollback(empty)
    whole = {name: whole[name] for name in ("repositories", "snapshots", "sightings", "curation", "changes")}
    return json.dumps(whole), pages


def test_a_backup_with_a_wrong_value_is_refused_or_gives_working_pages(small_backup, client, rounds):
    text, pages = small_backup

    def statuses(document):
        with transaction.atomic():
            load_json(document)
            found = {(response := client.get(path)).getvalue() and response.status_code for path in pages}
            transaction.set_rollback(True)
        return found

    def attempt(chance):
        document = json.loads(text)
        container, key = chance.choice(list(places(document)))
        container[key] = chance.choice(chance.choice((ODD_VALUES, AWKWARD)))
        if chance.random() < 0.2:
            del container[key]
        assert statuses(document) <= {200, 404}

    assert statuses(json.loads(text)) == {200}
    assert_read_or_refused(attempt, 30 * rounds)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ('"op": ">="', '"op": "none"', "expected conditions as a scan writes them"),
        ('"line": 10', '"line": null', '"line" is missing'),
        ('"line": 1,', '"line": "one",', '"line": expected a whole number'),
        ('{"transformers": ">=4.50"}', "[]", '"summary" and "imports" are not as an export writes them'),
    ],
)
def test_values_that_would_break_a_page_are_refused(small_backup, right, wrong, message):
    with pytest.raises(InputError, match=message):
        load_text(small_backup[0].replace(right, wrong))


def test_a_damaged_paste_is_audited_or_refused(sample, client, rounds):
    error = "AttributeError: module 'transformers.models.llama.modeling_llama' has no attribute 'LlamaMLP'"
    pastes = [*LISTINGS.values(), error, '{"architectures": ["LlamaForCausalLM"], "model_type": "llama"}']

    def attempt(chance):
        text = damaged(chance.choice(pastes).encode(), chance).decode(errors="surrogateescape")
        answer = client.post("/api/v1/audit/", json.dumps({"text": text}), content_type="application/json")
        if answer.status_code == 400:
            raise InputError(answer.text)
        assert answer.status_code == 200
        assert client.get(answer.json()["link"]).status_code == 200

    assert_read_or_refused(attempt, 60 * rounds)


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

    assert_read_or_refused(attempt, 150 * rounds)
