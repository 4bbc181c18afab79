"""The statements that give names their values: assignments, imports and definitions."""

import ast

from catalog.domain.scan import ReplacementBinding
from catalog.scanner import rules
from catalog.scanner.code.spelling import spell
from catalog.scanner.code.syntax import Def, last_name
from catalog.scanner.evaluation import calls, tables
from catalog.scanner.evaluation.expressions import combine, evaluate
from catalog.scanner.evaluation.guarded_names import note_top_level_name
from catalog.scanner.evaluation.names import forced, outside
from catalog.scanner.state.facts import SeenImport
from catalog.scanner.state.frames import Frame
from catalog.scanner.state.mentions import MentionRow, tie_rows
from catalog.scanner.state.stores import Store
from catalog.scanner.state.values import (
    UNKNOWN,
    Choice,
    Class,
    Const,
    Function,
    Imported,
    Instance,
    Module,
    Ref,
    Table,
    TableEntry,
    Unknown,
    Value,
    choice,
    options,
)


def assign(frame: Frame, target: ast.expr, value: Value | None, source: ast.expr | None = None) -> None:
    """Give a target a value. None deletes it."""
    if isinstance(target, ast.Name):
        if value is not None:
            bind(frame, target.id, value)
    elif isinstance(target, ast.Attribute | ast.Subscript):
        _store(frame, target, value, source)
    elif isinstance(target, ast.Starred):
        assign(frame, target.value, value)
    elif isinstance(target, ast.Tuple | ast.List):
        star = next((at for at, each in enumerate(target.elts) if isinstance(each, ast.Starred)), None)
        parts = tables.unpack(frame, value or UNKNOWN, len(target.elts), star)
        sources = source.elts if isinstance(source, ast.Tuple) and len(source.elts) == len(parts) else None
        for at, (each, part) in enumerate(zip(target.elts, parts, strict=True)):
            assign(frame, each, value and part, sources[at] if sources else None)


def bind(frame: Frame, name: str, value: Value) -> None:
    """Give a variable a value, also in the outer scope if it was declared `global` or `nonlocal`."""
    if type(value) is Unknown and not value.name:
        # It takes the variable's name. This is spelt out, since `replace` is slow.
        value = Unknown(
            name,
            value.given,
            value.shared,
            value.about,
            value.inspected,
            value.maker or "element",
            value.parts,
            value.holder,
            value.step,
            value.kind,
        )
    elif type(value) is Choice and isinstance(value.options[0][1], Table | Instance):
        # The fields that are later read from one row must stay together.
        ways = frame.machine.fork(len(value.options))
        value = Choice([((*when, way), each) for way, (when, each) in zip(ways, value.options, strict=True)])
    scope = frame.scope
    if scope.parent is None and not frame.prefix:
        note_top_level_name(frame, name, value)
    scope.names[name] = value
    if name in scope.outer_names and not (isinstance(value, Const) and not isinstance(value.value, str)):
        outer = scope.parent
        while outer and outer.parent and name not in outer.names:
            outer = outer.parent
        if outer:
            before = [((), forced(frame, outer.names[name]))] if name in outer.names else []
            outer.names[name] = choice([((), forced(frame, value)), *before])


def _store(
    frame: Frame, target: ast.Attribute | ast.Subscript, value: Value | None, source: ast.expr | None
) -> None:
    """Assign to an attribute or item, and show that to the rules."""
    owner = evaluate(frame, target.value)
    is_item = isinstance(target, ast.Subscript)
    key = evaluate(frame, target.slice) if isinstance(target, ast.Subscript) else Const(target.attr)
    if is_item and value is not None:
        for when, table in options(owner):
            if isinstance(table, Table):
                sited = frame.sited(key, target)
                with frame.assuming(when):
                    tables.store(frame, table, sited, value)
                    rules.on_entry(frame, target, TableEntry(value, sited))
    store = Store(target, owner, key, value, is_item=is_item, owner_node=target.value, value_node=source)
    store.written = spell(target)
    rules.on_store(frame, store)


def assignment(frame: Frame, node: ast.Assign | ast.AnnAssign) -> None:
    if not node.value:
        return
    start = len(frame.run.mentions)
    value = evaluate(frame, node.value)
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        if type(target) is ast.Subscript and len(frame.run.mentions) > start:
            tie_rows(
                frame,
                [MentionRow(frame.machine.peek(frame, target.slice), value, frame.run.mentions[start:])],
            )
        assign(frame, target, value, node.value)


def augmented(frame: Frame, node: ast.AugAssign) -> None:
    before, change = evaluate(frame, node.target), evaluate(frame, node.value)
    assign(frame, node.target, combine(frame, before, node.op, change))


def deletion(frame: Frame, node: ast.Delete) -> None:
    for target in node.targets:
        assign(frame, target, None)


def declaration(frame: Frame, node: ast.Global | ast.Nonlocal) -> None:
    frame.scope.outer_names.update(node.names)


def import_modules(frame: Frame, node: ast.Import) -> None:
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        stem = frame.machine.project.find(alias.name, 0, frame.path)
        module = Ref(alias.name, name) if stem is None else Module(stem)
        frame.machine.note_import(frame, node, module)
        if not alias.asname:
            # `import a.b` binds `a`, which leads to the project only if `a.b` does.
            depth = alias.name.count(".")
            module = (
                Module("/".join(module.stem.split("/")[: -depth or None]))
                if isinstance(module, Module)
                else Ref(name, name)
            )
        bind(frame, name, module)


def import_names(frame: Frame, node: ast.ImportFrom) -> None:
    project, dotted = frame.machine.project, node.module or ""
    stem = project.find(dotted, node.level, frame.path)
    for alias in node.names:
        name = alias.asname or alias.name
        value: Value
        if stem is not None:
            value = Module(stem) if name == "*" else Imported(stem, alias.name)
            child = project.child(stem, alias.name)
            frame.machine.note_import(frame, node, Module(stem if child is None else child))
            if frame.caller is None and child is None:
                seen = SeenImport(
                    frame.at(node), alias.name, frame.function.name if frame.function else None, frame.place
                )
                frame.machine.facts.own_imports[seen, stem].append(tuple(frame.guards))
        elif node.level:
            value = Unknown(name, maker="own")
        else:
            full = dotted if name == "*" else f"{dotted}.{alias.name}"
            own = project.find(full, 0, frame.path)
            value = outside(full, name) if own is None else Module(own)
            frame.machine.note_import(frame, node, Ref(full) if own is None else value)
        if name == "*":
            frame.scope.module.stars.append(value)
        else:
            bind(frame, name, value)


def define_function(frame: Frame, node: Def, owner: Class | None = None) -> Function:
    """Run a `def`, and return the function. A method is left for its class to bind."""
    function = Function(node, frame.scope, frame.prefix + node.name, frame.at(node), owner=owner)
    for decorator in node.decorator_list:
        name = last_name(decorator)
        if name in ("staticmethod", "classmethod"):
            function.binding = (
                ReplacementBinding.STATIC if name == "staticmethod" else ReplacementBinding.CLASSMETHOD
            )
        function.is_property |= name in ("property", "cached_property", "setter")
    frame.machine.note_definition(frame, function)
    _decorate(frame, node, function)
    if owner is None:
        bind(frame, node.name, function)
    return function


def define_class(frame: Frame, node: ast.ClassDef) -> None:
    """Run a class's body and decorators, and bind its name."""
    bases = [frame.machine.peek(frame, base) for base in node.bases]
    kind = Class(node, frame.path, frame.prefix + node.name, bases)
    frame.machine.facts.definitions[kind.place] = kind
    for ancestor in kind.lineage[1:] if frame.function is None else ():
        ancestor.heirs.append(kind)
    names, prefix, member = frame.scope.names, frame.prefix, frame.member
    outer = dict(names)
    frame.prefix = f"{kind.name}."
    try:
        for statement in node.body:
            if isinstance(statement, Def):
                kind.names[statement.name] = define_function(frame, statement, kind)
            elif not isinstance(statement, ast.Expr):
                frame.member = kind, _assigned_name(statement)
                frame.machine.execute(frame, [statement])
    finally:
        frame.member = member
        # The body ran in the enclosing scope, where methods must not see its names.
        kind.names |= {name: value for name, value in names.items() if outer.get(name) is not value}
        names.clear()
        names.update(outer)
        frame.prefix = prefix
    bind(frame, node.name, kind)
    _decorate(frame, node, kind)
    rules.on_class_defined(frame, kind)


def _assigned_name(statement: ast.stmt) -> str:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    return last_name(targets[0])


def _decorate(frame: Frame, node: Def | ast.ClassDef, defined: Value) -> None:
    """Run decorators for what they write. The name keeps standing for the definition itself."""
    for decorator in node.decorator_list:
        if frame.machine.may_patch(frame, decorator):
            made = evaluate(frame, decorator)
            if isinstance(made, Function):
                calls.call_value(frame, calls.implied_call(decorator, made, "", [defined]))
