"""What is known of libraries that are not indexed: some base classes, and some imported functions."""

import importlib
import inspect
import json
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, TypedDict

from catalog.domain.signature import Signature
from catalog.upstream.bindings import ATTRIBUTE, Binding, BindingKind, decode

TORCH_MODULE = "torch.nn.Module"
TORCH_MODULE_SOURCE = "torch.nn.modules.module"
# Written by `describing.describe_foreign`.
DESCRIPTION_FILE = Path(__file__).with_name("foreign.json")
TYPED_DICT = "typing.TypedDict"
OBJECT = "builtins.object"
TYPE = "builtins.type"

_TORCH_SPELLINGS = (TORCH_MODULE, "torch.nn.modules.Module", f"{TORCH_MODULE_SOURCE}.Module")
_TORCH_LAYER = re.compile(r"torch\.nn\.(?:modules\.(?:\w+\.)?)?(?!.*(?:Parameter|Buffer)$)[A-Z]\w+")
# The only modules that a name in a wheel can make this process import.
_STANDARD = frozenset(
    {"abc", "argparse", "builtins", "collections", "collections.abc", "contextlib", "copy", "dataclasses"}
    | {"enum", "functools", "json", "logging", "shutil", "threading", "typing"}
)


class _TypedDict(TypedDict):
    pass


class _NamedTuple(NamedTuple):
    pass


# These two are functions, so a class made by each shows what their subclasses have.
_SAMPLES: dict[str, type] = {TYPED_DICT: _TypedDict, "typing.NamedTuple": _NamedTuple}


@lru_cache(maxsize=4096)
def lineage(path: str) -> tuple[str, ...]:
    """Return a foreign class and its ancestors, as far as they are known."""
    if path in _TORCH_SPELLINGS:
        return (TORCH_MODULE, OBJECT)
    if _TORCH_LAYER.fullmatch(path):
        return (path, TORCH_MODULE, OBJECT)
    if found := _standard_class(path):
        return tuple(map(_path, found.__mro__))
    return (path, OBJECT)


@lru_cache(maxsize=4096)
def members(path: str) -> dict[str, Binding] | None:
    """Return a foreign class's own members; None if they are unknown."""
    if path == TORCH_MODULE:
        return _described(TORCH_MODULE)
    if found := _standard_class(path):
        method = Binding(BindingKind.FUNCTION)
        return {name: method if callable(value) else ATTRIBUTE for name, value in vars(found).items()}
    return None


def metaclass(path: str) -> str | None:
    """Return the path of a standard class's metaclass, unless that is `type`."""
    found = _standard_class(path)
    return _path(type(found)) if found and type(found) is not type else None


@lru_cache(maxsize=4096)
def function(path: str) -> Binding | None:
    """Return the binding of a function of the standard library, or of one in `DESCRIPTION_FILE`."""
    if inspect.isfunction(found := _standard(path)):
        return Binding(BindingKind.FUNCTION, parameters=str(Signature.from_function(found)))
    return _described("functions").get(path)


@cache
def _described(section: str) -> dict[str, Binding]:
    described = json.loads(DESCRIPTION_FILE.read_bytes())[section]
    return {name: decode(json.dumps(fields)) for name, fields in described.items()}


def _standard(path: str) -> object:
    """Return the object at a path in one of the allowed standard modules, or None."""
    path = path.replace("typing_extensions.", "typing.")
    if path in _SAMPLES:
        return _SAMPLES[path]
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name, None) if module in _STANDARD else None


def _standard_class(path: str) -> type | None:
    found = _standard(path)
    # `typing.Dict` stands for `dict`.
    found = getattr(found, "__origin__", found)
    return found if isinstance(found, type) else None


def _path(standard: type) -> str:
    own_path = f"{standard.__module__}.{standard.__qualname__}"
    return next((path for path, sample in _SAMPLES.items() if sample is standard), own_path)
