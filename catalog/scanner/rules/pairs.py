"""A row or call that pairs an upstream name with the project's replacement, for unseen code to apply."""

import ast
import re
from functools import lru_cache

from catalog.scanner.code.spelling import is_class_name, is_dotted
from catalog.scanner.rules.stand_ins import swaps
from catalog.scanner.rules.submodules import is_module_class
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    NONE,
    Choice,
    Class,
    Const,
    Function,
    Ref,
    Unknown,
    Value,
    options,
    text_of,
)

_DTYPE = re.compile(r"torch\.(b?float|u?int|bool|half|double|long|complex)\w*")
# These take a name and a function too, and replace nothing.
_OBSERVERS = re.compile("hook|register|log|warn|print|deprecat|assert|check|import|get")


def on_row(frame: Frame, node: ast.expr, values: list[Value]) -> list[Store]:
    """Return the store for a row like `(module, "name", replacement)` or `("module.name", replacement)`."""
    for at, first in enumerate(values[:-1]):
        if named := _upstream_name(frame, first):
            rest = values[at + 1 :]
            key = rest[0] if is_dotted(text_of(rest[0]) or "") and not _replacement(frame, rest[0]) else None
            if key is None and not isinstance(first, Const):
                continue
            replacement = next(filter(None, (_replacement(frame, each) for each in rest[:2])), None)
            if replacement is not None:
                return _paired(
                    frame, node, f"{named}.{text_of(key)}" if key else named, key or first, replacement
                )
    return []


def on_call(frame: Frame, call: Call) -> list[Store]:
    return [] if _only_observes(call.name) else on_row(frame, call.node, call.everything[:5])


@lru_cache(maxsize=4096)
def _only_observes(name: str) -> bool:
    return bool(_OBSERVERS.search(name.lower())) and "patch" not in name.lower()


def on_entry(frame: Frame, node: ast.expr, key: Value, value: Value) -> list[Store]:
    """Return the store for an entry like `"module.name": replacement` or `LlamaMLP: FastMLP`."""
    if type(key) is Const and is_module_class(frame, value):
        return swaps(frame, node, [key], value)
    named = _upstream_name(frame, key)
    replacement = _replacement(frame, value) if named else None
    if not named or replacement is None:
        return []
    if isinstance(key, Const):
        return _paired(frame, node, named, key, replacement)
    # Keyed by the class itself, a table serves to swap the modules of one model.
    defined = frame.machine.knowledge.canonical(named)
    is_swap = isinstance(replacement, Class) and ".modeling_" in defined
    stores = _paired(frame, node, defined, key, replacement) if is_swap else []
    for store in stores:
        store.on_instance = True
    return stores


def _paired(frame: Frame, node: ast.expr, dotted: str, named_by: Value, replacement: Value) -> list[Store]:
    """Return the store that puts the replacement at a dotted name, if it could stand there."""
    owner, _, name = dotted.rpartition(".")
    knowledge = frame.machine.knowledge
    symbol = knowledge.symbol(dotted)
    if knowledge.symbol(owner).kind in ("attribute", "function") or _DTYPE.fullmatch(owner):
        return []
    if (
        not owner
        or symbol.kind == "module"
        or (symbol.exists is False and not knowledge.symbol(owner).exists)
    ):
        return []
    # A function beside a class's name handles that class, and does not stand in for it.
    if isinstance(replacement, Function | Class) and is_class_name(name) != isinstance(replacement, Class):
        return []
    key = Const(name, getattr(named_by, "site", None))
    return [Store(node, Ref(owner, owner), key, replacement, "table", guessed=True)]


def _upstream_name(frame: Frame, value: Value) -> str | None:
    """Return the upstream name that a value is, or spells in a string."""
    if type(value) is Choice:
        # An import that may fail leaves None in its place.
        present = [each for _, each in value.options[:3] if each is not NONE]
        return _upstream_name(frame, present[0]) if len(present) == 1 and type(present[0]) is Ref else None
    if type(value) is Ref:
        dotted = value.dotted
    elif not (text := text_of(value)) or "." not in (dotted := text.replace(":", ".")):
        return None
    if not frame.machine.knowledge.covers(dotted) or not is_dotted(dotted):
        return None
    return (
        dotted
        if isinstance(value, Ref) or isinstance(frame.machine.dotted_object(frame, dotted), Ref)
        else None
    )


def _replacement(frame: Frame, value: Value) -> Value | None:
    """Return the project's own code that a value is, or names in a string."""
    text = (text_of(value) or "").replace(":", ".")
    if "." in text and is_dotted(text):
        value = frame.machine.dotted_object(frame, text)
    for _, each in options(value):
        if isinstance(each, Function | Class) or (isinstance(each, Unknown) and each.maker == "own"):
            return value
    return None
