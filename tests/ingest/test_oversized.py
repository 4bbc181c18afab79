"""Whatever is stored must restore, also where a scan or a rule made the value."""

import json
from dataclasses import replace

import pytest

from catalog.domain import limits
from catalog.domain.conditions import Condition, Kind
from catalog.domain.insides import Routine
from catalog.domain.scan import Option, Scan, ScannedImport, Skipped, SourceInfo
from catalog.domain.vocabulary import OptionKind, SnapshotKind
from catalog.ingest.scans import save_scan
from catalog.models import Architecture, Job, Patch, Repository
from catalog.queries.exports.streams import public_json
from tests.factories import (
    KERNELS,
    LLAMA,
    backup,
    commit,
    empty_the_catalog,
    load_json,
    load_text,
    save,
    scanned,
)
from tests.management.test_load_and_export import run

pytestmark = pytest.mark.django_db

DEEP = "/".join(["é" * 100] * 6)
AWKWARD = ["a" * 480, "a" * 501, "😀" * 490, "a" * 10_001, "a\0b", "a\nb", "a\r\nb", " a ", "\ud800", "9 $"]


def assert_restores():
    before, public = backup(), "".join(public_json(Patch.objects.all(), filtered=False))
    count = Patch.objects.count()
    empty_the_catalog()
    load_text(public)
    assert Patch.objects.count() == count
    empty_the_catalog()
    assert load_text(before).remarks == []
    assert backup() == before


@pytest.mark.parametrize(
    "statement",
    [
        f"modeling_llama.LlamaMLP.{'a' * 600} = f",
        f"LlamaMLP.{'a' * 480} = f",
        f"transformers.models.{'a' * 600}.x = f",
        f"ALL_ATTENTION_FUNCTIONS['{'a' * 600}'] = f",
        "ALL_ATTENTION_FUNCTIONS['a\tb'] = f",
        f"setattr(a,{'b' * (limits.TEXT_LENGTH - 10)}",
    ],
    ids=range(6),
)
def test_a_row_whose_target_would_not_fit_stays_unresolved(statement):
    load_json([{"repository": "a/b", "path": "x.py", "statement": statement}])
    assert Patch.objects.values_list("statement", "target").get() == (statement, None)
    assert_restores()


def test_names_that_grow_when_something_is_derived_from_them():
    name = "a/" + "b" * (limits.NAME_LENGTH - 2)
    load_json({"repositories": [name], "architectures": ["A" + "ß" * 400]})
    assert len(Repository.objects.get().url) <= limits.NAME_LENGTH
    assert len(Architecture.objects.get(name__startswith="Aß").key) <= limits.NAME_LENGTH
    assert_restores()


def test_a_real_scan_of_deep_paths_and_thousands_of_parameters(tmp_path):
    parameters = ", ".join(f"parameter{number}" for number in range(3000))
    for folder in ("one", "two"):
        path = tmp_path / DEEP[:300] / folder / DEEP[:300] / "patch.py"
        path.parent.mkdir(parents=True)
        path.write_text(
            f"from {LLAMA} import LlamaMLP\ndef wide({parameters}): pass\nLlamaMLP.forward = wide\n"
            "setattr(LlamaMLP, 'a\\0b', wide)\n"
        )
    run("scan", tmp_path, "--save", KERNELS)
    patches = Patch.objects.filter(target=f"{LLAMA}.LlamaMLP.forward")
    assert len({each.path for each in patches}) == 2
    assert all(len(each.path) <= limits.NAME_LENGTH and each.path.endswith("/patch.py") for each in patches)
    assert not any("replacement_params" in each.details for each in patches)
    ids = set(Patch.objects.values_list("id", flat=True))
    assert_restores()
    run("scan", tmp_path, "--save", KERNELS)
    assert set(Patch.objects.filter(state="current").values_list("id", flat=True)) == ids


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_a_scan_with_an_awkward_text_in_every_field(text):
    term = Condition(Kind.OPTION, text)
    condition = Condition(Kind.ANY, terms=(term, term._replace(name=f"{text}2")))
    write = scanned(
        replacement=text,
        line=limits.LINE_NUMBER + 1,
        path=f"{text}.py",
        target=f"{LLAMA}.{text}",
        written=f"m[{text}]",
        families=(text,),
        conditions=(condition,),
        entry_points=(text,),
        options=(Option(text, OptionKind.ARGUMENT, text),),
        **dict.fromkeys(("import_path", "function", "replacement_name"), text),
        **dict.fromkeys(("replacement_path", "replacement_params"), text),
    )
    source = SourceInfo(SnapshotKind.WHEEL, None, text, text, None, (text,), {text: text})
    imports = (ScannedImport(text, 1, text, text, (condition,)),)
    routines = (Routine(text, 1, text, conditions=(condition,)),)
    save(Scan(source, (write,), imports, (Skipped(text, text),), routines=routines))
    assert Patch.objects.count() == 1
    assert_restores()


def test_a_scan_says_that_it_was_shortened_and_can_be_held():
    assert save(commit(1, *(scanned(f"Layer{at}") for at in range(9)))).remarks == []
    report = save_scan(KERNELS, Scan(replace(commit(2).source, ref="a" * 600)))
    assert (report.held, "shortened" in report.remarks[0]) == (True, True)
    assert len(Job.objects.get().ref) <= limits.NAME_LENGTH


def test_a_backup_of_1_0_0_with_such_values_opens():
    save(commit(1, scanned(), scanned("LlamaModel")))
    document = json.loads(backup())
    sighting = next(each for each in document["sightings"] if each["facts"]["target"].endswith("MLP"))
    sighting["path"] = f"{DEEP}/patch.py"
    sighting["facts"] |= {"target": f"{LLAMA}.{'a' * 600}", "replacement_params": "a, " * 4000}
    document["families"].append({"name": "a" * 600, "declared": {}})
    document["repositories"][0]["declared"] = {"distribution": "no name"}
    empty_the_catalog()

    assert "left unknown" in load_json(document).remarks[0]
    assert Patch.objects.count() == 2
    assert Patch.objects.get(target=None).id == sighting["patch"]
    assert_restores()
