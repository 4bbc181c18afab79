import ast

import pytest

from catalog.scanner.code.syntax import Def, code_lines, parse, parse_body, top_level


@pytest.mark.parametrize(
    "text",
    [
        "def f():\n    return 1",
        "\n@wraps(\n  g)\nasync def f(\n  a,\n): return a",
        "class A:\n\tdef f(self):\n\t\tx = '''\nflush\n'''\n# note\n\t\treturn (\n1)\n\tz = 1",
        "if a:\n  pass\nelse:\n  def f():\n    def g(): pass\n    return g\nf()",
        "x = 1\n\x0cdef f():\n    return 1",
    ],
)
def test_a_body_parsed_alone_is_the_same_as_in_its_file(text):
    function = next(node for node, _, _ in top_level(parse(text).body) if isinstance(node, Def))
    alone, whole = (
        [ast.dump(node, include_attributes=True) for node in body]
        for body in (parse_body(function, text), function.body)
    )
    assert alone == whole


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("x = 1  # it's one", "x = 1  "),
        ("#note", ""),
        ("graft('#', Owner)", "graft('#', Owner)"),
        ('graft("a # b", Owner) #note', 'graft("a # b", Owner) '),
    ],
)
def test_comments_are_dropped_and_strings_kept(line, code):
    assert code_lines(f"{line}\n{line}") == [code, code]
