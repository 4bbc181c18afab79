"""Writes to an object whose class the code has tested or annotated, which gives their target."""

from dataclasses import replace

from catalog.domain.conditions import Condition, Kind
from catalog.scanner.code.outline import Place
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import CLASS_OF
from catalog.scanner.state.naming import class_name
from catalog.scanner.state.routes import routes
from catalog.scanner.state.stores import SWAPS, Store
from catalog.scanner.state.values import (
    Const,
    ParameterUse,
    Ref,
    Unknown,
    Value,
    choice,
    contents,
    options,
    text_of,
)


def narrowed(frame: Frame, store: Store) -> list[Store]:
    """Return one store for each class that the owner is known to have, or else the store as it is."""
    if type(store.owner) is not Unknown or store.class_name or store.idiom == "submodule":
        return [store]
    tests = {test.value.removesuffix(CLASS_OF): test for test in class_tests(frame)}
    for holder, steps in routes(store.owner):
        kinds = tested_classes(frame, tests[holder.name]) if holder.name in tests else []
        kinds = kinds or ([Ref(holder.kind)] if holder.kind else [])
        steps = steps[:-1] if steps[-1:] == ("__class__",) else steps
        if kinds and not steps:
            return [on_class(frame, store, kind, holder.name) for kind in kinds]
        parts = [frame.machine.knowledge.submodule_class(upstream_path(frame, each), steps) for each in kinds]
        if parts and all(parts):
            return [on_class(frame, store, Ref(part or ""), "") for part in parts]
    return [store]


def class_tests(frame: Frame) -> list[Condition]:
    """Return the tests of an object's class that hold here, the innermost last."""
    guards = (guard for each in reversed(frame.stack()) for guard in each.guards)
    return [guard for guard in guards if guard.kind is Kind.FAMILY and guard.value.endswith(CLASS_OF)]


def tested_classes(frame: Frame, test: Condition) -> list[Value]:
    """Return the classes that a test names. For one that a parameter gives, the callers will be read."""
    kinds = frame.machine.facts.tested_classes.get(test, [])
    for kind in kinds:
        frame.machine.helpers.note(kind, ParameterUse.CLASS)
    guards = (guard for each in frame.stack() for guard in each.guards)
    denials = (guard.terms[0] for guard in guards if guard.kind is Kind.NOT)
    denied = {name for each in denials if each.value == test.value for name in each.name.split()}
    return [kind for kind in kinds if class_name(kind) and class_name(kind) not in denied]


def on_class(frame: Frame, store: Store, kind: Value, subject: str) -> Store:
    """Return the store as one on the objects of a class. Swapping an object's class replaces that class."""
    path, name = upstream_path(frame, kind), class_name(kind)
    store = replace(store, site=_site(frame, kind), value=_value_for(store.value, subject, name))
    store.examined = subject + CLASS_OF
    is_swap = store.idiom in SWAPS
    if store.site or (is_swap and not store.written):
        spelled = kind.spelled if type(kind) is Ref else getattr(kind, "name", "")
        store.written = (spelled or name) + ("" if is_swap else f".{text_of(store.key) or '*'}")
    if not path:
        return replace(store, class_name=name)
    if not is_swap:
        return replace(store, owner=Ref(path))
    module, _, last = frame.machine.knowledge.canonical(path).rpartition(".")
    return replace(store, owner=Ref(module), key=Const(last))


def upstream_path(frame: Frame, kind: Value) -> str:
    """Return the dotted name of a class that the code imports, or names in a string. Empty if none has it."""
    knowledge, name = frame.machine.knowledge, class_name(kind)
    if type(kind) is Ref:
        return name if knowledge.covers(name) else ""
    found = knowledge.naming.class_path(name, knowledge.naming.of_class(name)) if text_of(kind) else None
    return found if found and knowledge.covers(found) else ""


def _site(frame: Frame, kind: Value) -> Place | None:
    """Return the table entry or the call that names the class, if that lies outside the writing function."""
    if type(kind) is Const and kind.site:
        return None if frame.function and frame.encloses(kind.site) else kind.site
    given = [
        each.called_at
        for each in frame.stack()
        if any(part is kind for value in each.arguments.values() for part in contents(value, 1))
    ]
    return given[-1] if given else None


def _value_for(value: Value | None, subject: str, name: str) -> Value | None:
    """Return the replacement for this class, of those that a table offers for several."""
    if value is None:
        return None
    examined = subject + CLASS_OF
    kept = [
        (when, each)
        for when, each in options(value)
        if all(
            name in guard.name.split()
            for guard in when
            if guard.kind is Kind.FAMILY and guard.value == examined
        )
    ]
    return choice(kept) if kept else value
