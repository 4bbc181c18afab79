"""Names that a module serves on demand: lazy packages, a module's `__getattr__`, and aliases of modules."""

import ast
from collections.abc import Iterator
from importlib.util import resolve_name

from catalog.upstream.bindings import ATTRIBUTE, CONVERTERS, SELF, Binding, BindingKind, Trait
from catalog.upstream.reading.namespaces import ModuleWalk
from catalog.upstream.reading.syntax import dotted, entries, keyword, last_name, text, texts


def replacement_names(module: str, walk: ModuleWalk) -> dict[str, Binding] | None:
    """Return the names of the object that a module puts in its own place in `sys.modules`, if it does so."""
    for key, value in _registrations(walk.actions):
        if dotted(key) != "__name__":
            continue
        names = {
            name: _lazy(f"{module}.{submodule}:{name}")
            for statement in walk.actions
            for submodule, listed in _structure(statement)
            # Dummies stand in for the real objects only where a back end is missing.
            if "dummy_" not in submodule and not isinstance(listed, ast.ListComp)
            for name in texts(listed)
        }
        serves = _served_package(module, walk.actions)
        traits = () if names or serves else (Trait.OPEN,)
        names |= {name: ATTRIBUTE for name, _ in entries(keyword(value, "extra_objects") or value)}
        lazy_class = walk.reference(value.func, walk.top) if isinstance(value, ast.Call) else None
        return names | {SELF: Binding(BindingKind.MODULE, traits, target=lazy_class, serves=serves)}
    return None


def getattr_names(walk: ModuleWalk) -> dict[str, Binding] | None:
    """Return the names that a module's own `__getattr__` answers to; None if they cannot be listed."""
    function = _functions(walk).get("__getattr__")
    tables = dict(_variables(walk.actions))
    if function is None:
        return _deprecated_names(tables.get("__getattr__"), walk) if "__getattr__" in walk.top.names else {}
    names: dict[str, Binding] = {}
    for statement in function.body:
        match statement:
            case ast.If(ast.Compare(ast.Name(), [ast.In() | ast.Eq()], [choices]), _, []):
                table = tables.get(dotted(choices) or "", choices)
                if not isinstance(table, ast.Constant | ast.Dict | ast.List | ast.Set | ast.Tuple):
                    return None
                names |= _table_names(table, statement, walk)
            case ast.Expr() | ast.Import() | ast.ImportFrom() | ast.Raise():
                pass
            case _:
                return None
    return names


def module_aliases(module: str, walk: ModuleWalk) -> dict[str, Binding]:
    """Return the other modules that a package registers as its own submodules."""
    found = {}
    for key, value in _registrations(walk.actions):
        if alias := _module_name(key, module):
            found[alias] = walk.reference(value, walk.top)
    helpers = {name for name, function in _functions(walk).items() if any(_registrations(function.body))}
    for statement in walk.actions:
        match statement:
            case ast.Expr(ast.Call(ast.Name(helper), [first, second])) if helper in helpers:
                if (alias := _module_name(first, module)) and (real := _module_name(second, module)):
                    found[alias] = f"{real}:"
    for name, table in _variables(walk.actions):
        if name.endswith("MODULE_ALIASES"):
            found |= {f"{module}.{alias}": f"{module}.{text(real)}:" for alias, real in entries(table)}
    return {
        alias.rpartition(".")[2]: Binding(BindingKind.REFERENCE, (Trait.LAZY,), target=target)
        for alias, target in found.items()
        if target and alias.rpartition(".")[0] == module
    }


def aliases_fast_image_processors(walk: ModuleWalk) -> bool:
    """Whether a package serves its `image_processing_x` modules as `image_processing_x_fast` too.

    transformers 5 makes these aliases in a loop or an import hook, so only their spelling shows.
    """
    code = (statement for statement in walk.actions if isinstance(statement, ast.For | ast.Assign))
    return any(
        any("image_processing_" in word for word in words) and "_fast" in (word[-5:] for word in words)
        for words in (texts(statement) for statement in code if not any(_structure(statement)))
    )


def converters(walk: ModuleWalk) -> dict[str, Binding]:
    """Return transformers' table of converters, by which it finds a stand-in for a removed tokenizer."""
    table = dict(_variables(walk.actions)).get(CONVERTERS) if CONVERTERS in walk.top.names else None
    return {name: _lazy(f":{last_name(value)}") for name, value in entries(table)} if table else {}


def _deprecated_names(hook: ast.expr | None, walk: ModuleWalk) -> dict[str, Binding] | None:
    """Return the names of `__getattr__ = deprecate_attr(__name__, rename={"Old": (New, "5.29")})`."""
    if not (isinstance(hook, ast.Call) and last_name(hook) == "deprecate_attr"):
        return None
    names = {}
    for table in [*hook.args[1:], *(given.value for given in hook.keywords)]:
        if not isinstance(table, ast.Dict):
            return None
        for name, value in entries(table):
            stand_in = value.elts[0] if isinstance(value, ast.Tuple) and value.elts else None
            target = walk.reference(stand_in, walk.top)
            names[name] = Binding(BindingKind.REFERENCE, target=target) if target else ATTRIBUTE
    return names


def _lazy(target: str) -> Binding:
    return Binding(BindingKind.REFERENCE, (Trait.LAZY,), target=target)


def _registrations(statements: list[ast.stmt]) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Yield the key and value of each `sys.modules[key] = value`."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Subscript(table, key)], value) if dotted(table) == "sys.modules":
                yield key, value


def _variables(statements: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


def _functions(walk: ModuleWalk) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in walk.actions if isinstance(node, ast.FunctionDef)}


def _structure(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    """Return the submodules and lists of names that a statement puts into `_import_structure`."""
    match statement:
        case (
            ast.Assign([place], value)
            | ast.AnnAssign(place, _, ast.expr() as value)
            | ast.AugAssign(place, _, value)
            | ast.Expr(ast.Call(ast.Attribute(place, "extend" | "append" | "update"), [value]))
        ) if last_name(place).endswith("import_structure"):
            if isinstance(place, ast.Subscript) and (submodule := text(place.slice)):
                yield submodule, value
            else:
                yield from entries(value)


def _served_package(module: str, statements: list[ast.stmt]) -> str | None:
    """Return the package whose exports `define_import_structure` gathers, if the module calls that."""
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and last_name(node) == "define_import_structure":
                prefix = text(keyword(node, "prefix"))
                return f"{module}.{prefix}" if prefix else module
    return None


def _table_names(table: ast.expr, branch: ast.If, walk: ModuleWalk) -> dict[str, Binding]:
    """Return the names that one branch of a module's `__getattr__` answers to.

    A name comes from the module that its table gives, or else from the one that its branch imports.
    """
    imports = [node for node in branch.body if isinstance(node, ast.ImportFrom)]
    names = {}
    for name, value in list(entries(table)) or [(name, table) for name in texts(table)]:
        names[name] = ATTRIBUTE
        if "." in (text(value) or "") and (source := _module_name(value, walk.package)):
            names[name] = Binding(BindingKind.REFERENCE, target=f"{source}:{name}")
        elif len(imports) == 1:
            source, imported = walk.absolute(imports[0].module or "", imports[0].level), imports[0].names[0]
            path = name if imported.name == name else f"{imported.name}.{name}"
            names[name] = Binding(BindingKind.REFERENCE, target=f"{source}:{path}")
    return names


def _module_name(node: ast.expr, package: str) -> str | None:
    """Return the absolute name that a literal, or an expression on `__name__`, spells."""
    match node:
        case ast.JoinedStr([ast.FormattedValue(ast.Name("__name__")), ast.Constant(str(rest))]):
            return package + rest
        case ast.BinOp(ast.Name("__name__"), ast.Add(), ast.Constant(str(rest))):
            return package + rest
        case ast.Constant(str(name)) if len(name) - len(name.lstrip(".")) <= package.count(".") + 1:
            return resolve_name(name, package)
    return None
