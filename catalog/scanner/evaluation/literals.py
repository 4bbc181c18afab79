"""Evaluating the tuples, lists, sets and dicts that are written out, whose rows the rules get to see."""

import ast

from catalog.scanner import limits, rules
from catalog.scanner.evaluation import calls, tables
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.mentions import MentionRow, tie_arguments, tie_rows
from catalog.scanner.state.values import (
    Function,
    Ref,
    Table,
    TableEntry,
    Value,
    contents,
)


def evaluate_sequence(frame: Frame, node: ast.Tuple | ast.List | ast.Set) -> Value:
    """Return the table for a tuple, list or set. A short one may be a row that describes a patch."""
    # An empty list is there to be filled, perhaps by code out of sight.
    table = Table([], complete=0 < len(node.elts) <= limits.TABLE_ENTRIES)
    frame.machine.tick(frame, len(node.elts[: limits.TABLE_ENTRIES]))
    start = len(frame.run.mentions)
    for element in node.elts[: limits.TABLE_ENTRIES]:
        if isinstance(element, ast.Starred):
            spread = frame.machine.evaluate(frame, element.value)
            table.entries += tables.elements(frame, spread)[: limits.TABLE_ENTRIES - len(table.entries)]
            table.complete &= tables.is_whole(spread)
        else:
            table.entries.append(TableEntry(frame.sited(frame.machine.evaluate(frame, element), element)))
    _note_cut(frame, node, table, len(node.elts))
    if 2 <= len(table.entries) <= 5:
        rules.on_row(frame, node, table.values)
        if type(node) is ast.Tuple and len(frame.run.mentions) > start:
            tie_arguments(frame, node, start)
    return table


def evaluate_dict(frame: Frame, node: ast.Dict) -> Value:
    """Return the table for a dict, and show each entry to the rules."""
    table = Table([], keyed=True, complete=0 < len(node.keys) <= limits.TABLE_ENTRIES)
    frame.machine.tick(frame, len(node.keys[: limits.TABLE_ENTRIES]))
    rows, mentions = [], frame.run.mentions
    for key, value in zip(node.keys[: limits.TABLE_ENTRIES], node.values, strict=False):
        if key is None:
            table = tables.joined(frame, [table, frame.machine.evaluate(frame, value)])
        else:
            start = len(mentions)
            entry = TableEntry(
                frame.machine.evaluate(frame, value), frame.sited(frame.machine.evaluate(frame, key), key)
            )
            rows.append(MentionRow(entry.key, entry.value, mentions[start:]))
            table.entries.append(entry)
            rules.on_entry(frame, key, entry)
    _note_cut(frame, node, table, len(node.keys))
    tie_rows(frame, rows)
    if table.entries and type(table.entries[0].value) is Function:
        calls.apply_patchers(frame, node, table)
    return table


def _note_cut(frame: Frame, node: ast.expr, table: Table, size: int) -> None:
    """Report a table that was cut short, if it holds code."""
    if size > limits.TABLE_ENTRIES and any(isinstance(each, Function | Ref) for each in contents(table)):
        frame.machine.note_cut(frame.at(node), f"has more than {limits.TABLE_ENTRIES:,} entries")
