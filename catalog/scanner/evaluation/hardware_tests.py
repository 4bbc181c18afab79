"""Tests for a kind of device, told by their names, as conditions."""

import ast
import re
from functools import lru_cache

from catalog.domain.conditions import Condition, Kind
from catalog.domain.vocabulary import Hardware
from catalog.scanner.code.syntax import last_name

_DEVICES = {
    **{each.value: each for each in Hardware},
    "ascend": Hardware.NPU,
    **dict.fromkeys(("habana", "gaudi"), Hardware.HPU),
    **dict.fromkeys(("hip", "amd"), Hardware.ROCM),
    "neuronx": Hardware.NEURON,
    "xla": Hardware.TPU,
}
_WORDS = "|".join(_DEVICES)
_TEST = re.compile(
    rf"_*(?:(?:is|has|on)_(?:torch_)?({_WORDS})(?:_available|_platform)?|({_WORDS})_available)"
)
_DEVICE = re.compile(r"(\w*_)?(device|platform|accelerator)(_type|_name)?")


def hardware_test(node: ast.expr) -> Condition | None:
    """Return the condition for a test like `is_torch_npu_available()` or `torch.xpu.is_available()`."""
    asked = node.func if type(node) is ast.Call else node
    name = last_name(asked)
    if type(asked) is ast.Attribute and name in ("is_available", "hip"):
        holder = last_name(asked.value)
        return _condition_for(holder if name == "is_available" else "hip" if holder == "version" else "")
    word = _tested_word(name)
    # `tensor.is_cpu` asks where one tensor lies.
    return (
        None if word in ("cpu", "xpu", "mps", "xla") and type(node) is ast.Attribute else _condition_for(word)
    )


def device_comparison(node: ast.Compare) -> Condition | None:
    """Return the condition for `device.type == "npu"` or `get_device_name() != "hpu"`, as if it were `==`."""
    match node:
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [ast.Constant(str(word))]) if word != "cpu":
            asked = left.func if type(left) is ast.Call else left
            if type(asked) is ast.Attribute and asked.attr in ("type", "lower"):
                asked = asked.value
            return _condition_for(word.lower()) if _DEVICE.fullmatch(last_name(asked).lower()) else None
    return None


@lru_cache(maxsize=4096)
def _tested_word(name: str) -> str:
    found = _TEST.fullmatch(name.lower())
    return found[1] or found[2] if found else ""


def _condition_for(word: str) -> Condition | None:
    return Condition(Kind.HARDWARE, _DEVICES[word].value) if word in _DEVICES else None
