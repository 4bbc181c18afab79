import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog.domain.vocabulary import Upstream
from catalog.upstream.status import upstream_status
from catalog.upstream.symbols import ModelClass
from tests.upstream.wheels import build_index, outline

BASES = "class Base:\n    def run(self, {}): ...\nclass Mixin:\n    def extra(self): ...\n"
RELEASES = {
    "1.2": {"m.py": BASES.format("a") + "class Leaf(Base, Mixin): ...\nflag = old = 1"},
    "1.9": {"m.py": BASES.format("a") + "class Leaf(Base): ...\nold = 1"},
    "1.10": {"m.py": BASES.format("a, b=1") + "class Leaf(Base): ...\nflag = 1"},
    "2.0": {"m.py": BASES.format("a, b=1") + "class Leaf(Base): ...\nflag = 1\nimport torch\nTABLE = {}"},
}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return build_index(tmp_path_factory.mktemp("index"), RELEASES)


def test_releases_are_in_version_order(small):
    assert (small.libraries(), small.releases("lib")) == (["lib"], ["1.2", "1.9", "1.10", "2.0"])


def test_a_gap_is_never_filled(small):
    assert outline(small, "lib.m.flag") == [
        ("1.2", "1.2", True),
        ("1.9", "1.9", False),
        ("1.10", "2.0", True),
    ]


def test_an_inherited_member_follows_its_base(small):
    assert outline(small, "lib.m.Leaf.run") == [("1.2", "1.9", "self, a"), ("1.10", "2.0", "self, a, b=")]
    assert outline(small, "lib.m.Leaf.extra") == [("1.2", "1.2", "self"), ("1.9", "2.0", False)]


def test_what_is_not_indexed_is_unknown(small):
    assert small.lookup("lib.m.flag", "1.10.0").exists is True
    assert [small.lookup("lib.m.flag", release).exists for release in ("1.3", "soon")] == [None, None]
    assert (small.lookup("torch.nn").exists, small.history("torch.nn")) == (None, [])


@pytest.mark.parametrize(
    "name", ["", ".", "lib.", "lib..m", "lib.*", "lib.\0", "lib.\ud800", "lib" + ".m" * 900]
)
def test_odd_names_do_not_exist(small, name):
    assert not small.lookup(name).exists
    assert not any(span.exists for span in small.history(name))
    assert small.inheritors(name) == []


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("lib.m.flag", (Upstream.PRESENT, "")),
        ("lib.m.TABLE[a.b]", (Upstream.PRESENT, "")),
        ("lib.m.old", (Upstream.REMOVED, "1.10")),
        ("lib.m.Leaf.marker", (Upstream.NEVER, "")),
        ("lib.m.torch.nn", (Upstream.UNKNOWN, "")),
        ("torch.nn.LayerNorm", (Upstream.UNKNOWN, "")),
    ],
)
def test_upstream_status(small, target, expected):
    assert upstream_status(small, target) == expected


def test_threads_and_forked_processes_get_the_same_answers(tmp_path, small):
    fresh = build_index(tmp_path, RELEASES)
    names = [f"lib.m.{name}" for name in ("Leaf.run", "Leaf.extra", "flag", "old")] * 20
    expected = [small.history(name) for name in names]

    def in_child():
        assert [fresh.history(name) for name in names] == expected

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(fresh.history, names)) == expected
    child.join()
    assert child.exitcode == 0


def test_inheritors_leave_out_those_that_override(tmp_path):
    source = """
        from .base import Renamed
        class Heir(Renamed): ...
        class Grandchild(Heir): ...
        class Own(Renamed):
            def run(self): ...
        class OwnsChild(Own): ...
        class Mixed(Own, Heir): ...
    """
    base = "class Base:\n    def run(self): ...\nRenamed = Base"
    index = build_index(tmp_path, {"1": {"base.py": base, "m.py": source}})
    assert index.inheritors("lib.base.Base.run", "1") == ["lib.m.Grandchild", "lib.m.Heir"]
    assert (
        len(index.inheritors("lib.base.Base.added_by_a_patch")) == len(index.inheritors("lib.base.Base")) == 5
    )


def test_model_classes_and_families_follow_a_move_to_deprecated(tmp_path):
    models = """
        from transformers.modeling_utils import PreTrainedModel
        class OakPreTrainedModel(PreTrainedModel): ...
        class OakModel(OakPreTrainedModel): ...
        class OakMLP(Module): ...
    """
    first = {"models/oak/modeling_oak.py": models, "models/oak/modular_oak.py": models}
    second = {"models/deprecated/oak/modeling_oak.py": models, "models/auto/modeling_auto.py": ""}
    third = {"models/elm/configuration_elm.py": ""}
    index = build_index(tmp_path, {"1": first, "2": second, "3": third}, "transformers")
    old, moved = (f"transformers.models.{place}oak.modeling_oak.OakModel" for place in ("", "deprecated."))
    assert index.model_classes() == {"OakModel": ModelClass(moved, "oak", "1", "2")}
    assert index.classes_named("OakModel") == [moved, old]
    assert index.places_named("OakModel", "transformers", "1") == [old]
    assert (index.families(), index.families("2"), index.families("3")) == ({"oak", "elm"}, {"oak"}, {"elm"})


def test_a_function_from_another_indexed_library_is_as_its_newest_release_declares_it(tmp_path):
    releases = {"1": {"m.py": "def gone(a): ...\ndef varies(a): ..."}, "2": {"m.py": "def varies(b): ..."}}
    build_index(tmp_path, releases, "other")
    index = build_index(tmp_path, {"1": {"__init__.py": "from other.m import gone, varies, never"}})
    outlines = [outline(index, f"lib.{name}") for name in ("gone", "varies", "never")]
    assert outlines == [[("1", "1", "a")], [("1", "1", "b")], [("1", "1", True)]]
