"""Deliberate code raises no alarm, and its near misses do."""

import pytest

from catalog.audit.checking import check_package
from catalog.audit.releases import Releases
from tests.audit.harness import LLAMA, QWEN_VL, findings, found, package

# LlamaFlashAttention2 is in transformers 4.34.0 to 4.47.1.
START = f"import transformers\nimport {LLAMA} as m\nm.LlamaMLP = Gate\n"
IMPORT = f"from {LLAMA} import LlamaFlashAttention2"
PATCH = "m.LlamaFlashAttention2.forward = ring"
OLD = 'from packaging.version import Version\nif Version(transformers.__version__) < Version("{}"):\n    '

QUIET = {
    "a version test": OLD.format("4.48") + PATCH,
    "hasattr on the owner": f'if hasattr(m, "LlamaFlashAttention2"):\n    {PATCH}',
    "hasattr on the name": 'if hasattr(m, "LlamaFlashAttention2"):\n    m.LlamaFlashAttention2 = Ring',
    "type checking": f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {IMPORT}",
    "a handler whose try succeeds": f"try:\n    from {LLAMA} import LlamaAttention\n"
    f"except ImportError:\n    {IMPORT}",
    "a fallback": f"try:\n    {IMPORT}\nexcept ImportError:\n    LlamaFlashAttention2 = None",
    "a shim": 'if not hasattr(m, "LlamaFlashAttention2"):\n    m.LlamaFlashAttention2 = m.LlamaAttention',
    "a name of the package's own": "m.zorb_settings = Settings",
    "a method that the package calls": "m.LlamaModel._prepare_decoder_attention_mask = mask\n"
    "def run(self):\n    self._prepare_decoder_attention_mask()",
    "an optional hook": "m.LlamaForCausalLM._reorder_cache = reorder",
    "a name that is switched off": "m.LlamaSdpaAttention = None",
    "a shim for another": "try:\n    import heron\nexcept ImportError:\n    m.LlamaSdpaAttention = Old",
    "remote code": "import transformers_modules.heron.modeling_heron as h\nh.HeronAttention.forward = ring",
    "a family that comes later": "def q3():\n    from transformers.models.qwen3 import modeling_qwen3 as q\n"
    "    q.Qwen3MLP.forward = gate",
    "a later family by its export": "def qwen():\n    from transformers import Qwen3Model\n"
    "    Qwen3Model.forward = f",
    "another name for a position": "def fused(module, h): ...\nm.LlamaRMSNorm.forward = fused",
    "a wrapper": "def timed(*args, **kwargs): ...\nm.LlamaModel.forward = timed",
    "a function of a module": "def spread(states, times): ...\nm.repeat_kv = spread",
    "torch for no family": "import torch\ntorch.nn.LayerNorm = Slim\ntransformers.Trainer.log = note",
}
ALARMS = {
    "a version test that lets it through": (OLD.format("4.49") + PATCH, "missing-target", "error"),
    "hasattr on another name": (f'if hasattr(m, "LlamaAttention"):\n    {PATCH}', "missing-target", "error"),
    "a try that swallows": (
        f"try:\n    {IMPORT}\nexcept ImportError:\n    pass",
        "missing-import",
        "warning",
    ),
    "a try for another error": (
        f"try:\n    {PATCH}\nexcept ImportError:\n    pass",
        "missing-target",
        "error",
    ),
    "too old a release": ("from transformers.masking_utils import sdpa_mask", "missing-import", "error"),
    "a later family on import": ("from transformers import Qwen3Model", "missing-import", "error"),
    "a registry that is gone": ('m.LLAMA_ATTENTION_CLASSES["eager"] = Ring', "missing-target", "error"),
    "a position too many": ("def fused(self): ...\nm.LlamaRMSNorm.forward = fused", "signature", "error"),
    "a class that takes less": (
        "class Slim:\n    def __init__(self, size): ...\nm.LlamaRMSNorm = Slim",
        "signature",
        "note",
    ),
}


@pytest.mark.parametrize("case", QUIET)
def test_deliberate_code_is_quiet(index, case):
    assert found(index, "4.48.0", package(index, START + QUIET[case])) == []


@pytest.mark.parametrize("case", ALARMS)
def test_a_near_miss_is_reported(index, case):
    code, kind, severity = ALARMS[case]
    assert [each[:2] for each in found(index, "4.48.0", package(index, START + code))] == [(kind, severity)]


def test_a_later_family_stops_everything_only_if_its_file_is_loaded_at_once(index):
    qwen = "from transformers import Qwen3Model\ndef lean(*args, **kwargs): ..."
    patch = "def qwen():\n    from transformers import Qwen3Model\n    {}\n    Qwen3Model.forward = lean\n"
    load = "from zorb.qwen import lean"
    assert found(index, "4.48.0", package(index, START + patch.format(load), qwen=qwen)) == []
    [finding] = findings(
        index, "4.48.0", package(index, f"{START}{load}\n" + patch.format("pass"), qwen=qwen)
    )
    assert (finding.path, finding.severity, finding.families) == ("zorb/qwen.py", "error", set())


@pytest.mark.parametrize(
    ("function", "severity"), [("spread(x, n)", "error"), ("convert()", "warning"), ("_convert()", "note")]
)
def test_an_import_in_a_function_weighs_by_its_part_in_the_patch(index, function, severity):
    zorb = package(index, f"{START}def {function}:\n    {IMPORT}\nm.repeat_kv = spread")
    assert found(index, "4.48.0", zorb) == [("missing-import", severity, 5)]


def test_old_and_new_names_side_by_side(index):
    old = f"import {QWEN_VL} as m\nm.Qwen2RMSNorm = Slim\n"
    both = package(index, old + "m.Qwen2_5_VLRMSNorm = Slim")
    assert found(index, "5.1.0", both) == found(index, "5.27.1", both) == []
    assert found(index, "5.27.1", package(index, old + "m.Qwen2_5_VLMLP = Gate")) == [
        ("no-effect", "warning", 2)
    ]


def test_the_other_branch_of_a_version_helper(index):
    zorb = package(
        index,
        f"""
        from zorb.versions import at_least
        def apply():
            if at_least("4.53.0"):
                from {QWEN_VL} import Qwen2_5_VLAttention as Attention
            else:
                from {QWEN_VL} import Qwen2_5_VLFlashAttention2 as Attention
            Attention.forward = ring
        """,
        versions="""
        import importlib.metadata
        from packaging import version
        def at_least(wanted):
            return version.parse(importlib.metadata.version("transformers")) >= version.parse(wanted)
        """,
    )
    assert found(index, "4.52.4", zorb) == found(index, "4.53.0", zorb) == []


def test_a_helper_that_skips_the_spelling_that_does_not_fit(index):
    zorb = package(
        index,
        """
        import inspect
        from transformers import Trainer
        def graft(owner, name, new):
            if inspect.signature(getattr(owner, name)) != inspect.signature(new):
                return
            setattr(owner, name, new)
        def two(self, epoch_iterator, num_batches): ...
        def three(self, epoch_iterator, num_batches, device): ...
        graft(Trainer, "get_batch_samples", two)
        graft(Trainer, "get_batch_samples", three)
        """,
    )
    assert found(index, "4.49.0", zorb) == found(index, "4.50.0", zorb) == []


def test_a_shim_in_another_file_puts_the_name_back(index):
    user = f"{START}{IMPORT}\nLlamaFlashAttention2.forward = ring"
    shim = START + QUIET["a shim"]
    assert found(index, "4.48.0", package(index, user, early=shim)) == []
    assert len(found(index, "4.48.0", package(index, user))) == 2


def test_outside_the_declared_range_there_is_a_warning_and_an_error_stays_one(index):
    zorb = package(index, START + PATCH, declares=">=4.40,<=4.48.0")
    assert found(index, "4.48.0", zorb) == [("missing-target", "error", 4)]
    warning, error = findings(index, "4.49.0", zorb)
    assert (warning.kind, warning.severity, warning.path, warning.line) == (
        "outside-range",
        "warning",
        None,
        None,
    )
    assert (error.kind, error.severity) == ("missing-target", "error")


ROTARY = "def spin(q, k, cos, sin, position_ids=None): ...\nm.apply_rotary_pos_emb = spin\n"
SAMPLER = "def sampler(self): ...\ntransformers.Trainer._get_train_sampler = sampler\n"
MEMBERS = "".join(f"transformers.Trainer.{name} = mine\n" for name in ("train", "log", "evaluate", "predict"))


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (ROTARY, "warning"),
        (ROTARY + "transformers.models.qwen3.modeling_qwen3.Qwen3MLP = Gate", "note"),
        (SAMPLER, "error"),
        (SAMPLER + MEMBERS, "note"),
    ],
    ids=["a new option", "an option that the authors knew", "a private method", "whose callers are replaced"],
)
def test_a_mismatch_weighs_by_how_likely_such_a_call_is(index, code, severity):
    assert found(index, "4.53.0", package(index, START + code)) == [("signature", severity, 5)]


INPUTS = "self, input_ids=0, attention_mask=0, position_ids=0, past_key_values=0, inputs_embeds=0"
FLAGS = "use_cache=0, output_attentions=0, output_hidden_states=0, return_dict=0"
BASE = f"def base({INPUTS}, {FLAGS}): ...\nm.LlamaModel.forward = base\n"
HEAD = f"def head({INPUTS}, labels=0, {FLAGS}): ...\n"
CAUSAL = "m.LlamaForCausalLM.forward = head"


@pytest.mark.parametrize(
    ("code", "severities"),
    [
        (HEAD + CAUSAL, ["note", "error"]),
        ("", ["error"]),
        (f"def head(self, **kwargs): ...\n{CAUSAL}", ["error"]),
        (f"{HEAD}import heron\nif heron.speed() > 2:\n    {CAUSAL}", ["error", "error"]),
        (f"{HEAD}transformers.MistralForCausalLM.forward = head", ["error", "error"]),
    ],
    ids=["its head", "no head", "a head that passes them on", "only sometimes", "another model's head"],
)
def test_a_base_model_never_gets_the_keywords_that_its_replaced_head_lacks(index, code, severities):
    zorb = package(index, START + BASE + code)
    assert [severity for _, severity, _ in found(index, "5.27.1", zorb)] == severities


def test_an_import_under_a_test_that_cannot_be_evaluated_only_may_raise(index):
    zorb = package(index, f"{START}import heron\nif heron.speed() > 2:\n    {IMPORT}")
    assert found(index, "4.48.0", zorb) == [("missing-import", "warning", 6)]


def test_a_function_from_another_library_is_compared_with_the_stacks_release_of_it(index):
    own = index.lookup("accelerate.utils.save_fsdp_model", "0.26.0").signature
    code = f"def save({str(own).replace('=', '=0')}): ...\ntransformers.trainer.save_fsdp_model = save"
    zorb = package(index, START + code)

    def kinds(accelerate):
        versions = {"transformers": "4.48.0", "accelerate": accelerate}
        return [each.kind for each in check_package(zorb, Releases(index, versions))]

    assert (kinds("0.26.0"), kinds("1.2.0")) == ([], ["signature"])
