"""`function.__code__ = other.__code__`: the function itself changes, wherever it was imported."""

from dataclasses import replace

from catalog.scanner.state.frames import Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import Const, Ref, text_of

_INTERNALS = ("__code__", "__defaults__", "__kwdefaults__")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    knowledge = frame.machine.knowledge
    if not isinstance(store.owner, Ref) or not knowledge.covers(store.owner.dotted):
        return None
    function, _, last = store.owner.dotted.rpartition(".")
    if not (store.is_item and last == "__kwdefaults__"):
        if text_of(store.key) not in _INTERNALS:
            return None
        function = store.owner.dotted
    owner, _, name = knowledge.canonical(function).rpartition(".")
    return [
        replace(
            store, owner=Ref(owner), key=Const(name), is_item=False, idiom="internals", reads_original=True
        )
    ]
