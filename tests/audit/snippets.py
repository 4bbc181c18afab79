"""Lines of patching code that the tests of several checks share."""

from tests.audit.harness import LLAMA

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
ROTARY = "def spin(q, k, cos, sin, position_ids=None): ...\nm.apply_rotary_pos_emb = spin\n"
