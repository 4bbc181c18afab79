"""transformers' own way to swap classes: `register_patch_mapping({"LlamaMLP": FastMLP})`."""

from catalog.scanner.frames import Call, Frame
from catalog.scanner.values import UNKNOWN, Const, Entry, Ref, Table, Unknown, Use, options, text_of
from catalog.scanner.writes import Store

_REGISTRARS = ("register_patch_mapping", "register_monkey_patch_mapping")


def on_call(frame: Frame, call: Call) -> list[Store]:
    callee = call.callee
    if not isinstance(callee, Ref) or not callee.dotted.startswith("transformers."):
        return []
    if callee.dotted.rpartition(".")[2] not in _REGISTRARS:
        return []
    mapping = call.argument(0, "mapping")
    entries = mapping.entries if isinstance(mapping, Table) and mapping.entries else [Entry(UNKNOWN, mapping)]
    stores = []
    for entry in entries:
        keys = options(entry.key or UNKNOWN)
        # Where a table chooses the class, it is not known which replacement goes with which.
        value = entry.value if len(keys) == 1 else UNKNOWN
        stores += [_store(frame, call, Entry(value, key)) for _, key in keys]
    return stores


def _store(frame: Frame, call: Call, entry: Entry) -> Store:
    """A key is a class's bare name, or a pattern, which stays unresolved."""
    frame.machine.helpers.note(entry.key, Use.NAME)
    name = text_of(entry.key) or ""
    places = frame.machine.knowledge.index.classes_named(name) if name.isidentifier() else []
    module = next((place.rpartition(".")[0] for place in places if place.startswith("transformers.")), None)
    if module is None:
        return Store(
            call.node, Unknown(shared=True), UNKNOWN, entry.value, "patch-mapping", written=call.name
        )
    return Store(call.node, Ref(module), entry.key or Const(name), entry.value, "patch-mapping")
