from catalog.audit.overlaps import ProjectWrite, find_overlaps
from tests.audit.harness import LLAMA, findings, package


def meetings(*writes):
    return [
        (each.target, each.is_swap, [write.project for write in each.writes])
        for each in find_overlaps(writes)
    ]


def test_one_project_does_not_overlap_itself():
    assert (
        meetings(ProjectWrite("a", "m.C", 1), ProjectWrite("a", "m.C", 2), ProjectWrite("a", "m.C.run", 3))
        == []
    )


def test_a_swapped_class_meets_a_patch_of_its_method():
    writes = ProjectWrite("a", "m.C", 1), ProjectWrite("b", "m.C.run", 2), ProjectWrite("c", "m.Cell.run", 3)
    assert meetings(*writes) == [("m.C", True, ["a", "b"])]


def test_different_methods_and_unknown_keys_do_not_meet():
    assert meetings(ProjectWrite("a", "m.C.run", 1), ProjectWrite("b", "m.C.stop", 2)) == []
    assert meetings(ProjectWrite("a", "m.TABLE[*]", 1), ProjectWrite("b", "m.TABLE[*]", 2)) == []


def test_each_side_of_a_swap_is_told_about_the_other(index):
    swapping = package(index, f"import {LLAMA} as m\nm.LlamaMLP = Gate")
    patching = package(index, f"import {LLAMA} as m\nm.LlamaMLP.forward = gate", name="quill")
    first, second = findings(index, "4.50.0", swapping, patching)
    assert "quill 1.0 patches its forward" in first.message
    assert f"zorb 1.0 swaps all of {LLAMA}.LlamaMLP" in second.message


def test_a_patch_that_cannot_run_overlaps_nothing(index):
    guarded = f'import {LLAMA} as m\nif hasattr(m, "LlamaSdpaAttention"):\n    m.LlamaMLP = Gate'
    packages = package(index, guarded), package(index, f"import {LLAMA} as m\nm.LlamaMLP = G", name="quill")
    assert [len(findings(index, release, *packages)) for release in ("4.47.1", "4.48.0")] == [2, 0]
