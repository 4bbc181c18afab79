"""Assignments that create a name which the release never reads."""

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, QWEN_VL, findings, found, package


def test_a_name_that_the_module_no_longer_imports_is_assigned_in_vain(index):
    zorb = package(
        index,
        """
        def speed_up(loss=False):
            from transformers.models.llama import modeling_llama
            if loss:
                modeling_llama.CrossEntropyLoss = QuickLoss
        """,
    )
    assert found(index, "4.45.2", zorb) == []
    [finding] = findings(index, "4.46.1", zorb)
    assert (finding.kind, finding.severity, finding.target) == (
        "no-effect",
        "warning",
        f"{LLAMA}.CrossEntropyLoss",
    )
    assert "does nothing when speed_up runs, only if loss is on." in finding.message


def test_a_setting_that_other_classes_declare(index):
    text = """
        from vllm.model_executor.models.kimi_k25 import KimiK25ForConditionalGeneration as Model
        Model.packed_modules_mapping = {"qkv": ["q", "k", "v"]}
    """
    zorb = package(index, text)
    assert [each.target for each in zorb.patches]
    assert check_package(zorb, Releases(index, {"vllm": "0.33.0"})) == []


def test_old_and_new_names_side_by_side(index):
    old = f"import {QWEN_VL} as m\nm.Qwen2RMSNorm = Slim\n"
    both = package(index, old + "m.Qwen2_5_VLRMSNorm = Slim")
    assert found(index, "5.1.0", both) == found(index, "5.27.1", both) == []
    assert found(index, "5.27.1", package(index, old + "m.Qwen2_5_VLMLP = Gate")) == [
        ("no-effect", "warning", 2)
    ]
