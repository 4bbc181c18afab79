"""Follow a module's statements to find the names that they leave in it and in its classes."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass, field

from catalog.domain.signature import Signature
from catalog.upstream.bindings import ATTRIBUTE, OTHER_CLASS, SELF, Binding, BindingKind
from catalog.upstream.reading import definitions
from catalog.upstream.reading.syntax import dotted, keyword, last_name, texts, truth_on_import

Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Namespace:
    """The names that a module or a class body has bound so far."""

    names: dict[str, Binding] = field(default_factory=dict)
    classes: dict[str, "Namespace"] = field(default_factory=dict)
    # The class's dotted name within its module.
    path: str = SELF
    node: ast.ClassDef | None = None
    functions: dict[str, Function] = field(default_factory=dict)

    def bind(self, name: str, binding: Binding) -> None:
        """Bind a name, mangled as Python mangles a class's `__private` names."""
        if self.path and name.startswith("__") and not name.endswith("__"):
            name = "_" + self.path.rpartition(".")[2].lstrip("_") + name
        self.names[name] = binding
        if binding.kind != BindingKind.CLASS:
            self.classes.pop(name, None)

    def flatten(self) -> Iterator[tuple[tuple[str, str], Binding]]:
        """Yield each binding here and in the nested classes, with its scope and name."""
        for name, binding in self.names.items():
            yield (self.path, name), binding
        for inner in self.classes.values():
            yield from inner.flatten()


class ModuleWalk:
    """A walk over a module's statements, which leaves its names in `top`.

    Every branch that an import could take binds its names. The one with all extras installed wins.
    """

    def __init__(self, package: str, tree: ast.Module) -> None:
        self.package = package
        self.top = Namespace()
        self.stars: list[str] = []
        # The module-level assignments and calls that an import may run, for the rules on lazy names.
        self.actions: list[ast.stmt] = []
        self._run(tree.body, self.top, certain=True)

    def reference(self, node: ast.AST | None, scope: Namespace) -> str | None:
        """Return the stored reference for a chain of names, as it is meant at this point of the module."""
        written = dotted(node) if node else None
        if written is None:
            return None
        head, _, rest = written.partition(".")
        holder = scope if head in scope.names else self.top
        binding = holder.names.get(head)
        if binding is None and hasattr(builtins, head):
            return f"builtins:{written}"
        if binding and binding.kind == BindingKind.REFERENCE and binding.target:
            return binding.target + ("." if rest and not binding.target.endswith(":") else "") + rest
        return f":{holder.path}.{written}" if holder.path else f":{written}"

    def absolute(self, module: str, level: int) -> str:
        """Return the absolute name of a module that is imported with `level` leading dots."""
        parents = self.package.rsplit(".", level - 1)[:1] if level else []
        return ".".join(filter(None, [*parents, module]))

    def _run(self, statements: list[ast.stmt], scope: Namespace, certain: bool) -> None:
        """Bind what the statements bind. `certain` says that every import runs them."""
        for statement in statements:
            match statement:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    scope.bind(statement.name, definitions.function_binding(statement))
                    if not {"setter", "deleter"}.intersection(map(last_name, statement.decorator_list)):
                        scope.functions[statement.name] = statement
                case ast.ClassDef():
                    self._define_class(statement, scope)
                case ast.Import() | ast.ImportFrom():
                    self._import(statement, scope)
                case ast.Assign(targets, value):
                    for target in targets:
                        self._assign(target, value, scope, certain)
                case ast.AnnAssign(target, _, ast.expr() as value) if definitions.leaves_attribute(value):
                    self._assign(target, value, scope, certain)
                case ast.Delete(targets):
                    for name in filter(None, map(dotted, targets)):
                        scope.names.pop(name, None)
                        scope.classes.pop(name, None)
                case _:
                    for block, always in self._blocks(statement, scope):
                        self._run(block, scope, certain and always)
            if scope is self.top and not isinstance(statement, ast.If | ast.Try | ast.ClassDef):
                self.actions.append(statement)

    def _blocks(self, statement: ast.stmt, scope: Namespace) -> list[tuple[list[ast.stmt], bool]]:
        """Return the blocks that may run, fallbacks first, and whether each always does."""
        match statement:
            case ast.If(test, body, orelse):
                if (truth := truth_on_import(test)) is not None:
                    return [(body if truth else orelse, True)]
                negated = isinstance(test, ast.UnaryOp)
                return [(block, False) for block in ([body, orelse] if negated else [orelse, body])]
            case ast.Try(body, handlers, orelse, final) | ast.TryStar(body, handlers, orelse, final):
                return [*((handler.body, False) for handler in handlers), (body + orelse + final, True)]
            case ast.For(target, _, body, orelse):
                self._assign(target, None, scope, certain=False)
                return [(body + orelse, False)]
            case ast.While(_, body, orelse):
                return [(body + orelse, False)]
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars, None, scope, certain=True)
                return [(body, True)]
            case ast.Match(_, cases):
                return [(case.body, False) for case in reversed(cases)]
        return []

    def _import(self, statement: ast.Import | ast.ImportFrom, scope: Namespace) -> None:
        for alias in statement.names:
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(statement, ast.Import):
                scope.bind(
                    name, Binding(BindingKind.REFERENCE, target=f"{alias.name if alias.asname else name}:")
                )
                continue
            module = self.absolute(statement.module or "", statement.level)
            if name == "*":
                self.stars.append(module)
            else:
                scope.bind(name, Binding(BindingKind.REFERENCE, target=f"{module}:{alias.name}"))

    def _define_class(self, node: ast.ClassDef, scope: Namespace) -> None:
        inner = Namespace(path=f"{scope.path}.{node.name}".lstrip("."), node=node)
        bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
        inner.names[SELF] = Binding(
            BindingKind.CLASS,
            definitions.dataclass_traits(node.decorator_list),
            decorators=definitions.class_decorators(node),
            target=self.reference(keyword(node, "metaclass"), scope),
            bases=tuple(self.reference(base, scope) or OTHER_CLASS for base in bases),
        )
        if (fields := definitions.annotated_fields(node)).parameters:
            inner.bind("__annotations__", Binding(BindingKind.ATTRIBUTE, parameters=str(fields)))
        if "NamedTuple" in map(last_name, bases):
            inner.names.update(dict.fromkeys(fields.labels, ATTRIBUTE))
        self._run(node.body, inner, certain=True)
        scope.bind(node.name, Binding(BindingKind.CLASS))
        scope.classes[node.name] = inner

    def _assign(
        self, target: ast.AST | None, value: ast.expr | None, scope: Namespace, certain: bool
    ) -> None:
        match target:
            case ast.Tuple(parts) | ast.List(parts):
                for part in parts:
                    self._assign(part, None, scope, certain)
            case ast.Starred(inner):
                self._assign(inner, None, scope, certain)
            case ast.Name(name) if wrapper := _wrapper(target, value):
                # `f = wrap(f)` is a decorator spelled out, and `C = update(C)` is still that class.
                earlier = scope.names.setdefault(name, ATTRIBUTE)
                if earlier.kind == BindingKind.FUNCTION:
                    scope.bind(name, definitions.decorate(earlier, wrapper))
            case ast.Name(name):
                binding = self._value(value, scope)
                if certain or binding != ATTRIBUTE or name not in scope.names:
                    scope.bind(name, binding)
                for slot in texts(value) if value and name == "__slots__" else []:
                    scope.bind(slot, ATTRIBUTE)
            case ast.Attribute(ast.Name(owner), name) if owner in scope.classes:
                if not _wrapper(target, value) and not name.endswith("__doc__"):
                    scope.classes[owner].names[name] = self._value(value, scope)

    def _value(self, value: ast.expr | None, scope: Namespace) -> Binding:
        match value:
            case ast.Lambda(arguments):
                return Binding(BindingKind.FUNCTION, parameters=str(Signature.from_ast(arguments)))
            case ast.Call(ast.Name("property")):
                return Binding(BindingKind.PROPERTY)
            case ast.Call(ast.Name("staticmethod" | "classmethod" as decorator), [function]):
                return definitions.decorate(self._value(function, scope), decorator)
        target = self.reference(value, scope)
        return Binding(BindingKind.REFERENCE, target=target) if target else ATTRIBUTE


def _wrapper(target: ast.AST, value: ast.expr | None) -> str | None:
    """Return the function through which a name is passed before it is assigned to itself."""
    if isinstance(value, ast.Call) and value.args and dotted(value.args[0]) == dotted(target):
        return last_name(value)
    return None
