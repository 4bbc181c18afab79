"""Writes to a class of a Hub model that the project imports from that model's own package."""

from dataclasses import replace

from catalog.scanner.state.frames import Frame
from catalog.scanner.state.naming import class_name
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import REMOTE_CODE_LOADERS, Class, Const, Function, Ref, Unknown, contents


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    knowledge, owner = frame.machine.knowledge, store.owner
    if type(owner) is not Ref or store.is_item or store.value is None or knowledge.covers(owner.dotted):
        return None
    if not any(isinstance(each, Function | Class) for each in contents(store.value, 1)):
        return None
    family = knowledge.naming.of_class(owner.dotted)
    # Other frameworks have their own copies of transformers' models, under the same names.
    is_hub_code = owner.dotted.startswith("transformers_modules.") or (
        family and not knowledge.naming.is_in_transformers(family)
    )
    if not is_hub_code:
        return None
    loaded = Unknown(owner.spelled or owner.dotted, shared=True, maker=REMOTE_CODE_LOADERS[0])
    return [replace(store, owner=loaded, class_name=class_name(Const(owner.dotted.rpartition(".")[2])))]
