"""transformers' own way to swap classes: `register_patch_mapping({"LlamaMLP": FastMLP})`, `apply_patches`."""

import re
import warnings
from collections.abc import Iterator

from catalog.domain.conditions import Condition, Kind
from catalog.scanner import limits
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.knowledge import Knowledge
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    NONE,
    UNKNOWN,
    Const,
    ParameterUse,
    Ref,
    Table,
    TableEntry,
    Unknown,
    Value,
    options,
    text_of,
)

_REGISTRARS = ("register_patch_mapping", "register_monkey_patch_mapping")
_CONTEXTS = ("apply_patches", "apply_monkey_patches")
_OPEN_ENDS = re.compile(r"^\^?\.\*(?![?+])|(?<!\\)\.\*\$?$")
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_USUAL_NAME_LENGTH = 30
_STEPS_PER_SEARCH = 50


def on_call(frame: Frame, call: Call) -> list[Store]:
    callee = call.callee
    if not isinstance(callee, Ref) or not callee.dotted.startswith("transformers."):
        return []
    function = callee.dotted.rpartition(".")[2]
    mapping = call.argument(0, "mapping") or (UNKNOWN if call.open_ended else NONE)
    # Without a mapping, `apply_patches` applies those that are found where they are registered.
    if function not in _REGISTRARS + _CONTEXTS or mapping is NONE:
        return []
    stores = []
    for when, table in options(mapping):
        for store in _stores(frame, call, table) if table is not NONE else ():
            store.when, store.temporary = when + store.when, function in _CONTEXTS
            stores.append(store)
    return stores


def _stores(frame: Frame, call: Call, mapping: Value) -> Iterator[Store]:
    """Yield a store for each class that a mapping swaps.

    A class takes the key that is its name, or else the first key that is found in its name.
    """
    entries = (
        mapping.entries if isinstance(mapping, Table) and mapping.entries else [TableEntry(UNKNOWN, mapping)]
    )
    taken = {text_of(entry.key) for entry in entries}
    for entry in entries:
        keys = [key for _, key in options(entry.key or UNKNOWN)]
        # Where a table chooses the class, it is not known which replacement goes with which.
        value = entry.value if len(keys) == 1 else UNKNOWN
        for key in keys:
            frame.machine.helpers.note(key, ParameterUse.NAME)
            frame.machine.tick(frame, _STEPS_PER_SEARCH)
            pattern, knowledge = text_of(key) or "", frame.machine.knowledge
            named = _class_paths(knowledge, pattern)
            matched = _matches(knowledge, pattern, taken)
            for place in [*named, *(matched or ())]:
                module, _, name = place.rpartition(".")
                # The code asks for one class at most. The others are swapped in the releases that have them.
                when = () if place in named[:1] else (Condition(Kind.EXISTS, place),)
                site = key.site if isinstance(key, Const) else None
                yield Store(call.node, Ref(module), Const(name, site), value, "patch-mapping", when=when)
            if matched is None or not (named or matched):
                yield Store(
                    call.node, Unknown(shared=True), UNKNOWN, value, "patch-mapping", written=call.name
                )
            if len(keys) == 1:
                taken.update(place.rpartition(".")[2] for place in matched or ())


def _class_paths(knowledge: Knowledge, name: str) -> list[str]:
    """Return the paths of transformers' classes with this bare name."""
    places = knowledge.index.classes_named(name) if name.isidentifier() else []
    return [place for place in places if place.startswith("transformers.")]


def _matches(knowledge: Knowledge, key: str, taken: set[str | None]) -> list[str] | None:
    """Return the other classes that a key is found in. None if they are too many, or cannot be told."""
    pattern = _OPEN_ENDS.sub("", key)
    if not pattern or _may_take_long(pattern):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            search = re.compile(pattern).search
    except (re.error, OverflowError):
        return []  # transformers passes over such a key too
    places: list[str] = []
    for name in filter(search, knowledge.class_names):
        if name != key and name not in taken:
            places += _class_paths(knowledge, name)
        if len(places) > limits.CLASSES_PER_PATTERN:
            return None
    return places


def _may_take_long(pattern: str) -> bool:
    """Whether a search could backtrack without end. The pattern is a stranger's, and `re` has no timeout."""
    repeats = sum(map(pattern.count, "*+{"))
    choices = sum(group.count("|") > 0 for group in re.split(r"[()]", pattern))
    ways: int = _USUAL_NAME_LENGTH**repeats * 2 ** pattern.count("?") * (pattern.count("|") + 1) ** choices
    return ways > limits.WAYS_PER_PATTERN or bool(_REPEATED_GROUP.search(pattern))
