"""The top-level names that a project has only if a guarded import of an upstream name succeeded."""

from catalog.domain.conditions import Kind
from catalog.scanner.state.facts import GuardedName
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.values import NONE, Ref, Value


def note_top_level_name(frame: Frame, name: str, value: Value) -> None:
    """Note what a name that is about to be bound depends on."""
    known, key = frame.machine.facts.guarded_names, (frame.path, name)
    if key in known:
        earlier = known[key]
        known[key] = GuardedName(earlier.upstream, is_unbound=False) if earlier and value is NONE else None
    elif frame.guards and not any(guard.kind is Kind.TYPE_CHECKING for guard in frame.guards):
        needed, before = _needed(frame, value), frame.scope.names.get(name)
        is_guarded = needed and frame.machine.knowledge.is_model_code(needed) and before in (None, NONE)
        known[key] = GuardedName(needed, is_unbound=before is None) if is_guarded else None


def _needed(frame: Frame, value: Value) -> str:
    """Return the upstream name that must exist for the innermost guard to let this value be bound."""
    innermost = frame.guards[-1]
    if innermost.kind is Kind.TRY and innermost.catches(ImportError):
        return value.dotted if type(value) is Ref else next(reversed(frame.run.needs), "")
    return innermost.name if innermost.kind is Kind.EXISTS else ""
