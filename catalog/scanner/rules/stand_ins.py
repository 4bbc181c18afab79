"""A project's class that names the sub-module which it stands in for, so that unseen code can swap them."""

import ast
import re

from catalog.scanner.code.syntax import last_name
from catalog.scanner.rules.submodules import is_module_class
from catalog.scanner.rules.tested_objects import on_class
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.mentions import named_arguments
from catalog.scanner.state.naming import class_name, is_part
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import UNKNOWN, Class, Function, Unknown, Value, contents

_REGISTERS = re.compile(r"regist|replac|patch|swap|overrid", re.IGNORECASE)
_NAMES_THE_ORIGINAL = re.compile(
    r"_*(orig|original|target|source|replaces|replaced)(_\w+)?_(cls|class|classes|module|name|type)|target",
    re.IGNORECASE,
)


def on_class_defined(frame: Frame, kind: Class) -> list[Store]:
    """Return the swaps for `@register("LlamaMLP")`, `original_class = LlamaMLP`, or such a method."""
    found = [
        store
        for each in kind.node.decorator_list
        if type(each) is ast.Call
        for store in on_registered(frame, each, kind)
    ]
    for statement in kind.node.body:
        match statement:
            case ast.Assign([ast.Name(name)], named) | ast.AnnAssign(ast.Name(name), _, ast.expr() as named):
                pass
            case ast.FunctionDef(name, body=[*_, ast.Return(ast.Constant() | ast.Name() as named)]):
                pass
            case _:
                continue
        if _NAMES_THE_ORIGINAL.fullmatch(name):
            value = kind.names.get(name, UNKNOWN)
            value = frame.machine.peek(frame, named) if type(value) is Function else value
            found += swaps(frame, named, list(contents(value, 1)), kind)
    return found


def on_registered(frame: Frame, registration: ast.Call, kind: Value) -> list[Store]:
    """Return the swaps for `register(LlamaMLP)`, as a decorator or as a call that is then given the class."""
    if not (_REGISTERS.search(last_name(registration.func)) and is_module_class(frame, kind)):
        return []
    return swaps(frame, registration, [value for _, value in named_arguments(frame, registration)], kind)


def swaps(frame: Frame, node: ast.expr, originals: list[Value], replacement: Value) -> list[Store]:
    """Return a swap for each of the values that names a part of some model."""
    naming = frame.machine.knowledge.naming
    stores = []
    for original in originals:
        name = class_name(original)
        if naming.of_class(name) and is_part(name) and not frame.machine.project.defines(name, frame.path):
            swap = Store(node, Unknown(), UNKNOWN, replacement, "submodule", on_instance=True, guessed=True)
            swap = on_class(frame, swap, original, "")
            swap.written = name.rpartition(".")[2]
            stores.append(swap)
    return stores
