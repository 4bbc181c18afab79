"""Patches that are aimed at one family and change torch for all."""

from tests.audit.harness import findings, found, package


def test_the_nn_of_a_modeling_module_is_torch_itself(index):
    zorb = package(
        index, "from transformers.models.mllama import modeling_mllama as m\nm.nn.LayerNorm = Slim"
    )
    [finding] = findings(index, "4.45.2", zorb)
    assert (finding.kind, finding.target, finding.families) == ("global", "torch.nn.LayerNorm", {"mllama"})
    assert found(index, "4.44.2", zorb) == []


def test_torch_reached_through_shared_code_is_global_too(index):
    zorb = package(
        index,
        """
        def for_llama():
            from transformers.loss.loss_utils import nn
            from transformers.models.llama import modeling_llama
            modeling_llama.LlamaMLP = Gate
            nn.functional.cross_entropy = quick
        """,
    )
    assert found(index, "4.57.1", zorb) == [("global", "note", 5)]
