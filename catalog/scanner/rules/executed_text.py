"""`exec` of built source. The text is not read, beyond a first line that plainly assigns an attribute."""

import re

from catalog.domain.scan import Unread
from catalog.scanner.code.spelling import is_dotted
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import HOLE, UNKNOWN, Const, Ref, Unknown, options, pattern_of

_ASSIGNMENT = re.compile(rf"\s*([\w{HOLE}.]+)\.([\w{HOLE}]+) *=(?!=)")
_IMPORT = re.compile(r"\s*(from|import) ")
# Setting these from text changes flags or weights, not code.
_STATE = re.compile(r"\bconfig\.|\.(weight|bias|data)$")


def on_call(frame: Frame, call: Call) -> list[Store]:
    if getattr(call.callee, "dotted", "") != "builtins.exec" or not call.arguments:
        return []
    text = pattern_of(options(call.arguments[0])[0][1])
    assigned = _ASSIGNMENT.match(text)
    if _IMPORT.match(text) or not (_is_code(frame, assigned) if assigned else _names_a_library(frame)):
        return []
    frame.machine.facts.unread.add(Unread(frame.path, call.node.lineno, "exec"))
    if not assigned:
        return []
    key = UNKNOWN if HOLE in assigned[2] else Const(assigned[2])
    written = re.sub(f"{HOLE}+", "*", f"exec({assigned[1]}.{assigned[2]})")[:200]
    is_spelt_out = is_dotted(assigned[1]) and frame.machine.knowledge.covers(assigned[1])
    owner = Ref(assigned[1]) if is_spelt_out else Unknown(shared=True)
    return [Store(call.node, owner, key, UNKNOWN, "exec", written=written)]


def _is_code(frame: Frame, assigned: re.Match[str]) -> bool:
    """Whether an assignment in the text may change a library's code."""
    owner = assigned[1]
    is_library = owner.startswith(HOLE) or frame.machine.knowledge.covers(owner) or ".nn." in owner
    return is_library and not _STATE.search(f"{owner}.{assigned[2]}")


def _names_a_library(frame: Frame) -> bool:
    """Whether the running code names a library or reads source.

    Sandboxes and plug-in loaders also call exec, but do neither.
    """
    unit = frame.machine.project.unit_at(frame.run.place)
    hot = frame.machine.relevance.hot_names(frame.path)
    return unit is not None and ("getsource" in unit.words or not hot.isdisjoint(unit.words))
