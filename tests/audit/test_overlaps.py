"""Where the writes of different projects meet."""

from catalog.audit.overlaps import ProjectWrite, find_overlaps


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
