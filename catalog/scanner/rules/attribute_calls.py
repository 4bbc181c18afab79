"""`setattr(owner, name, value)` and `delattr(owner, name)`."""

from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import Ref

_SETTERS = ("builtins.setattr", "builtins.object.__setattr__", "builtins.type.__setattr__")


def on_call(frame: Frame, call: Call) -> list[Store]:
    name = call.callee.dotted if isinstance(call.callee, Ref) else ""
    expected = 3 if name in _SETTERS else 2 if name == "builtins.delattr" else None
    if len(call.arguments) != expected:
        return []
    owner, key = call.arguments[:2]
    store = Store(call.node, owner, key, call.argument(2), "setattr")
    store.owner_node, store.value_node = call.argument_node(0), call.argument_node(2)
    return [store]
