"""Writes to an owner known only at run time: one model object, or a looked-up class or module."""

import ast
import re
from dataclasses import replace

from catalog.scanner.code.spelling import is_class_name, is_marker
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    Bound,
    Class,
    Const,
    Function,
    ParameterUse,
    Ref,
    Unknown,
    Value,
    is_given,
    options,
    text_of,
)

_CLASS_OR_MODULE = re.compile(r"(\w*_)?(cls|class|klass|clazz)|modeling\w*|\w+_modeling\w*")
_CONFIG_CLASS = re.compile(r"(cfg|config)\.__class__$")
_TRANSFORMER = re.compile(r"(^|\.)(model|lm_head|text_model|text_encoder|tokenizer)(\.|$)")
_MODEL_BASES = ("transformers.PreTrainedModel", "transformers.GenerationMixin", "transformers.Trainer")
_OTHER_FRAMEWORKS = ("mlx", "mlx_lm", "mlx_vlm", "keras", "tensorflow", "jax", "flax", "paddle")
_PLAIN_BASES = ("abc.", "builtins.", "typing.", "pydantic.", "enum.")
_LABELS = ("__name__", "__qualname__", "__module__", "__doc__")
_MODEL_METHODS = ("forward", "generate", "__call__")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    owner, name = store.owner, text_of(store.key)
    if not isinstance(owner, Unknown):
        return None
    if store.idiom in ("exec", "import-hook", "patch-mapping", "policy", "submodule"):
        return [store]
    values = [each for _, each in options(store.value)] if store.value is not None else []
    is_code = any(map(_is_code, values))
    frame.machine.helpers.note(store.key, ParameterUse.NAME)
    frame.machine.helpers.note(owner, ParameterUse.OWNER if is_code or name is None else ParameterUse.HOLDER)
    if name in _LABELS or _is_decorated(frame, owner) or _is_in_another_framework(frame):
        return []
    if _CONFIG_CLASS.search(owner.name) and all(type(each) is Const for each in values):
        return []  # a setting, though it is put on the class
    if name != "__class__" and (
        owner.shared
        or _is_named_like_a_class(frame, owner, name, is_code)
        or (name == "__init__" and is_code)
    ):
        is_passed = store.value is not None and is_given(store.value)
        changes_code = is_code or _is_method(frame, name) or (name and is_marker(name))
        return [store] if changes_code or (owner.shared and name) or (is_passed and name is None) else []
    if _is_own_model(frame, owner) or not _changes_a_model(frame, owner, name, values):
        return []
    store = replace(store, on_instance=True, idiom="class-swap" if name == "__class__" else "instance")
    store.needs_family = _may_be_own_object(frame, owner, name, values)
    return [store]


def _is_in_another_framework(frame: Frame) -> bool:
    """Whether the file works on models of MLX, Keras or JAX, which no covered library defines."""
    imported = frame.machine.project.packages_imported(frame.path)
    others = imported.intersection(_OTHER_FRAMEWORKS)
    return bool(others) and ("torch" not in imported or not others.isdisjoint(frame.path.split("/")))


def _may_be_own_object(frame: Frame, owner: Unknown, name: str | None, values: list[Value]) -> bool:
    """Whether the new class, or a class with this member and the owner's name, owes nothing to a library."""
    machine = frame.machine
    if name == "__class__":
        return all(type(each) is Class and _stands_alone(each) for each in values)
    if name is None or _is_method(frame, name) or machine.knowledge.defines_anywhere(name):
        return False
    holders = machine.project.classes_with(name)
    for place in holders:
        machine.load(place.path)
    kinds = (machine.facts.definitions.get(place) for place in holders)
    called = owner.name.rpartition(".")[2].replace("_", "") or "?"
    return any(type(kind) is Class and called in kind.name.lower() and _stands_alone(kind) for kind in kinds)


def _stands_alone(kind: Class) -> bool:
    """Whether a class derives from nothing but the project's classes and plain bases such as `ABC`."""
    bases = (base for each in kind.lineage for base in each.bases if type(base) is not Class)
    return all(type(base) is Ref and base.dotted.startswith(_PLAIN_BASES) for base in bases)


def _is_decorated(frame: Frame, owner: Unknown) -> bool:
    """Whether the owner is given to a class decorator, and so is one of the project's own classes.

    Such a decorator is a nested function that takes one class and returns it.
    """
    function = frame.function
    if not (function and function.scope.parent and owner.given == (function.place, owner.name)):
        return False
    match function.node:
        case ast.FunctionDef(args=ast.arguments(args=[_]), body=[*_, ast.Return(ast.Name(returned))]):
            return returned == owner.name and bool(_CLASS_OR_MODULE.fullmatch(returned))
    return False


def _changes_a_model(frame: Frame, owner: Unknown, name: str | None, values: list[Value]) -> bool:
    """Whether a write to one object changes what a model does."""
    is_code = any(map(_is_code, values))
    if name == "__class__" or name in _MODEL_METHODS or (is_code and _is_method(frame, name)):
        return True
    # Under any other name, the object may as well be a logger, a stream or a web app.
    is_bound = any(isinstance(each, Bound) for each in values)
    wraps = is_code and f"{owner.name}.{name}" in frame.run.reads
    return (is_bound or wraps) and not owner.name.endswith("logger") and _names_a_library(frame)


def _names_a_library(frame: Frame) -> bool:
    """Whether the file, or one that called into it, has to do with the libraries at all."""
    return any(frame.machine.relevance.names_a_library(each.path) for each in frame.stack())


def _is_own_model(frame: Frame, owner: Unknown) -> bool:
    """Whether the owner is an object of the model library that is being scanned.

    There every object is, unless it is named like a transformer.
    """
    return frame.machine.knowledge.is_own_source and not _TRANSFORMER.search(owner.name)


def _is_named_like_a_class(frame: Frame, owner: Unknown, attribute: str | None, is_code: bool) -> bool:
    last = owner.name.rpartition(".")[2]
    if _CLASS_OR_MODULE.fullmatch(last):
        return True
    is_capitalised = is_class_name(last) and not last.isupper() and last[1:2] != "_" and not owner.maker
    return is_capitalised and (
        bool(owner.given)
        or is_marker(attribute or "")
        or _is_method(frame, attribute)
        or (is_code and _names_a_library(frame))
    )


def _is_code(value: Value) -> bool:
    if isinstance(value, Unknown):
        wraps = value.maker not in ("map", "filter") and any(
            isinstance(part, Function) for part in value.parts[:1]
        )
        return wraps or value.maker in ("partial", "own")
    return isinstance(value, Function | Class | Bound)


def _is_method(frame: Frame, name: str | None) -> bool:
    """Whether a name is that of a method which models or trainers have."""
    if name is None or not name.isidentifier():
        return False
    kinds = (frame.machine.knowledge.symbol(f"{base}.{name}").kind for base in _MODEL_BASES)
    return name in _MODEL_METHODS or "function" in kinds
