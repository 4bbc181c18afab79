"""One module's source to its facts."""

import ast
import re

from catalog.upstream.bindings import ATTRIBUTE, CONVERTERS, EXPORTS, SELF, Binding, Facts, Kind, Trait
from catalog.upstream.reading import lazy
from catalog.upstream.reading.namespaces import ModuleWalk
from catalog.upstream.reading.outline import parse, parse_outline
from catalog.upstream.reading.submodules import submodule_bindings
from catalog.upstream.reading.syntax import dotted, last_name, texts

_MODEL_MODULE = re.compile(r"\.models\..*\.modeling_(?!tf_|flax_)\w+$")


def read_module(module: str, source: bytes, is_package: bool) -> Facts:
    """Raises what `ast.parse` raises for source that is no Python."""
    is_model = bool(_MODEL_MODULE.search(module))
    # Packages are read whole, since their helpers may register aliases.
    tree = parse(source) if is_package else parse_outline(source, with_initialisers=is_model)
    walk = ModuleWalk(module if is_package else module.rpartition(".")[0], tree)
    bindings = dict(walk.top.flatten())
    if is_model:
        bindings.update(submodule_bindings(walk, tree))
    names = lazy.replacement_names(module, walk)
    if names is None:
        names = _served_names(walk)
        bindings |= {(EXPORTS, name): ATTRIBUTE for name in _exports(walk, tree)}
        bindings |= {(CONVERTERS, name): binding for name, binding in lazy.converters(walk).items()}
    else:
        bindings = {}
    if is_package and (aliases := lazy.module_aliases(module, walk)):
        names |= aliases
        if lazy.aliases_fast_image_processors(walk):
            names[SELF] = names[SELF]._replace(traits=(*names[SELF].traits, Trait.FAST_ALIASES))
    bindings = {(SELF, name): binding for name, binding in names.items()} | bindings
    return {key: binding.encode() for key, binding in bindings.items()}


def _served_names(walk: ModuleWalk) -> dict[str, Binding]:
    served = lazy.getattr_names(walk)
    is_open = served is None or any(map(_writes_globals, walk.actions))
    traits = (Trait.OPEN,) * is_open + (Trait.HAS_EXPORTS,) * (EXPORTS in walk.top.names)
    return (served or {}) | {SELF: Binding(Kind.MODULE, traits, bases=tuple(walk.stars))}


def _writes_globals(statement: ast.stmt) -> bool:
    match statement:
        case (
            ast.Assign([ast.Subscript(ast.Call(ast.Name("globals" | "locals")))])
            | ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("globals" | "locals")), "update")))
            | ast.Expr(ast.Call(ast.Name("exec")))
        ):
            return True
    return False


def _exports(walk: ModuleWalk, tree: ast.Module) -> list[str]:
    names = []
    for statement in walk.actions:
        match statement:
            case (
                ast.Assign([place], value)
                | ast.AnnAssign(place, _, ast.expr() as value)
                | ast.AugAssign(place, _, value)
                | ast.Expr(ast.Call(ast.Attribute(place, "extend" | "append"), [value]))
            ) if dotted(place) == EXPORTS:
                names += texts(value)
    # transformers also exports what these decorators mark.
    return names + [
        node.name
        for node in tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
        and {"requires", "export"} & set(map(last_name, node.decorator_list))
    ]
