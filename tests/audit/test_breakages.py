"""Each of these has the shape of a publicly reported breakage."""

from tests.audit.harness import LLAMA, QWEN_VL, findings, found, package


def test_a_removed_class_fails_at_its_import(index):
    zorb = package(
        index,
        f"""
        def prepare(net, packed=True):
            if net.config.model_type == "qwen2_5_vl":
                from {QWEN_VL} import Qwen2_5_VLFlashAttention2
                if packed:
                    Qwen2_5_VLFlashAttention2.forward = ring
        """,
    )
    assert found(index, "4.52.4", zorb) == []
    importing, patching = findings(index, "4.53.0", zorb)
    assert (importing.kind, importing.severity, importing.line) == ("missing-import", "error", 3)
    assert (patching.kind, patching.target) == (
        "missing-target",
        f"{QWEN_VL}.Qwen2_5_VLFlashAttention2.forward",
    )
    assert importing.cause == patching.cause
    assert importing.message.endswith(
        "raises ImportError when prepare runs, only if the model is qwen2_5_vl."
    )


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


def test_a_new_keyword_breaks_a_copied_forward(index):
    model = "transformers.models.qwen2_vl.modeling_qwen2_vl.Qwen2VLForConditionalGeneration"
    parameters = ", ".join(
        f"{name}=None" for name in index.lookup(f"{model}.forward", "4.46.3").signature.labels
    )
    zorb = package(
        index,
        f"import transformers\nfrom zorb.model import lean\n{model}.forward = lean",
        model=f"def lean({parameters}): ...",
    )
    assert found(index, "4.46.3", zorb) == []
    [finding] = findings(index, "4.47.0", zorb)
    assert (finding.kind, finding.severity) == ("signature", "error")
    assert "does not take cache_position" in finding.message


def test_hasattr_does_not_silence_a_new_position(index):
    zorb = package(
        index,
        """
        def batches(self, source, count): ...
        def mend(Trainer):
            if hasattr(Trainer, "get_batch_samples"):
                Trainer.get_batch_samples = batches
        """,
        start="from transformers import Trainer\nfrom zorb.patch import mend\nmend(Trainer)",
    )
    assert found(index, "4.45.2", zorb) == found(index, "4.49.0", zorb) == []
    [finding] = findings(index, "4.50.0", zorb)
    assert (finding.kind, finding.severity, finding.line) == ("signature", "error", 4)
    assert "has no position for device" in finding.message


def test_kwargs_do_not_make_up_for_a_required_parameter_that_upstream_dropped(index):
    zorb = package(
        index,
        """
        def split():
            try:
                from transformers import masking_utils
                def mask(batch_size, cache_position, kv_length, **rest): ...
                masking_utils.flash_attention_mask = mask
            except ImportError:
                pass
        """,
    )
    assert found(index, "5.3.0", zorb) == []
    [finding] = findings(index, "5.4.0", zorb)
    assert (finding.kind, finding.severity) == ("signature", "error")
    assert "requires cache_position" in finding.message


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


def test_a_removed_constant_in_the_replacements_module_stops_every_model(index):
    zorb = package(
        index,
        f"from zorb.gemma import lean\nimport {LLAMA} as llama\ndef apply():\n    llama.repeat_kv = lean",
        gemma="from transformers.models.gemma.modeling_gemma import _CONFIG_FOR_DOC\ndef lean(x, n): ...",
    )
    assert found(index, "4.51.3", zorb) == []
    [finding] = findings(index, "4.52.1", zorb)
    assert (finding.kind, finding.path, finding.families) == ("missing-import", "zorb/gemma.py", set())


def test_a_name_that_goes_and_returns_is_missing_only_in_between(index):
    zorb = package(
        index,
        f"from transformers.utils import is_flash_attn_greater_or_equal_2_10\n"
        f"import {LLAMA} as m\nm.LlamaMLP = G",
    )
    assert [len(found(index, release, zorb)) for release in ("5.3.0", "5.4.0", "5.5.0")] == [0, 1, 0]
