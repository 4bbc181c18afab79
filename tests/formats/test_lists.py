import gzip
import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from catalog.domain.errors import InputError
from catalog.formats.cells import csv_line, guard, unguard
from catalog.formats.document import Row
from catalog.formats.lists import read_document

ROWS = [
    Row("acme/kernels", "k/patch.py", {"statement": "LlamaMLP.forward = fast(a, b)"}),
    Row("acme/kernels", "k/é.py", {"statement": "LlamaModel.forward = run"}),
]
LINES = [f"{row.repository}:{row.path}: {row.given['statement']}" for row in ROWS]
OBJECTS = [{"repository": row.repository, "path": row.path} | row.given for row in ROWS]


def table(delimiter, header=("repository", "path", "statement")):
    rows = [header, *(record.values() for record in OBJECTS)]
    return "\n".join(delimiter.join(f'"{cell}"' if "," in cell else cell for cell in row) for row in rows)


FORMATS = {
    "json rows": json.dumps(LINES, indent=1, ensure_ascii=False),
    "json objects": json.dumps(OBJECTS),
    "json lines of rows": "\n".join(map(json.dumps, LINES)),
    "json lines of objects": "\n".join(map(json.dumps, OBJECTS)),
    "a page of the API": json.dumps({"count": 2, "results": OBJECTS}),
    "a document": json.dumps({"format": 1, "patches": OBJECTS}),
    "plain lines": "\n".join(LINES),
    "csv": table(","),
    "csv with semicolons": table(";"),
    "csv with Excel's hint": "sep=;\n" + table(";"),
    "csv with other headers": table("\t", ("Repo", " FILE ", "Statement")),
    "csv of one column": "row\n" + "\n".join(f'"{line}"' for line in LINES),
}
SAVINGS = {
    "clean": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n") + "\n\n").encode(),
    "title": lambda text: f"Patches found, March 2026\n\n{text}\n".encode(),
    "markdown fence": lambda text: f"```text\n{text}\n```\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def read(text):
    return read_document(text if isinstance(text, bytes) else text.encode(), "list.txt")


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_however_rows_were_saved_they_read_the_same(form, saving):
    assert read(SAVINGS[saving](FORMATS[form])).rows == ROWS


@pytest.mark.parametrize(
    ("text", "registry"),
    [
        ('["llama", "LlamaForCausalLM", "llama", "LlamaForCausalLM", "mpt", "MPTForCausalLM"]', ["vllm"]),
        ("llama\nLlamaForCausalLM\nmpt\nMPTForCausalLM", ["vllm"]),
        (
            "TensorRT-LLM/allow.py at main\n1\n2\n# (c)\n"
            'NAMES = frozenset(\n{"LlamaForCausalLM", # "X"\n\'MPTForCausalLM\'})\nFooter',
            ["tensorrt-llm"],
        ),
        ('MODELS = ["LlamaForCausalLM", "MPTForCausalLM"]', None),
        ("Architectures\nLlamaForCausalLM\nMPTForCausalLM\n", None),
        ('{"architectures": ["LlamaForCausalLM", "MPTForCausalLM"], "hidden_size": 8}', None),
        ("Architecture;Listed by\nLlamaForCausalLM;hub\nMPTForCausalLM;hub", ["hub"]),
    ],
)
def test_lists_of_architectures(text, registry):
    found = {record["name"]: record.get("listed_by") for record in read(text).architectures}
    assert found == {"LlamaForCausalLM": registry, "MPTForCausalLM": registry}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "list.txt: the file is empty"),
        (
            "Title\n[\n" + json.dumps(LINES[0]) + ",\n",
            "list.txt, line 4: not valid JSON .the file ends too early",
        ),
        (json.dumps([LINES[0], "no row"]), "list.txt, entry 2: expected a row"),
        (json.dumps([LINES[0], 7]), "entry 2: expected a row.*not 7"),
        (f"{LINES[0]}\n\nacme/kernels:k.py: run()", "line 3: expected an assignment"),
        (f"acme/kernels:k.py\n{LINES[0]}", "line 1: expected a row"),
        (json.dumps([OBJECTS[0] | {"role": "hack"}]), 'entry 1: "role": expected one of patch, restore'),
        (json.dumps([OBJECTS[0] | {"line": -1}]), '"line": expected a line number'),
        (json.dumps([OBJECTS[0] | {"path": "../x.py"}]), '"path": expected a path inside'),
        (json.dumps([OBJECTS[0] | {"note": "a\0"}]), '"note": holds a NUL'),
        (
            json.dumps([OBJECTS[0] | {"source_url": "javascript:alert(1)"}]),
            "expected an http or https address",
        ),
        (json.dumps([OBJECTS[0] | {"path": "a" * 501}]), "longer than the limit of 500"),
        ("repository,path,statement\n,k.py,A.f = g", 'line 2: "repository" is missing'),
        ("repository,path,statement\na/b,k.py,A.f = g(1, 2)", "line 2: 4 cells under 3 headers"),
        ('repository,path,statement\na/b,k.py,"A.f = g', "line 2: not valid CSV"),
        ('{"format": 2, "patches": []}', "written in format 2"),
        ('{"format": null, "patches": []}', '"format": expected 1, not null'),
        ('{"format": "1", "patches": {"a": 1}}', '"patches": expected a list'),
        (
            '{"curation": [{"subject": "patch", "key": "a", "field": "id", "value": 1}]}',
            '"curation" entry 1: "field"',
        ),
        ('{"patches": [], "skipped": []}', "scan --save"),
        ('["llama", "LlamaForCausalLM", "mpt"]', "entry 3: the module 'mpt' has no class"),
        ('NAMES = {\n"LlamaForCausalLM",', "line 1: the collection is never closed"),
        ("Dear reader,\nthis is a letter.", "not a format that `load` reads"),
        ("[" * 100_000, "nested too deeply"),
        (b"PK\x03\x04", "a zip file or a workbook"),
        (b"\x1f\x8b\x08broken", "compressed data is damaged"),
        ("é\né".encode()[:-1], "line 2: not valid utf-8"),
        ("LlamaForCausalLM\nMistralFor\0CausalLM\n", "line 2: holds a NUL byte"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("cell", ["1400", "1400.0", "1,400", "1.400", "1\xa0400", "1.4E+03"])
def test_a_line_number_reads_as_spreadsheets_write_it(cell):
    assert read(f"repository;path;statement;line\na/b;k.py;A.f = g ;{cell}").rows[0].given == {
        "statement": "A.f = g",
        "line": 1400,
    }


@pytest.mark.parametrize(
    "form", [str, json.dumps, lambda row: json.dumps([row]), "Sorted by size, name, and age\n{}".format]
)
def test_commas_around_a_column_name_make_no_header(form):
    statement = "setattr(module, name, value)"
    assert read(form(f"a/b:c.py: {statement}")).rows == [Row("a/b", "c.py", {"statement": statement})]


def test_a_column_that_is_passed_over_is_reported():
    document = read("repository,path,statement,Colour\na/b,k.py,A.f = g,red")
    assert document.remarks == ["list.txt: passed over the columns Colour."]


@seed(5)
@given(st.text("'=+-@\t a") | st.text())
def test_a_cell_never_starts_a_formula_and_comes_back_unchanged(text):
    assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unguard(guard(text)) == text


def test_a_csv_line_writes_each_kind_of_value():
    assert csv_line([None, 3, True, [], ["a"], "=1"]) == ',3,true,,"[""a""]",\'=1\r\n'


@seed(6)
@given(st.sampled_from(list(FORMATS.values())), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(text, data):
    at = data.draw(st.integers(0, len(text)))
    damaged = (
        text.encode()[:at]
        + data.draw(st.binary(max_size=4))
        + text.encode()[at + data.draw(st.integers(0, 9)) :]
    )
    try:
        assert read(damaged).name == "list.txt"
    except InputError as error:
        assert str(error).startswith("list.txt")
