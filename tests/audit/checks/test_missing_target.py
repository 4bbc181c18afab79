"""Patches whose owner, or the path to it, is not in a release."""

from tests.audit.harness import findings, found, of_kind, package
from tests.audit.snippets import IMPORT, PATCH, START


def test_an_import_path_can_go_while_the_class_lives_on(index):
    patch = """
        from transformers.models.qwen2_5_vl import modeling_qwen2_5_vl as vision
        vision.Qwen2RMSNorm.forward = fused
    """
    zorb = package(index, patch)
    assert found(index, "5.1.0", zorb) == []
    assert found(index, "5.2.0", zorb) == [("missing-target", "error", 2)]
    hushed = package(index, patch, start="try:\n    import zorb.patch\nexcept Exception:\n    print('no')")
    assert found(index, "5.2.0", hushed) == [("missing-target", "warning", 2)]


def test_a_missing_owner_raises_at_the_patch(index):
    zorb = package(index, START + PATCH)
    assert found(index, "4.47.1", zorb) == []
    [finding] = findings(index, "4.48.0", zorb)
    assert (finding.kind, finding.line, finding.name) == ("missing-target", 4, "LlamaFlashAttention2")
    assert finding.message.endswith("so this patch raises AttributeError on import.")


def test_an_owner_that_is_imported_first_fails_at_that_import(index):
    zorb = package(index, f"{IMPORT}\nLlamaFlashAttention2.forward = ring")
    [finding] = of_kind("missing-target", index, "4.48.0", zorb)
    assert finding.message.endswith("this patch is never reached: line 1 raises ImportError on import.")
