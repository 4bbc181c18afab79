"""Recording a store as a write, with the line that it stands at and the conditions that it runs under."""

from dataclasses import replace

from catalog.domain.conditions import UNKNOWN, Condition, Kind, any_of
from catalog.scanner import limits
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import SILENT, is_impossible, tidy
from catalog.scanner.state.stores import RecordedWrite, Store
from catalog.scanner.state.values import Const, Ref, When, text_of


def record(frame: Frame, store: Store) -> None:
    """Add a store to the scan's writes, unless its conditions can never hold."""
    stack = frame.stack()
    everything = [guard for each in stack for guard in each.guards]
    if any(guard.kind is Kind.TYPE_CHECKING for guard in everything) or is_impossible(everything):
        return
    frame.run.writes += 1
    if frame.run.writes > limits.WRITES_PER_FUNCTION:
        raise limits.Exhausted
    statement = frame.at(store.node)
    named_at = store.key.site if isinstance(store.key, Const) else None
    site = store.site or named_at or statement
    # The patch belongs to the innermost frame that holds its site, or else to the one that writes.
    holder = next((at for at, each in enumerate(stack) if each.encloses(site)), len(stack) - 1)
    if site != statement and not stack[holder].encloses(site):
        holder = 0
    function = stack[holder].function
    inner = tuple(guard for each in reversed(stack[: holder + 1]) for guard in each.guards)
    if site != statement:
        # The statement's own spelling says nothing at the line that names the attribute.
        store = replace(store, written=store.written if store.site else "", value_node=None)
    write = RecordedWrite(
        store,
        statement,
        site,
        function=function.name if function else None,
        root=stack[-1].place,
        distance=len(stack) - 1 - holder,
        inner=inner + _implied_by_probe(frame, store, inner),
        outer=tuple(guard for each in reversed(stack[holder + 1 :]) for guard in each.guards),
        cleaning_up=any(each.cleaning_up for each in stack),
        is_tabled=site != statement and holder == 0,
    )
    frame.machine.facts.writes.append(write)
    frame.machine.facts.progress += 1


def _implied_by_probe(frame: Frame, store: Store, guards: When) -> When:
    """Return the condition that the target may have to exist, if a vague test could hide that.

    The code asked whether its target exists, and the answer may have gone into such a test.
    """
    name = f"{store.owner.dotted}.{text_of(store.key)}" if isinstance(store.owner, Ref) else ""
    if name not in frame.run.probes or not frame.machine.knowledge.symbol(name).exists:
        return ()
    is_vague = any(leaf in (SILENT, UNKNOWN) for guard in guards for leaf in guard.leaves())
    is_told = any(leaf.name == name for guard in tidy(guards) for leaf in guard.leaves())
    return (any_of([Condition(Kind.EXISTS, name), UNKNOWN]),) if is_vague and not is_told else ()
