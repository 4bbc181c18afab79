"""Tuples, lists, sets and dicts whose entries are known."""

from catalog.scanner import limits
from catalog.scanner.evaluation.names import item
from catalog.scanner.state.frames import Call, Frame
from catalog.scanner.state.guards import SILENT
from catalog.scanner.state.values import (
    NONE,
    UNKNOWN,
    Choice,
    Const,
    InstalledVersion,
    Table,
    TableEntry,
    Unknown,
    Value,
    When,
    choice,
    is_data,
    options,
    text_of,
)
from catalog.upstream.bindings import EACH

# How many plain values a table keeps of those that are added to it, and how many under known keys.
_PLAIN_ENTRIES = 24
_NAMED_ENTRIES = 100


def elements(frame: Frame, iterable: Value) -> list[TableEntry]:
    """Return what a loop visits. One unknown element stands for all that are not known."""
    match iterable:
        case Table() if iterable.entries or iterable.complete:
            frame.machine.tick(frame, len(iterable.entries) // 20)
            return [TableEntry(entry.key or entry.value, None, entry.when) for entry in iterable.entries]
        case Choice():
            found = [
                TableEntry(entry.value, None, when + entry.when)
                for when, each in _without_empty_tables(iterable)
                if each is not NONE and len(frame.guards) < 200
                for entry in elements(frame, each)
            ]
            return found[: limits.TABLE_ENTRIES]
        case Unknown():
            element = Unknown("", iterable.given, iterable.shared, iterable.about, iterable.inspected)
            element.holder, element.step = iterable, EACH
            return [TableEntry(element)]
        case InstalledVersion():
            return [TableEntry(iterable)]
    return [TableEntry(UNKNOWN)]


def _without_empty_tables(iterable: Choice) -> list[tuple[When, Value]]:
    """Return the options, without the empty tables if there is a filled one.

    Beside a filled table, an empty one is the other branch of a test, not one to be filled later.
    """
    kept = [(when, each) for when, each in iterable.options if not isinstance(each, Table) or each.entries]
    return kept if any(isinstance(each, Table) for _, each in kept) else iterable.options


def is_whole(iterable: Value) -> bool:
    """Whether a value is a table of which every entry is known."""
    return isinstance(iterable, Table) and iterable.complete


def unpack(frame: Frame, value: Value, count: int, star: int | None) -> list[Value]:
    """Return the values of `count` targets, of which the one at `star` takes the rest."""
    if isinstance(value, Choice):
        ways = frame.machine.fork(len(value.options))
        rows = [
            ((*when, way), unpack(frame, each, count, star))
            for way, (when, each) in zip(ways, value.options, strict=True)
            if each is not NONE
        ]
        return [choice((when, row[at]) for when, row in rows) for at in range(count)]
    if isinstance(value, InstalledVersion):
        return [item(frame, value, Const(at)) for at in range(count)]
    if isinstance(value, Table) and value.complete:
        values = [entry.key or entry.value for entry in value.entries]
        if star is None and len(values) == count:
            return values
        if star is not None and len(values) >= count - 1:
            end = len(values) - (count - star - 1)
            return [*values[:star], Table.of(values[star:end]), *values[end:]]
    if isinstance(value, Unknown):
        return [Unknown("", value.given, value.shared, value.about, value.inspected)] * count
    return [UNKNOWN] * count


def joined(frame: Frame, parts: list[Value]) -> Table:
    """Return the table for `a + b`, `a | b`, `[*a, *b]` or `{**a, **b}`."""
    found = Table([], complete=all(map(is_whole, parts)))
    for part in parts:
        for when, each in options(part):
            if isinstance(each, Table):
                frame.machine.tick(frame, len(each.entries) // 20)
                found.keyed |= each.keyed
                found.entries += [
                    TableEntry(entry.value, entry.key, when + entry.when) for entry in each.entries
                ]
                del found.entries[limits.TABLE_ENTRIES :]
    return found


def store(frame: Frame, table: Table, key: Value | None, value: Value) -> None:
    """Add an entry to a table. Of plain data, only the first few entries are kept."""
    is_plain = is_data([value, key])
    frame.machine.facts.progress += not is_plain
    table.complete = False
    room = _NAMED_ENTRIES if text_of(key) else 0 if isinstance(value, Table) else _PLAIN_ENTRIES
    if not is_plain or len(table.entries) <= room:
        table.add(TableEntry(value, key if table.keyed else None, tuple(frame.guards)))


def method(frame: Frame, table: Table, call: Call) -> Value:
    """Return the result of calling a table's method, and make the change that it makes."""
    first, second = call.argument(0) or UNKNOWN, call.argument(1)
    match call.name:
        case "items":
            pairs = [
                TableEntry(Table.of([each.key or UNKNOWN, each.value]), None, each.when)
                for each in table.entries
            ]
            return Table(pairs, complete=table.complete)
        case "keys":
            return Table(elements(frame, table) if table.entries else [], complete=table.complete)
        case "values":
            return Table(
                [TableEntry(each.value, None, each.when) for each in table.entries], complete=table.complete
            )
        case "copy":
            return joined(frame, [table])
        case "get" | "pop" if table.keyed:
            return _get(frame, table, first, second or NONE)
        case "pop":
            table.complete = False
            return item(frame, table, UNKNOWN)
        case "setdefault":
            store(frame, table, first, second or NONE)
            return item(frame, table, first)
        case "append" | "add" | "insert":
            store(frame, table, None, second or first)
        case "extend" | "update":
            named = Table([TableEntry(value, Const(name)) for name, value in call.keywords.items()])
            table.complete = False
            for entry in joined(frame, [first, named]).entries:
                with frame.assuming(entry.when):
                    store(frame, table, entry.key, entry.value)
        case "remove" | "discard" | "clear" | "sort" | "reverse":
            table.complete = False
    return UNKNOWN


def _get(frame: Frame, table: Table, key: Value, default: Value) -> Value:
    if table.complete and isinstance(key, Const) and any(entry.key == key for entry in table.entries):
        return item(frame, table, key)
    return choice([((), item(frame, table, key)), ((SILENT,), default)])
