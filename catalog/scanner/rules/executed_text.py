"""`exec` of built source. The text is not read, beyond a first line that plainly assigns an attribute."""

import re

from catalog.domain.scan import Unread
from catalog.scanner.frames import Call, Frame
from catalog.scanner.values import HOLE, UNKNOWN, Const, Ref, Unknown, options, pattern_of
from catalog.scanner.writes import Store

_ASSIGNMENT = re.compile(rf"\s*([\w{HOLE}.]+)\.([\w{HOLE}]+) *=(?!=)")
_IMPORT = re.compile(r"\s*(from|import) ")
# Setting these from text loads a model's state, and changes no code.
_STATE = re.compile(r"(new_)?model\b|.*\.(weight|bias|data)$")


def on_call(frame: Frame, call: Call) -> list[Store]:
    if call.callee != Ref("builtins.exec") or not call.arguments:
        return []
    text = pattern_of(options(call.arguments[0])[0][1])
    outline = frame.machine.project.outlines[frame.path]
    unit = frame.machine.project.unit_at(frame.run.place) or outline.top
    hot = frame.machine.relevance.hot_names(frame.path)
    # Sandboxes and plug-in loaders also call exec, but name no library and read no one's source.
    if _IMPORT.match(text) or (
        hot.isdisjoint(unit.words) and "getsource" not in unit.words and not _ASSIGNMENT.match(text)
    ):
        return []
    assigned = _ASSIGNMENT.match(text)
    if assigned and _STATE.match(f"{assigned[1]}.{assigned[2]}"):
        return []
    frame.machine.facts.unread.add(Unread(frame.path, call.node.lineno, "exec"))
    if not assigned:
        return []
    key = UNKNOWN if HOLE in assigned[2] else Const(assigned[2])
    written = re.sub(f"{HOLE}+", "*", f"exec({assigned[1]}.{assigned[2]})")[:200]
    return [Store(call.node, Unknown(shared=True), key, UNKNOWN, "exec", written=written)]
