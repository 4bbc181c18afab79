"""Plain torch in place of GPU kernels, and empty modules in place of libraries that no patch needs.

The stand-ins keep shapes and gradients, but not values: the benchmark only asks whether a run crashes.
"""

import ast
import functools
import importlib.machinery
import inspect
import sys
import textwrap
import types
from unittest.mock import MagicMock

import torch
import transformers
from torch.nn import functional

# Taken now, since Liger-Kernel replaces it with a call of the kernel that it stands in for.
from torch.nn.functional import cross_entropy


class EmptyModule(types.ModuleType):
    """A package that has every name. Capitalised ones are classes, so that they can be subclassed."""

    __version__ = "99.0"

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return type(name, (), {}) if name[0].isupper() else MagicMock(name=name)


class EmptyImporter:
    def __init__(self, libraries):
        self.libraries = libraries

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in self.libraries:
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return EmptyModule(spec.name)

    def exec_module(self, module):
        pass


def provide_empty(*libraries):
    sys.meta_path.append(EmptyImporter(libraries))


def attend(query, key, value, *_, **__):
    """Attention over tensors laid out as flash attention has them: (..., tokens, heads, width)."""
    # Callers cast to half precision for the kernel, but the tiny models stay in single.
    query, key, value = (each.float().transpose(-3, -2) for each in (query, key, value))
    return functional.scaled_dot_product_attention(query, key, value).transpose(-3, -2).contiguous()


def replace_flash_attention():
    """Let a model be built for flash attention, and run it without."""
    from transformers import modeling_flash_attention_utils

    real = modeling_flash_attention_utils._flash_attention_forward

    @functools.wraps(real)
    def forward(*args, **kwargs):
        # A call that the real function would refuse must still fail.
        return attend(*list(inspect.signature(real).bind(*args, **kwargs).arguments.values())[:3])

    for name, module in list(sys.modules.items()):
        # Older modeling files import the function only if flash attention is installed.
        is_old_user = ".modeling_" in name and any(key.endswith("FlashAttention2") for key in vars(module))
        if name.startswith("transformers.") and (is_old_user or vars(module).get(real.__name__) is real):
            setattr(module, real.__name__, forward)

    base = transformers.PreTrainedModel
    if hasattr(base, "_check_and_adjust_attn_implementation"):
        base._check_and_adjust_attn_implementation = lambda self, asked, *_, **__: asked or "eager"
    else:
        base._autoset_attn_implementation = classmethod(lambda cls, config, *_, **__: config)


def rms_norm(hidden, weight, eps, *_):
    normed = functional.rms_norm(hidden, hidden.shape[-1:], eps=eps)
    return normed if weight is None else normed * weight


def experts(hidden, gate_up, down, *_):
    gate, up = functional.linear(hidden, gate_up[0]).chunk(2, dim=-1)
    return functional.linear(gate * up, down[0])


LIGER_KERNELS = {
    "LigerRMSNormFunction": rms_norm,
    "LigerLayerNormFunction": lambda x, weight, bias, eps: functional.layer_norm(
        x, x.shape[-1:], weight, bias
    ),
    "LigerSiLUMulFunction": lambda gate, up, *_: functional.silu(gate) * up,
    "LigerGELUMulFunction": lambda gate, up, *_: functional.gelu(gate) * up,
    "LigerRopeFunction": lambda query, key, *_: (query, key),
    "LigerQwen2VLMRopeFunction": lambda query, key, *_: (query, key),
    "LigerFusedMoEFunction": experts,
}
LIGER_LOSSES = {
    "LigerCrossEntropyFunction": lambda logits, target, *_: cross_entropy(logits, target),
    "LigerFusedLinearCrossEntropyFunction": lambda hidden, weight, target, *_: cross_entropy(
        functional.linear(hidden, weight), target
    ),
}


def padded_like(forward, loss):
    """Wrap `loss` to return as many values as the kernel's `forward`, which differs between releases."""
    returned = ast.parse(textwrap.dedent(inspect.getsource(forward))).body[0].body[-1].value
    if not isinstance(returned, ast.Tuple):
        return loss
    return lambda *args: (loss(*args), *[None] * (len(returned.elts) - 1))


def replace_liger_kernels():
    for kernel in torch.autograd.Function.__subclasses__():
        if kernel.__name__ in LIGER_KERNELS:
            kernel.apply = staticmethod(LIGER_KERNELS[kernel.__name__])
        elif kernel.__name__ in LIGER_LOSSES:
            kernel.apply = staticmethod(padded_like(kernel.forward, LIGER_LOSSES[kernel.__name__]))
