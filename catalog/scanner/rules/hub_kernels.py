"""Kernels from the Hub, which take the place of a layer's `forward` once a model is kernelized."""

from dataclasses import replace

from catalog.scanner.code.spelling import spell
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    UNKNOWN,
    Const,
    ParameterUse,
    Ref,
    Table,
    TableEntry,
    Unknown,
    options,
)

# The table itself is private to the package `kernels`, and moves. It is named by the function that fills it.
_KERNEL_MAPPING = "kernels.register_kernel_mapping"
_REGISTRARS = ("register_kernel_mapping", "register_kernel_mapping_transformers", "use_kernel_mapping")


def on_store(frame: Frame, store: Store) -> list[Store] | None:
    """Accept an entry of the kernel mapping.

    The table lies outside the covered libraries, but it is the layers of transformers that read it.
    """
    if not (store.idiom == "kernel" and store.is_item):
        return None
    frame.machine.helpers.note(store.key, ParameterUse.NAME)
    return [store] if frame.machine.knowledge.covers("transformers") else []


def on_call(frame: Frame, call: Call) -> list[Store]:
    if not isinstance(call.callee, Ref) or not call.callee.dotted.startswith(("kernels.", "transformers.")):
        return []
    function = call.callee.dotted.rpartition(".")[2]
    if function == "replace_kernel_forward_from_hub":
        return _marked(frame, call)
    return _mapped(call, is_temporary=function == "use_kernel_mapping") if function in _REGISTRARS else []


def _marked(frame: Frame, call: Call) -> list[Store]:
    """Return the stores for `replace_kernel_forward_from_hub(LlamaMLP, "SwiGLU")`."""
    stores = []
    for when, owner in options(call.argument(0, "cls") or UNKNOWN):
        if isinstance(owner, Unknown):
            frame.machine.helpers.note(owner, ParameterUse.OWNER)
            owner = replace(owner, shared=True)
        node = call.argument_node(0, "cls")
        stores.append(
            Store(call.node, owner, Const("forward"), UNKNOWN, "kernel", owner_node=node, when=when)
        )
    return stores


def _mapped(call: Call, *, is_temporary: bool) -> list[Store]:
    """Return the stores for `register_kernel_mapping({"RMSNorm": {"cuda": repository}})`."""
    mapping = call.argument(0, "mapping")
    if mapping is None and not call.open_ended:
        return []
    table = Ref(_KERNEL_MAPPING, spell(call.node.func))
    stores = []
    for when, each in options(mapping or UNKNOWN):
        for entry in (
            each.entries if isinstance(each, Table) and each.entries else [TableEntry(UNKNOWN, each)]
        ):
            store = Store(call.node, table, entry.key or UNKNOWN, UNKNOWN, "kernel", is_item=True)
            stores.append(replace(store, temporary=is_temporary, when=when + entry.when))
    return stores
