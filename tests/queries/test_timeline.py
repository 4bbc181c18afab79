import pytest

from catalog.queries.releases.timeline import name_history
from tests.upstream.wheels import build_index


def test_each_span_says_what_its_first_release_did(tmp_path):
    sources = ["", "def f(a): ...", "def f(a, b=1): ...", "", "def f(a): ...", "f = 1", "def broken(:"]
    index = build_index(tmp_path, {str(at): {"m.py": source} for at, source in enumerate(sources)})
    stages = name_history(index, "lib.m.f").stages
    assert [(stage.event, *map(str, stage.differences)) for stage in stages] == [
        ("Absent",),
        ("Added",),
        ("Signature changed", "added: b"),
        ("Removed",),
        ("Back again", "removed: b"),
        ("Redefined",),
        ("Unknown",),
    ]
    assert stages[-1].offset + stages[-1].length == pytest.approx(100)


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    first = """
        from .tools import helper as assist
        class Gone:
            def run(self): ...
        class Moved:
            def run(self): ...
        class Stays:
            def mask(self): ...
        class Heir(Stays): ...
        TABLE = {}
    """
    tools = "def helper(): ...\n"
    second = {
        "old.py": "class Stays: ...\nclass Heir(Stays): ...\nTABLE = {}",
        "new.py": "class Moved:\n    def run(self): ...",
        "tools.py": tools + "def mask(): ...",
    }
    return build_index(
        tmp_path_factory.mktemp("index"), {"1": {"old.py": first, "tools.py": tools}, "2": second}
    )


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("Moved", ["lib.new.Moved"]),
        ("Moved.run", ["lib.new.Moved.run"]),
        ("Gone.run", []),
        ("Stays.mask", ["lib.tools.mask"]),
        ("assist", ["lib.tools.helper"]),
        ("Stays", []),
    ],
)
def test_a_gone_name_shows_where_it_is_now(moved, name, places):
    assert name_history(moved, f"lib.old.{name}").elsewhere == places


def test_a_member_reaches_subclasses_and_a_swapped_class_does_not(moved):
    assert name_history(moved, "lib.old.Stays.mask").inheritors == ["lib.old.Heir"]
    assert name_history(moved, "lib.old.Stays").inheritors == []


def test_a_registrys_item_has_the_history_of_the_registry(moved):
    history = name_history(moved, "lib.old.TABLE[a.b]")
    assert (history.name, history.is_known) == ("lib.old.TABLE", True)
