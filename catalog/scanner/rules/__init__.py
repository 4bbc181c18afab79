"""One rule per idiom. The evaluator reports stores, calls and table rows, and the rules record the writes.

A rule's `on_store` returns None for a store that is not its concern, and otherwise the writes that it makes,
which may be none. Its `on_call`, `on_row` or `on_entry` returns the stores that the code amounts to, and
those go through the rules for stores in turn.
"""

import ast
from dataclasses import replace

from catalog.scanner.rules import (
    assignment,
    attribute_calls,
    built_names,
    executed_text,
    function_internals,
    hub_classes,
    hub_kernels,
    mock_patch,
    modules,
    own_objects,
    pairs,
    patch_mapping,
    policies,
    registries,
    runtime_owners,
    stand_ins,
    submodules,
    tested_objects,
)
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import Choice, Class, Const, Ref, TableEntry, Unknown, Value, options
from catalog.scanner.state.writes import record

# The first rule that answers with a list has dealt with the store.
_STORE_RULES = (
    own_objects.on_store,
    modules.on_store,
    submodules.on_store,
    hub_classes.on_store,
    function_internals.on_store,
    hub_kernels.on_store,
    registries.on_store,
    assignment.on_store,
    runtime_owners.on_store,
)
# These know a call by the name called, and the others by what it is given.
_CALLEE_RULES = (
    attribute_calls.on_call,
    mock_patch.on_call,
    modules.on_call,
    patch_mapping.on_call,
    hub_kernels.on_call,
    registries.on_call,
    executed_text.on_call,
)
_ARGUMENT_RULES = (policies.on_call, pairs.on_call)
_NAMING = frozenset({Ref, Const, Choice})


def on_store(frame: Frame, store: Store) -> None:
    """Record the writes that a store makes, for each owner and key that it may have."""
    for when, owner in options(store.owner):
        for also, key in options(store.key)[: 1 if isinstance(owner, Unknown) and store.is_item else None]:
            frame.machine.tick(frame)
            is_simple = owner is store.owner and key is store.key
            simple = assignment.through_dict(store if is_simple else replace(store, owner=owner, key=key))
            with frame.assuming(store.when + when + also):
                for each in _writes(frame, simple):
                    for narrowed in tested_objects.narrowed(frame, each):
                        for expanded in built_names.expanded(frame, narrowed):
                            record(frame, expanded)


def _writes(frame: Frame, store: Store) -> list[Store]:
    """Return the answer of the first rule that deals with a store."""
    for rule in _STORE_RULES:
        if (answer := rule(frame, store)) is not None:
            return answer
    return []


def on_call(frame: Frame, call: Call) -> None:
    """Record the writes of a call to something outside the project, or unknown."""
    rules = _CALLEE_RULES if type(call.callee) is Ref else (submodules.on_call,)
    for rule in (*rules, *_ARGUMENT_RULES) if _may_pair(call) else rules:
        if stores := rule(frame, call):
            _dispatch(frame, stores)
            return


def on_blind_call(frame: Frame, call: Call) -> None:
    """Record the writes of a call to something unknown, with nothing but unknown arguments."""
    _dispatch(frame, submodules.on_call(frame, call))


def on_class_defined(frame: Frame, kind: Class) -> None:
    """Record the swaps that a class declares."""
    for store in stand_ins.on_class_defined(frame, kind):
        record(frame, store)


def on_registered(frame: Frame, registration: ast.Call, registered: Value) -> None:
    """Record the swaps of a call like `register(key)(value)`."""
    for store in stand_ins.on_registered(frame, registration, registered):
        record(frame, store)


def on_own_call(frame: Frame, call: Call, *, may_apply: bool) -> None:
    """Record the pairs given to a call into the project that wrote nothing.

    With `may_apply`, the callee may act on its arguments later.
    """
    if _may_pair(call):
        _dispatch(frame, policies.on_call(frame, call) or (pairs.on_call(frame, call) if may_apply else []))


def on_row(frame: Frame, node: ast.expr, values: list[Value]) -> None:
    """Record the write that a short tuple or list describes."""
    _dispatch(frame, pairs.on_row(frame, node, values))


def on_entry(frame: Frame, node: ast.expr, entry: TableEntry) -> None:
    """Record the writes that a dict's entry describes."""
    if entry.key is not None:
        _dispatch(
            frame,
            policies.on_entry(frame, node, entry.key, entry.value)
            or pairs.on_entry(frame, node, entry.key, entry.value),
        )


def _may_pair(call: Call) -> bool:
    """Whether a call has several arguments, of which one may name something upstream."""
    given = call.everything
    return len(given) > 1 and not _NAMING.isdisjoint(map(type, given))


def _dispatch(frame: Frame, stores: list[Store]) -> None:
    for store in stores:
        on_store(frame, store)
