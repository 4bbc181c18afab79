"""`Owner.name = value`, where the owner is a name in a library."""

import re
from dataclasses import replace

from catalog.scanner.state.frames import Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import Class, Function, ParameterUse, Ref, Unknown, contents, text_of

TORCH_FLAGS = re.compile(r"torch\.(backends|utils\.deterministic|.*\b_?config)(\.|$)")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    owner = store.owner
    if not isinstance(owner, Ref):
        return None
    if store.is_item or not frame.machine.knowledge.covers(owner.dotted):
        return []
    is_code = store.value is not None and any(
        isinstance(each, Function | Class) for each in contents(store.value, 1)
    )
    if TORCH_FLAGS.match(owner.dotted) and not is_code:
        return []
    name = text_of(store.key)
    frame.machine.helpers.note(store.key, ParameterUse.NAME)
    return [
        replace(store, reads_original=store.reads_original or f"{owner.dotted}.{name}" in frame.run.reads)
    ]


def through_dict(store: Store) -> Store:
    """Return `vars(owner)[name] = value` as `owner.name = value`, and any other store as it is."""
    owner = store.owner
    if store.is_item and isinstance(owner, Ref) and owner.dotted.endswith(".__dict__"):
        return replace(store, owner=Ref(owner.dotted.removesuffix(".__dict__")), is_item=False)
    if store.is_item and isinstance(owner, Unknown) and owner.name.endswith((".__dict__", ".__globals__")):
        is_module = owner.name.endswith(".__globals__")
        name = owner.name.removesuffix(".__dict__")
        return replace(
            store, owner=replace(owner, name=name, shared=owner.shared or is_module), is_item=False
        )
    return store
