import ast

import pytest

from catalog.sources.parsing import parse_any_version

NEWER = [
    'x = f"{cfg["a"]}"',
    "x = f'{'\\n'.join(rows)}'",
    'x = f"{f"{f"{a}"}"} {b!r:>{width["x"]}} {c["d"]=}"',
    'x = f"{\n    a  # why\n    + b\n}"',
    'x = ("a"\n  f"{cfg["a"]}"\n  r"\\d")',
    'x = f"""one\n"{a["""b"""]}" \\\n{{two}}\n"""',
    'x = rf"\\d{cfg["a"]}\\\\"',
    'def f():\n    return"a" if b else f"{c["d"]}".upper()',
    'x = t"{name} and {cfg["a"]}"',
    "def first[T](items: list[T]) -> T: ...",
    "async def first[\n    T: int = bool,  # why\n    *Ts,\n    **P,\n](items): ...",
    "class Box[T]: ...",
    "class Box[\n    T,\n](Base): ...",
    "type Pair = tuple[int, int]; y = 1",
    "if a:\n    type Pair[\n        T\n    ] = (\n        T | None\n    )",
    "try:\n    pass\nexcept KeyError, OSError:\n    pass",
    "try:\n    pass\nexcept* KeyError, OSError:\n    pass",
    "lazy import json, os.path as p",
    "lazy from . import (\n    a,\n    b as c,\n)",
    "x = [*row for rows in table for row in rows\n  if row]",
    "x = sum(*row for row in rows)",
    "x = {**row for row in rows}",
]


@pytest.mark.parametrize("code", NEWER)
def test_newer_syntax_is_read_and_later_lines_keep_their_numbers(code):
    tree, _ = parse_any_version(f"{code}\nlast = 1\n")
    assert (ast.unparse(tree.body[-1]), tree.body[-1].lineno) == ("last = 1", code.count("\n") + 2)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ('f"<{cfg["a"]}>"', "<b>"),
        ('"{x} " f"{{{cfg["a"]}}}\\t" r"\\t"', "{x} {b}\t\\t"),
        ('rf"\\d{f"{cfg["a"]}"}"', "\\db"),
    ],
)
def test_a_rewritten_string_keeps_its_value(code, value):
    _, text = parse_any_version(f"x = {code}")
    names = {"cfg": {"a": "b"}}
    exec(text, names)
    assert names["x"] == value


def test_source_that_the_running_python_reads_is_left_alone():
    assert parse_any_version("x = f'{a}'  # note")[1] == "x = f'{a}'  # note"


@pytest.mark.parametrize("code", ["print 'x'", "def f(:\n", "x = 1\n  y = 2"])
def test_what_no_python_reads_is_a_syntax_error(code):
    with pytest.raises(SyntaxError):
        parse_any_version(code)


@pytest.mark.parametrize("start", ["", "type A = int\n"])
def test_deep_nesting_is_neither_a_crash_nor_a_lack_of_memory(start):
    with pytest.raises(RecursionError):
        parse_any_version(f"{start}x = {'-' * 50_000}1")


def test_a_syntax_error_is_not_blamed_on_an_earlier_line_that_is_only_newer():
    with pytest.raises(SyntaxError) as caught:
        parse_any_version("type A = int\n\nx = = 1\n")
    assert caught.value.lineno == 3
