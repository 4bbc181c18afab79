"""Whole modules: `sys.modules[name] = stand_in`, and import hooks."""

from dataclasses import replace

from catalog.scanner.code.spelling import is_dotted, spell
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    UNKNOWN,
    Const,
    Instance,
    ParameterUse,
    Ref,
    Table,
    Unknown,
    pattern_of,
)

_META_PATH = Ref("sys.meta_path")
_MODULES = Ref("sys.modules")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    if not store.is_item or store.owner != _MODULES:
        return None
    name = pattern_of(store.key)
    frame.machine.helpers.note(store.key, ParameterUse.NAME)
    # Taking a module out of the cache only makes it load again.
    if store.value is None or not frame.machine.knowledge.covers(name):
        return []
    if not is_dotted(name):
        return [replace(store, owner=Unknown(shared=True), idiom="module")]
    package, _, last = name.rpartition(".")
    key = Const(last, getattr(store.key, "site", None))
    return [replace(store, owner=Ref(package), key=key, is_item=False, idiom="module")]


def on_call(frame: Frame, call: Call) -> list[Store]:
    if type(call.receiver) is not Ref or not call.receiver.dotted.startswith("sys."):
        return []
    first, second = call.argument(0) or UNKNOWN, call.argument(1)
    if call.receiver == _MODULES and call.name == "setdefault" and second:
        return [Store(call.node, _MODULES, first, second, is_item=True, value_node=call.argument_node(1))]
    if call.receiver == _MODULES and call.name == "update" and isinstance(first, Table):
        return [
            Store(call.node, _MODULES, entry.key or UNKNOWN, entry.value, is_item=True)
            for entry in first.entries
        ]
    finder = second or first
    is_hook = call.receiver == _META_PATH and call.name in ("insert", "append")
    if not (is_hook and isinstance(finder, Instance) and _names_a_library(frame, finder)):
        return []
    owner, written = Unknown(shared=True), spell(call.node.func)
    return [Store(call.node, owner, Const("find_spec"), finder.of, "import-hook", written=written)]


def _names_a_library(frame: Frame, finder: Instance) -> bool:
    """Whether a finder's methods use a library's names, or load modules in a file that mentions one."""
    machine = frame.machine
    for kind in finder.of.lineage if finder.of else []:
        units = machine.project.outlines[kind.path].units
        used = {word for unit in units if unit.owner == kind.node.name for word in unit.words}
        is_mentioned = any(not machine.knowledge.libraries.isdisjoint(unit.words) for unit in units)
        if machine.relevance.hot_names(kind.path) & (used if is_mentioned else used - {"importlib"}):
            return True
    return False
