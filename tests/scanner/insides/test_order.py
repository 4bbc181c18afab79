"""What a scan keeps of the order in which lines run."""

from catalog.domain.scan import Scan
from catalog.formats.routines import checked_routines
from tests.audit.harness import LLAMA, package, replacing


def test_a_use_in_a_branch_is_ahead_of_only_the_rest_of_that_branch(index):
    body = "self.first\nif odd():\n    self.second\n    self.third\nself.fourth"
    [routine] = (
        each for each in replacing(index, f"{LLAMA}.LlamaMLP.forward", body).scan.routines if each.name
    )
    assert [(use.route, use.ahead_of) for use in routine.uses] == [
        ("self.first", None),
        ("self.second", 1),
        ("self.third", 0),
        ("self.fourth", None),
    ]


def test_a_file_loads_what_it_imports_under_no_test_but_one_of_versions(index):
    patch = f"""
        import transformers, {LLAMA} as m
        from zorb import plain, always
        if transformers.__version__ >= "4.50.0":
            from zorb.newer import Cache
        if odd():
            import zorb.maybe
        try:
            import zorb.maybe
        except ImportError:
            pass
        m.LlamaMLP = Gate
    """
    upstream = "from transformers import Cache"
    scan = package(index, patch, plain="", always=upstream, newer=upstream, maybe=upstream).scan
    loads = [load for routine in scan.routines for load in routine.loads]
    assert [(each.line, each.path, len(each.conditions)) for each in loads] == [
        (2, "zorb/always.py", 0),
        (4, "zorb/newer.py", 1),
    ]
    assert Scan.from_json(scan.to_json()).routines == scan.routines
    assert checked_routines(scan.to_json()["routines"])
