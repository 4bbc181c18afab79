"""A write as a rule saw it, before its target, role and conditions are settled."""

import ast
from dataclasses import dataclass, replace

from catalog.domain.conditions import UNKNOWN, Condition, Kind, any_of
from catalog.scanner import limits
from catalog.scanner.code.outline import Place
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.guards import SILENT, is_impossible, tidy
from catalog.scanner.state.values import Const, Ref, Value, When, text_of

# The idioms that put another class in the place of an object's, rather than change one of its members.
SWAPS = ("class-swap", "submodule")


@dataclass(slots=True)
class Store:
    """`owner.key = value`, however it was spelt. A deletion has no value."""

    node: ast.expr | ast.stmt
    owner: Value
    key: Value
    value: Value | None
    idiom: str = "assignment"
    is_item: bool = False
    written: str = ""
    """Empty where it is to be put together from the owner and the key."""
    owner_node: ast.expr | None = None
    value_node: ast.expr | None = None
    on_instance: bool = False
    temporary: bool = False
    reads_original: bool = False
    guessed: bool = False
    """Only a pairing of names was seen, not the write itself."""
    site: Place | None = None
    """The line that names the owner's class, where that is what tells one patch from another."""
    class_name: str = ""
    """The bare name of the owner's class, where it is not known which module defines that."""
    examined: str = ""
    """What the test examined that told the owner's class. Its other classes say nothing of this store."""
    family: str | None = None
    """The family of the model that holds the owner, where the rule knows it."""
    needs_family: bool = False
    """It is a patch only if its code turns out to be for some family."""
    when: When = ()
    """What must hold for it besides the tests around it."""


@dataclass(slots=True)
class RecordedWrite:
    store: Store
    statement: Place
    site: Place
    """The line that names the attribute."""
    function: str | None
    root: Place
    """The function or module that evaluation started from."""
    distance: int
    """How many calls lie between that and the site."""
    inner: When
    outer: When
    cleaning_up: bool
    is_tabled: bool
    """The site is an entry of a table that the writing function, or one out of its reach, holds."""


def record(frame: Frame, store: Store) -> None:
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
    holder = next((at for at, each in enumerate(stack) if each.encloses(site)), len(stack) - 1)
    if site != statement and not stack[holder].encloses(site):
        holder = 0
    function = stack[holder].function
    inner = tuple(guard for each in reversed(stack[: holder + 1]) for guard in each.guards)
    write = RecordedWrite(
        store
        if site == statement
        else replace(store, written=store.written if store.site else "", value_node=None),
        statement,
        site,
        function.name if function else None,
        stack[-1].place,
        len(stack) - 1 - holder,
        inner + _probed(frame, store, inner),
        tuple(guard for each in reversed(stack[holder + 1 :]) for guard in each.guards),
        any(each.cleaning_up for each in stack),
        site != statement and holder == 0,
    )
    frame.machine.facts.writes.append(write)
    frame.machine.facts.progress += 1


def _probed(frame: Frame, store: Store, guards: When) -> When:
    """The code asked whether its target exists, and the answer may have gone into a test that is vague."""
    name = f"{store.owner.dotted}.{text_of(store.key)}" if isinstance(store.owner, Ref) else ""
    if name not in frame.run.probes or not frame.machine.knowledge.symbol(name).exists:
        return ()
    is_vague = any(leaf in (SILENT, UNKNOWN) for guard in guards for leaf in guard.leaves())
    is_told = any(leaf.name == name for guard in tidy(guards) for leaf in guard.leaves())
    return (any_of([Condition(Kind.EXISTS, name), UNKNOWN]),) if is_vague and not is_told else ()
