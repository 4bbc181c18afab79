"""A quick look at one file's statements, to choose the few functions that are worth evaluating."""

import ast
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from catalog.scanner.syntax import Def, code_lines, root_name, statements_in, top_level

_SEPARATORS = bytes(
    code if chr(code).isalnum() or code == ord("_") or code > 127 else 32 for code in range(256)
)


class Place(NamedTuple):
    """A line of a file. Line 0 stands for the module itself."""

    path: str
    line: int = 0


class Import(NamedTuple):
    """`from module import name`, where `level` counts leading dots; or `import module`, with no name."""

    module: str
    name: str
    level: int
    binds: str
    on_load: bool
    """Loading the file runs it: it stands in no function, and not under TYPE_CHECKING."""


class Assignment(NamedTuple):
    """`root.….attribute = value`, where `value` is a bare name, a name called, "lambda" or empty."""

    root: str
    attribute: str
    value: str


@dataclass(slots=True, eq=False)
class Unit:
    """A module's top level, or a function or method with all that is nested in it."""

    place: Place
    name: str = ""
    owner: str = ""
    words: tuple[str, ...] = ()
    length: int = 0
    is_factory: bool = False
    """It defines a function or class, and ends by returning a name."""
    imports: list[Import] = field(default_factory=list)
    stores: list[Assignment] = field(default_factory=list)
    """Its assignments to attributes, but for those of `self`."""
    defines: set[str] = field(default_factory=set)
    parameters: tuple[str, ...] = ()
    body: slice = field(default_factory=lambda: slice(None))
    """Its lines, less the signature and docstring."""
    stores_in: set[str] = field(default_factory=set)
    """The names whose items it assigns."""


@dataclass(slots=True)
class Outline:
    top: Unit
    functions: list[Unit] = field(default_factory=list)
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The words in each top-level assignment."""
    rebound: set[str] = field(default_factory=set)
    """The names that some function declares `global`."""

    @property
    def units(self) -> list[Unit]:
        return [self.top, *self.functions]


def words_in(lines: list[str]) -> tuple[str, ...]:
    spaced = " ".join(lines).encode(errors="replace").translate(_SEPARATORS).decode()
    return tuple(map(sys.intern, set(spaced.split())))


def outline_of(path: str, tree: ast.Module, text: str) -> Outline:
    lines = code_lines(text)
    outline = Outline(Unit(Place(path)))
    rest = list(lines)
    for node, owner, on_load in top_level(tree.body):
        _note(outline, outline.top, node, on_load)
        if isinstance(node, Def):
            unit = _function(outline, node, owner, lines)
            rest[node.lineno - 1 : node.end_lineno] = [""] * len(rest[node.lineno - 1 : node.end_lineno])
            outline.functions.append(unit)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            # A generated file may hold everything on one line.
            words = words_in([line[:2000] for line in lines[node.value.lineno - 1 : node.end_lineno]])
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    outline.variables[target.id] = outline.variables.get(target.id, ())[:999] + words
    outline.top.words = words_in(rest)
    return outline


def _function(outline: Outline, node: Def, owner: str, lines: list[str]) -> Unit:
    first = node.body[0]
    has_docstring = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
    body = slice(first.end_lineno if has_docstring else first.lineno - 1, node.end_lineno)
    defaults = [
        lines[each.lineno - 1][:2000]
        for each in (*node.args.defaults, *node.args.kw_defaults)
        if isinstance(each, ast.Name | ast.Attribute)
    ]
    unit = Unit(
        Place(outline.top.place.path, node.lineno), node.name, owner, words_in(lines[body] + defaults)
    )
    unit.body, unit.length, unit.is_factory = body, len(lines[body]), _is_factory(node)
    unit.parameters = tuple(
        each.arg for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
    )
    for statement in statements_in(node.body):
        _note(outline, unit, statement, on_load=False)
    return unit


def _is_factory(node: Def) -> bool:
    last = node.body[-1]
    defined = {each.name for each in node.body if isinstance(each, Def | ast.ClassDef)}
    if not (defined and isinstance(last, ast.Return) and last.value):
        return False
    return any(isinstance(each, ast.Name) and each.id in defined for each in ast.walk(last.value))


def _note(outline: Outline, unit: Unit, node: ast.stmt, on_load: bool) -> None:
    # Every statement of the project passes here, and `type` is faster than `isinstance`.
    if type(node) is ast.Assign:
        if len(node.targets) > 1 or type(node.targets[0]) is not ast.Name:
            _note_stores(unit, node.targets, node.value)
    elif type(node) is ast.ImportFrom:
        for alias in node.names:
            unit.imports.append(
                Import(node.module or "", alias.name, node.level, alias.asname or alias.name, on_load)
            )
    elif type(node) is ast.Import:
        for alias in node.names:
            unit.imports.append(Import(alias.name, "", 0, alias.asname or alias.name.split(".")[0], on_load))
    elif type(node) is ast.FunctionDef or type(node) is ast.ClassDef or type(node) is ast.AsyncFunctionDef:
        unit.defines.add(node.name)
    elif type(node) is ast.AugAssign or type(node) is ast.AnnAssign:
        _note_stores(unit, [node.target], node.value)
    elif type(node) is ast.Delete:
        _note_stores(unit, node.targets, None)
    elif type(node) is ast.Global:
        outline.rebound.update(node.names)


def _note_stores(unit: Unit, targets: list[ast.expr], value: ast.expr | None) -> None:
    for target in targets:
        if isinstance(target, ast.Attribute):
            if not (isinstance(target.value, ast.Name) and target.value.id == "self"):
                unit.stores.append(Assignment(root_name(target), target.attr, _value_name(value)))
        elif isinstance(target, ast.Subscript):
            unit.stores_in.add(root_name(target))
        elif isinstance(target, ast.Tuple | ast.List):
            _note_stores(unit, target.elts, None)


def _value_name(value: ast.expr | None) -> str:
    if isinstance(value, ast.Call):
        return (
            _value_name(value.func) if isinstance(value.func, ast.Name) else getattr(value.func, "attr", "")
        )
    return "lambda" if isinstance(value, ast.Lambda) else getattr(value, "id", "")
