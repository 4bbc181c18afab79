"""The members of base classes from outside a library: the standard library's, and `torch.nn.Module`'s."""

import importlib
import json
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from catalog.upstream.bindings import ATTRIBUTE, SELF, Binding, Kind, decode
from catalog.upstream.wheel_reader import Wheel

TORCH_MODULE = "torch.nn.Module"
TORCH_MEMBERS_FILE = Path(__file__).with_name("torch_module.json")
TYPED_DICT = "typing.TypedDict"
OBJECT = "builtins.object"
TYPE = "builtins.type"

_TORCH_SOURCE = "torch.nn.modules.module"
_TORCH_SPELLINGS = (TORCH_MODULE, "torch.nn.modules.Module", f"{_TORCH_SOURCE}.Module")
_TORCH_LAYER = re.compile(r"torch\.nn\.(?:modules\.(?:\w+\.)?)?(?!.*(?:Parameter|Buffer)$)[A-Z]\w+")
# The only modules that a name in a wheel can make this process import.
_STANDARD = frozenset(
    {"abc", "argparse", "builtins", "collections", "collections.abc", "contextlib", "enum", "json"}
    | {"logging", "threading", "typing"}
)


class _TypedDict(TypedDict):
    pass


class _NamedTuple(NamedTuple):
    pass


# These two are functions, so a class made by each shows what their subclasses have.
_SAMPLES: dict[str, type] = {TYPED_DICT: _TypedDict, "typing.NamedTuple": _NamedTuple}


@lru_cache(maxsize=4096)
def lineage(path: str) -> tuple[str, ...]:
    """A foreign class and its ancestors, as far as they are known."""
    if path in _TORCH_SPELLINGS:
        return (TORCH_MODULE, OBJECT)
    if _TORCH_LAYER.fullmatch(path):
        return (path, TORCH_MODULE, OBJECT)
    if found := _standard_class(path):
        return tuple(map(_path, found.__mro__))
    return (path, OBJECT)


@lru_cache(maxsize=4096)
def members(path: str) -> dict[str, Binding] | None:
    """A foreign class's own members; None if they are unknown."""
    if path == TORCH_MODULE:
        return _torch_members()
    if found := _standard_class(path):
        function = Binding(Kind.FUNCTION)
        return {name: function if callable(value) else ATTRIBUTE for name, value in vars(found).items()}
    return None


def metaclass(path: str) -> str | None:
    found = _standard_class(path)
    return _path(type(found)) if found and type(found) is not type else None


def describe_torch_module(wheel: Wheel) -> str:
    """The text of TORCH_MEMBERS_FILE, from a wheel of torch."""
    facts = wheel.facts(_TORCH_SOURCE)
    lines = []
    for (scope, name), text in sorted(facts.items()):
        if scope == "Module" and name != SELF:
            # `forward` and `__call__` are other names for functions of the same file.
            holder, _, function = (decode(text).target or "").removeprefix(":").rpartition(".")
            lines.append(f'  "{name}": {facts[holder, function] if function else text}')
    return f'{{"torch": "{wheel.version}", "members": {{\n' + ",\n".join(lines) + "\n}}\n"


@cache
def _torch_members() -> dict[str, Binding]:
    described = json.loads(TORCH_MEMBERS_FILE.read_bytes())["members"]
    return {name: decode(json.dumps(fields)) for name, fields in described.items()}


def _standard_class(path: str) -> type | None:
    path = path.replace("typing_extensions.", "typing.")
    if path in _SAMPLES:
        return _SAMPLES[path]
    module, _, name = path.rpartition(".")
    found = getattr(importlib.import_module(module), name, None) if module in _STANDARD else None
    # `typing.Dict` stands for `dict`.
    found = getattr(found, "__origin__", found)
    return found if isinstance(found, type) else None


def _path(standard: type) -> str:
    own_path = f"{standard.__module__}.{standard.__qualname__}"
    return next((path for path, sample in _SAMPLES.items() if sample is standard), own_path)
