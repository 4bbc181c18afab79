"""Where a project names its own functions and classes, and which models those places are for."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from catalog.scanner import limits
from catalog.scanner.code.outline import Place, Unit
from catalog.scanner.code.syntax import last_name
from catalog.scanner.state.facts import CodeMention
from catalog.scanner.state.frames import Evaluator, Frame
from catalog.scanner.state.values import Ref, Unknown, Value, contents, text_of

_TYPE_KEYWORD = re.compile(r"(^|_)model_types?$")
_MODEL_KEYWORD = re.compile(r"type|arch|name|family|model|cls|class|alias|source|target|key")
_REGISTERS_MODELS = re.compile(r"model|arch|task|config|patch|polic", re.IGNORECASE)
_PLAIN = (ast.Constant, ast.Name, ast.Attribute)
_MOST_ARGUMENTS = 60


@dataclass(slots=True)
class MentionRow:
    """A table's entry or a call's arguments, with the mentions that were made in it."""

    key: Value | None
    value: Value
    mentions: list[CodeMention]


def mentions_by_running(machine: Evaluator, units: list[Unit], place: Place) -> Iterator[CodeMention]:
    """Yield the distinct mentions of a place, running each unit that may make one only when needed."""
    mentions, seen = machine.facts.mentions[place], set()
    for unit in units if len(units) <= limits.TIE_MENTIONS else ():
        machine.run_unit(unit)
        for each in mentions[:]:
            identity = each.referrer, each.member, each.guards, each.families
            if identity not in seen and each.referrer != place:
                seen.add(identity)
                yield each


def tie_rows(frame: Frame, rows: list[MentionRow]) -> None:
    """Tie what each row of a table mentions to the model that its key names."""
    naming = frame.machine.knowledge.naming
    if frame.caller is not None or not any(naming.is_distinctive(row.key) for row in rows[:_MOST_ARGUMENTS]):
        return
    families = [naming.of_value(row.key) for row in rows]
    if 2 * sum(map(bool, families)) < len(rows):
        return
    for row, family in zip(rows, families, strict=True):
        start = len(frame.run.mentions)
        _note_written_names(frame, row.value)
        # In a table of models, a key that no fixture knows is one more model.
        _tie([*row.mentions, *frame.run.mentions[start:]], (family,) if family else ())


def tie_arguments(frame: Frame, node: ast.Call | ast.Tuple | ast.List, start: int) -> None:
    """Tie the mentions made since `start` to the models that this call or row names beside them."""
    families = registered_families(frame, node)
    if families is None and type(node) is ast.Call and type(node.func) is ast.Call:
        families = registered_families(frame, node.func)  # `register("llama")(Patcher)`
    if families is not None:
        _tie(frame.run.mentions[start:], families)


def registered_families(frame: Frame, node: ast.Call | ast.Tuple | ast.List) -> tuple[str, ...] | None:
    """Return the families that a call's arguments name: none for an unknown model, None for no model."""
    naming = frame.machine.knowledge.naming
    arguments = named_arguments(frame, node)
    is_registry = type(node) is ast.Call and bool(_REGISTERS_MODELS.search(last_name(node.func)))
    # An architecture says which code runs. A model type beside it may be the project's own label.
    classes = [naming.of_class(_class_named(value)) for _, value in arguments]
    types = [
        naming.of_value(value) or naming.new_family(text_of(value) or "")
        if _TYPE_KEYWORD.search(keyword)
        else naming.of_value(value)
        for keyword, value in arguments
        if _TYPE_KEYWORD.search(keyword) or is_registry or naming.is_distinctive(value)
    ]
    families = tuple(dict.fromkeys(filter(None, classes if any(classes) else types)))
    if families or not any("architecture" in keyword for keyword, _ in arguments):
        return families or None
    # It registers a model that no fixture knows, under the name that comes first.
    return tuple(filter(None, [naming.new_family(text_of(arguments[0][1]) or "")]))


def named_arguments(frame: Frame, node: ast.Call | ast.Tuple | ast.List) -> list[tuple[str, Value]]:
    """Return the strings and upstream names among a call's arguments, each with its keyword or none."""
    if isinstance(node, ast.Call):
        named = [(each.arg or "", each.value) for each in node.keywords]
        given = [("", each) for each in node.args] + [
            each for each in named if _MODEL_KEYWORD.search(each[0])
        ]
    else:
        given = [("", each) for each in node.elts[:1]]
    return [
        (keyword, frame.sited(value, part))
        for keyword, argument in given
        for part in _plain_parts(argument)[:_MOST_ARGUMENTS]
        for value in contents(frame.machine.peek(frame, part), 1)
        if type(value) is Ref or text_of(value)
    ]


def _plain_parts(node: ast.expr) -> list[ast.expr]:
    """Return the constants and names in an argument. Evaluating those again has no effect."""
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return [part for each in node.elts for part in _plain_parts(each)]
    if isinstance(node, ast.Dict):
        return [part for each in node.keys if each for part in _plain_parts(each)]
    if isinstance(node, ast.Starred):
        return _plain_parts(node.value)
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    return [node] if isinstance(root, _PLAIN) else []


def _class_named(value: Value) -> str:
    return value.dotted if type(value) is Ref else text_of(value) or ""


def _tie(mentions: list[CodeMention], families: tuple[str, ...]) -> None:
    """Give these families to each mention that has none yet."""
    for mention in mentions:
        if mention.families is None:  # the nearest key or registration decides
            mention.families = families


def _note_written_names(frame: Frame, value: Value) -> None:
    """Note the project's modules and definitions that a row names in strings, to be imported later."""
    parts = value.parts if type(value) is Unknown else (value,)
    for text in filter(None, (text_of(each) for part in parts for each in contents(part, 2))):
        if place := frame.machine.project.place_named(text, frame.path):
            frame.note_mention(place)
