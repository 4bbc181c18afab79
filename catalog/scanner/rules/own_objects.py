"""Writes to the project's own classes, objects and modules: no patches, but later code may read them."""

from catalog.scanner.state.frames import Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    Class,
    Const,
    Function,
    Imported,
    InstalledVersion,
    Instance,
    Module,
    Ref,
    Table,
    Unknown,
    Value,
    choice,
    contents,
    is_given,
    text_of,
)


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    owner, name, value = store.owner, text_of(store.key), store.value
    if isinstance(owner, Unknown) and owner.maker != "own":
        return None
    if name or not isinstance(owner, Ref):
        frame.machine.facts.settled.add(frame.at(store.node))
    if isinstance(owner, Ref):
        return None
    if name and value is not None and not store.is_item:
        if isinstance(owner, Instance) and not owner.generic:
            before = owner.names.get(name)
            owner.names[name] = choice([((), value), ((), before)]) if before and frame.guards else value
        elif isinstance(owner, Instance) and owner.of:
            _remember(owner.of.assigned, name, value)
        elif isinstance(owner, Class):
            _remember(owner.names, name, value)
        elif isinstance(owner, Module) and (
            scope := frame.machine.load(frame.machine.project.file_of(owner.stem))
        ):
            _remember(scope.names, name, value)
    return []


def _remember(names: dict[str, Value], name: str, value: Value) -> None:
    """Keep what may become an owner or a replacement. Flags and counters change too often to be known."""
    telling = isinstance(value, Table) or any(
        isinstance(each, Ref | Function | Class | Instance | InstalledVersion) for each in contents(value, 1)
    )
    shared = isinstance(value, Unknown) and value.shared and not is_given(value)
    before = names.get(name)
    if (telling or shared) and not isinstance(before, Function | Class | Imported):
        names[name] = (
            choice([((), value), ((), before)]) if before and not isinstance(before, Const) else value
        )
