import keyword

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from catalog.domain.errors import InputError
from catalog.formats.entries import row
from catalog.formats.statements import Statement, parse_statement

names = st.from_regex(r"[A-Za-z_][A-Za-z0-9_]{0,8}", fullmatch=True).filter(
    lambda name: not keyword.iskeyword(name)
)
dotted = st.lists(names, min_size=2, max_size=4).map(".".join)
values = st.recursive(
    names | st.text(max_size=8).map(repr),
    lambda inner: st.one_of(
        st.builds("{}({}={})".format, names, names, inner),
        st.builds("[{}, {}]".format, inner, inner),
        st.builds("lambda: {} == {}".format, inner, inner),
    ),
    max_leaves=4,
)
comments = st.sampled_from(["", "  # why (", " # a = 'b", "#"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A.f = g  # type: ignore[method-assign]", Statement("A.f", "g")),
        ("A.f = '#1'", Statement("A.f", "'#1'")),
        ("A.f = partial(", Statement("A.f", "partial(", cut=True)),
        ("A.f = partial(  # more below", Statement("A.f", "partial(", cut=True)),
        ("A.f = \\", Statement("A.f", None, cut=True)),
        ('A.doc = """One', Statement("A.doc", '"""One', cut=True)),
        ("A.f: Callable[[int], int] = g", Statement("A.f", "g")),
        ("A.count += 1", Statement("A.count", "1")),
        ('TABLE["a=b"] = g', Statement('TABLE["a=b"]', "g")),
        ("setattr(module, name, wrap(a, b))", Statement("setattr(module, name)", "wrap(a, b)")),
        ("setattr(mod.A, 'forward', g)", Statement("mod.A.forward", "g")),
        ("setattr(", Statement("setattr()", None, cut=True)),
        ("delattr(A, 'f')", Statement("A.f", None)),
        ("del A.f", Statement("A.f", None)),
        ("A.f\xa0=\xa0g", Statement("A.f", "g")),  # as copied from a web page
        ("del\xa0A.f", Statement("A.f", None)),
    ],
)
def test_a_statement_gives_its_place_and_replacement(text, expected):
    assert parse_statement(text) == expected


@pytest.mark.parametrize("text", ["print(a=1)", "A.f == g", "= g", "# A.f = g", ""])
def test_what_writes_nothing_is_refused(text):
    with pytest.raises(InputError):
        parse_statement(text)


@seed(1)
@given(dotted, values, comments)
def test_a_whole_assignment_comes_apart_as_it_was_put_together(written, value, comment):
    assert parse_statement(f"{written} = {value}{comment}") == Statement(written, value)


@seed(2)
@given(dotted, names, values, st.sampled_from(["(", "[", "{"]), comments)
def test_an_open_bracket_is_always_a_cut(written, function, value, bracket, comment):
    found = parse_statement(f"{written} = {function}{bracket}{value},{comment}")
    assert (found.written, found.cut) == (written, True)


@seed(3)
@given(names, names, st.lists(names, min_size=1, max_size=4).map("/".join), dotted, values)
def test_a_row_keeps_its_statement_unchanged(owner, name, path, written, value):
    found = row(f"{owner}/{name}:{path}.py: {written} = {value}")
    assert (found.repository, found.path) == (f"{owner}/{name}", f"{path}.py")
    assert found.given == {"statement": f"{written} = {value}"}


@seed(4)
@given(st.text() | st.text("setar(),='\"#\\[]. "))
def test_any_text_is_parsed_or_refused_with_a_cause(text):
    try:
        assert parse_statement(text).written
    except InputError as error:
        assert str(error)
