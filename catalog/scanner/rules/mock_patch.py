"""`mock.patch` and its relatives in pytest and wrapt, used outside tests."""

import re

from catalog.scanner.code.spelling import is_dotted
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import UNKNOWN, Const, ParameterUse, Ref, Table, Value, options, pattern_of

_PATCH = re.compile(r"(?:unittest\.)?mock\.patch(?:\.(object|dict|multiple))?")
_WRAPPERS = ("wrapt.wrap_function_wrapper", "wrapt.patch_function_wrapper", "wrapt.wrap_object")


def on_call(frame: Frame, call: Call) -> list[Store]:
    name = call.callee.dotted if isinstance(call.callee, Ref) else ""
    patch = _PATCH.fullmatch(name)
    if not patch and name not in _WRAPPERS:
        return []
    target = call.argument(0, "target", "in_dict", "module") or UNKNOWN
    frame.machine.helpers.note(target, ParameterUse.NAME)
    form = (patch[1] or "") if patch else "wrapt"
    stores = [store for _, each in options(target) for store in _stores(frame, call, form, each)]
    lasting = not patch or _is_started(frame, call)
    for store in stores:
        store.temporary = not lasting
        store.reads_original = call.keywords.get("create") != Const(True) and not store.is_item
    return stores


def _stores(frame: Frame, call: Call, form: str, target: Value) -> list[Store]:
    """Return the stores for one target.

    `form` is `object`, `dict`, `multiple`, `wrapt`, or empty for `patch`.
    """
    dotted = pattern_of(target)
    owner = frame.machine.dotted_object(frame, dotted) if is_dotted(dotted) else target
    if form == "dict":
        changes = call.argument(1, "values")
        entries = changes.entries if isinstance(changes, Table) else []
        return [
            Store(call.node, owner, each.key or UNKNOWN, each.value, "mock", is_item=True) for each in entries
        ]
    if form == "multiple":
        named = {
            name: value
            for name, value in call.keywords.items()
            if name not in ("target", "create", "spec", "autospec")
        }
        return [Store(call.node, owner, Const(name), value, "mock") for name, value in named.items()]
    position = 2 if form else 1
    value = call.argument(position, "new", "side_effect", "wrapper", "new_callable") or UNKNOWN
    node = call.argument_node(position, "new", "side_effect", "wrapper", "new_callable")
    key = call.argument(1, "attribute", "name") or UNKNOWN
    if form == "object":
        return [
            Store(call.node, owner, key, value, "mock", owner_node=call.argument_node(0), value_node=node)
        ]
    whole = f"{owner.dotted}.{pattern_of(key)}" if form and isinstance(owner, Ref) else dotted
    holder, _, last = whole.rpartition(".")
    if not holder or not is_dotted(whole):
        return []
    return [
        Store(
            call.node,
            frame.machine.dotted_object(frame, holder),
            Const(last, getattr(target, "site", None)),
            value,
            "mock",
            value_node=node,
        )
    ]


def _is_started(frame: Frame, call: Call) -> bool:
    """Whether the patcher is started by hand, and so outlives the call, unlike one in a `with`."""
    lines = frame.machine.project.lines(frame.path)
    last = frame.function.node.end_lineno if frame.function else len(lines)
    return any(".start()" in line for line in lines[call.node.lineno - 1 : last])
