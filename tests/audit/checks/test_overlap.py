"""Two packages that write to one target."""

from tests.audit.harness import LLAMA, QWEN_VL, findings, package


def test_two_packages_on_one_forward_overlap_and_name_their_switches(index):
    patch = """
        from {} import Qwen2_5_VLForConditionalGeneration as Model
        def apply({switch}=False):
            if {switch}:
                Model.forward = mine
    """
    first = package(index, patch.format(QWEN_VL, switch="fused"))
    second = package(index, patch.format(QWEN_VL, switch="chunked"), name="quill")
    ours, theirs = findings(index, "4.51.3", first, second)
    assert (ours.kind, ours.package, theirs.package) == ("overlap", "zorb", "quill")
    assert ours.target == f"{QWEN_VL}.Qwen2_5_VLForConditionalGeneration.forward"
    assert "fused is on" in ours.message and "chunked is on" in ours.message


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
