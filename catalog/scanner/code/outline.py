"""A quick look at one file's statements, to choose the few functions that are worth evaluating."""

import ast
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from catalog.scanner.code.syntax import (
    Def,
    code_lines,
    last_name,
    parameter_names,
    root_name,
    statements_in,
    top_level,
)

_SEPARATORS = bytes(
    code if chr(code).isalnum() or code == ord("_") or code > 127 else 32 for code in range(256)
)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SETTINGS = ("Config", "Arguments", "Args", "Options", "Settings", "Mixin")
_NOTED = frozenset(
    {*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.AugAssign, ast.AnnAssign, ast.Delete, ast.Global}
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
    line: int = 0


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
    body: slice = field(default_factory=lambda: slice(None))
    """Its lines, less the signature and docstring."""
    length: int = 0
    words: tuple[str, ...] = ()
    is_factory: bool = False
    """It defines a function or class, and ends by returning a name."""
    imports: list[Import] = field(default_factory=list)
    stores: list[Assignment] = field(default_factory=list)
    """Its assignments to attributes, but for those of `self`."""
    defines: set[str] = field(default_factory=set)
    parameters: tuple[str, ...] = ()
    stores_in: set[str] = field(default_factory=set)
    """The names whose items it assigns."""


@dataclass(slots=True)
class Outline:
    """What one file defines, imports and assigns, found without evaluating it."""

    top: Unit
    functions: list[Unit] = field(default_factory=list)
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The words in each top-level assignment."""
    rebound: set[str] = field(default_factory=set)
    """The names that some function declares `global`."""
    classes: dict[str, Place] = field(default_factory=dict)
    settings: list[tuple[str, ast.expr | None]] = field(default_factory=list)
    """The fields of its classes of settings, with their defaults."""
    unguarded: list[Import] = field(default_factory=list)
    """What it imports under no condition."""

    @property
    def required(self) -> list[str]:
        """The top-level packages that it imports under no condition."""
        return [each.module.partition(".")[0] for each in self.unguarded if not each.level]

    @property
    def units(self) -> list[Unit]:
        return [self.top, *self.functions]


def words_in(lines: list[str]) -> tuple[str, ...]:
    """Return the distinct identifiers and numbers in these lines."""
    spaced = " ".join(lines).encode(errors="replace").translate(_SEPARATORS).decode()
    return tuple(map(sys.intern, set(spaced.split())))


def outline_of(path: str, tree: ast.Module, text: str) -> Outline:
    """Return the outline of a parsed file."""
    lines = code_lines(text)
    outline = Outline(Unit(Place(path)))
    rest = list(lines)
    for node, owner, on_load in top_level(tree.body):
        _note_statements(outline, outline.top, [node], on_load)
        if isinstance(node, Def):
            own = slice(node.lineno - 1, node.end_lineno)
            rest[own] = [""] * len(rest[own])
            outline.functions.append(_unit_of_function(outline, node, owner, lines))
        elif isinstance(node, ast.ClassDef):
            outline.classes[node.name] = Place(path, node.lineno)
        elif isinstance(node, ast.AnnAssign) and owner.endswith(_SETTINGS):
            outline.settings.append((last_name(node.target), node.value))
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            # A generated file may hold everything on one line.
            words = words_in([line[:2000] for line in lines[node.value.lineno - 1 : node.end_lineno]])
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    outline.variables[target.id] = outline.variables.get(target.id, ())[:999] + words
    outline.top.words = words_in(rest)
    outline.unguarded = [
        each
        for node in tree.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for each in _imports(node, True)
    ]
    return outline


def _unit_of_function(outline: Outline, node: Def, owner: str, lines: list[str]) -> Unit:
    first = node.body[0]
    has_docstring = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
    body = slice(first.end_lineno if has_docstring else first.lineno - 1, node.end_lineno)
    read = lines[body]
    unit = Unit(Place(outline.top.place.path, node.lineno), node.name, owner, body, len(read))
    for default in (*node.args.defaults, *node.args.kw_defaults):
        if type(default) is ast.Name or type(default) is ast.Attribute:
            read.append(lines[default.lineno - 1][:2000])
    unit.words, unit.parameters = words_in(read), tuple(parameter_names(node)[1])
    _note_statements(outline, unit, statements_in(node.body), on_load=False)
    unit.is_factory = bool(unit.defines) and _is_factory(node)
    return unit


def _is_factory(node: Def) -> bool:
    """Whether a function ends by returning a function or class that it defines."""
    last = node.body[-1]
    defined = {each.name for each in node.body if isinstance(each, _DEFINITIONS)}
    if not (defined and isinstance(last, ast.Return) and last.value):
        return False
    return any(isinstance(each, ast.Name) and each.id in defined for each in ast.walk(last.value))


def _note_statements(outline: Outline, unit: Unit, statements: list[ast.stmt], on_load: bool) -> None:
    """Add the imports, definitions and assignments among these statements to a unit."""
    # Every statement of the project passes here, and `type` is faster than `isinstance`.
    for node in statements:
        if type(node) is ast.Assign:
            targets = node.targets
            if type(targets[0]) is not ast.Name or len(targets) > 1:
                _note_stores(unit, targets, node.value)
        elif type(node) not in _NOTED:
            continue
        elif type(node) is ast.ImportFrom or type(node) is ast.Import:
            unit.imports += _imports(node, on_load)
        elif type(node) is ast.AugAssign or type(node) is ast.AnnAssign:
            _note_stores(unit, [node.target], node.value)
        elif type(node) is ast.Delete:
            _note_stores(unit, node.targets, None)
        elif type(node) is ast.Global:
            outline.rebound.update(node.names)
        elif isinstance(node, _DEFINITIONS):
            unit.defines.add(node.name)


def _imports(node: ast.Import | ast.ImportFrom, on_load: bool) -> list[Import]:
    if isinstance(node, ast.Import):
        return [
            Import(each.name, "", 0, each.asname or each.name.split(".")[0], on_load, node.lineno)
            for each in node.names
        ]
    module = node.module or ""
    return [
        Import(module, each.name, node.level, each.asname or each.name, on_load, node.lineno)
        for each in node.names
    ]


def _note_stores(unit: Unit, targets: list[ast.expr], value: ast.expr | None) -> None:
    for target in targets:
        if type(target) is ast.Attribute:
            if not (type(target.value) is ast.Name and target.value.id == "self"):
                unit.stores.append(Assignment(root_name(target), target.attr, _value_name(value)))
        elif type(target) is ast.Subscript:
            unit.stores_in.add(root_name(target))
        elif type(target) is ast.Tuple or type(target) is ast.List:
            _note_stores(unit, target.elts, None)


def _value_name(value: ast.expr | None) -> str:
    """Return what `Assignment.value` holds for an assigned expression."""
    if isinstance(value, ast.Call):
        return (
            _value_name(value.func) if isinstance(value.func, ast.Name) else getattr(value.func, "attr", "")
        )
    return "lambda" if isinstance(value, ast.Lambda) else getattr(value, "id", "")
