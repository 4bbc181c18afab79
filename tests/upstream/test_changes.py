import pytest

from catalog.upstream.changes import change_of, turning_points
from tests.upstream.wheels import build_index

VERSIONS = {
    "1": "def f(a, old): return 1",
    "2": "def f(a, old, b): return 1",
    "3": "def f(a, b=0): return 1",
    "4": "def f(a, b=0): return 2",
    "5": "def f(a, b=0): return 2  # the same",
    "6": "",
    "7": "def f(a, b=0, c=0): return 2",
}


@pytest.fixture(scope="module")
def lib(tmp_path_factory):
    releases = {version: {"m.py": f"{source}\n"} for version, source in VERSIONS.items()}
    return build_index(tmp_path_factory.mktemp("changes"), releases)


def steps(lib, old, new):
    return [(step.release, *map(str, step.differences)) for step in change_of(lib, "lib.m.f", old, new).steps]


def test_each_difference_has_the_release_that_made_it(lib):
    assert steps(lib, "1", "7") == [("3", "removed: old", "added: b"), ("7", "added: c")]
    assert steps(lib, "1", "2") == [("2", "added as required: b")]


def test_going_back_a_difference_has_the_last_release_before_it(lib):
    assert steps(lib, "7", "2") == [("5", "removed: c"), ("2", "added as required: old", "made required: b")]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("3", "5", ("body", "4")), ("5", "3", ("body", "3")), ("1", "6", ("removed", "6"))],
)
def test_the_gravest_change_and_its_release(lib, old, new, expected):
    assert change_of(lib, "lib.m.f", old, new)[:2] == expected


@pytest.mark.parametrize(("old", "new"), [("4", "5"), ("6", "7"), ("2", "2")])
def test_a_comment_or_a_new_name_is_no_change(lib, old, new):
    assert change_of(lib, "lib.m.f", old, new) is None


def test_the_turning_points_hold_every_release_with_a_change(lib):
    assert turning_points(lib, "lib.m.f") == {"2", "3", "4", "6", "7"}


def test_a_keyword_that_a_decorator_keeps_is_gone_only_when_the_decorator_goes(index):
    def told(old, new):
        return set(map(str, change_of(index, "transformers.Trainer.__init__", old, new).differences))

    assert "still accepted, as a former keyword: tokenizer" in told("4.45.2", "4.57.6")
    assert "no longer accepted: tokenizer" in told("4.57.6", "5.0.0")
