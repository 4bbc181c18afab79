"""One module's source to its facts."""

import ast
import re
from contextlib import suppress
from functools import lru_cache

from catalog.upstream.bindings import (
    ATTRIBUTE,
    CONVERTERS,
    EXPORTS,
    OPEN_MODULE,
    SELF,
    Binding,
    BindingKind,
    Facts,
    Trait,
)
from catalog.upstream.reading import lazy
from catalog.upstream.reading.insides import Insides
from catalog.upstream.reading.namespaces import ModuleWalk
from catalog.upstream.reading.outline import parse_outline, parse_whole
from catalog.upstream.reading.syntax import dotted, last_name, texts

# Hardly anyone patches these, and they would double the index. Of the first nothing is read, and of the
# second only the names: other frameworks, generators' input, scripts, stand-ins, kernels and compilers.
_UNREAD = re.compile(r"\.(tests?|testing|third_party|_vendor|benchmarks?|multimodal_gen)\.")
_NAMES_ONLY = re.compile(
    r"_tf_|_flax_|\.(modular_|convert_|dummy_|\w*kernels?\.|entrypoints\.)"
    r"|^sglang\.|^diffusers\.pipelines\.\w+\.|^torch\.(?!nn\.|optim\.|utils\.|distributed\.fsdp\.)"
)
_encode = lru_cache(maxsize=10_000)(Binding.encode)


def read_module(module: str, source: bytes, is_package: bool) -> Facts:
    """Return a module's encoded bindings. Raise what `ast.parse` raises for source that is no Python."""
    if _UNREAD.search(module):
        return {(SELF, SELF): OPEN_MODULE.encode()}
    # Packages are read whole, since their helpers may register aliases.
    if not is_package:
        bodies: list[str] = []
        with suppress(SyntaxError):
            return _facts(module, parse_outline(source, bodies), bodies, is_package)
    return _facts(module, parse_whole(source), [], is_package)


def _facts(module: str, tree: ast.Module, bodies: list[str], is_package: bool) -> Facts:
    walk = ModuleWalk(module if is_package else module.rpartition(".")[0], tree)
    bindings = dict(walk.top.flatten())
    if not _NAMES_ONLY.search(module):
        bindings.update(Insides(walk, bodies).bindings())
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
    return {key: _encode(binding) for key, binding in bindings.items()}


def _served_names(walk: ModuleWalk) -> dict[str, Binding]:
    """Return the names that a module's `__getattr__` serves, and the binding of the module itself."""
    served = lazy.getattr_names(walk)
    is_open = served is None or any(map(_writes_globals, walk.actions))
    traits = (Trait.OPEN,) * is_open + (Trait.HAS_EXPORTS,) * (EXPORTS in walk.top.names)
    return (served or {}) | {SELF: Binding(BindingKind.MODULE, traits, bases=tuple(walk.stars))}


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
    """Return the names in a module's `__all__`, and those that a decorator exports."""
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
