"""The bindings that come from inside a module's functions: their bodies, and the attributes of instances."""

import ast
from collections.abc import Iterator
from functools import cached_property

from catalog.upstream.bindings import (
    ASSIGNED,
    ATTRIBUTE,
    BODY,
    EACH,
    ONE_VALUE,
    OTHER_CLASS,
    SELF,
    SUBMODULE,
    Binding,
    BindingKind,
    Trait,
)
from catalog.upstream.reading.bodies import GIVEN, UNTOLD, Summary, summarise, summarise_text
from catalog.upstream.reading.namespaces import Function, ModuleWalk, Namespace
from catalog.upstream.reading.syntax import dotted, entries, last_name, text

_INITIALISERS = ("__init__", "__post_init__", "post_init")
_TENSORS = ("Tensor", "FloatTensor", "LongTensor", "BoolTensor")
_LATE = Binding(BindingKind.ATTRIBUTE, (Trait.LATE,))


class Insides:
    """Reads the functions of one walked module."""

    def __init__(self, walk: ModuleWalk, bodies: list[str]) -> None:
        """`bodies` holds the texts that `parse_outline` cut out."""
        self._walk, self._bodies = walk, bodies

    def bindings(self) -> Iterator[tuple[tuple[str, str], Binding]]:
        """Yield each binding with its scope and stored name.

        Raise SyntaxError for a body that was cut badly.
        """
        yield (SELF, BODY), ATTRIBUTE
        scopes = [self._walk.top]
        for scope in scopes:  # it grows by each scope's classes
            scopes += scope.classes.values()
            summaries = {name: self._summary(node) for name, node in scope.functions.items()}
            for name, summary in summaries.items():
                returns = self._returns(scope.functions[name], summary)
                yield (
                    (scope.path, BODY + name),
                    Binding(BindingKind.BODY, body=summary.fingerprint, returns=returns),
                )
                yield from (((ASSIGNED, each), ATTRIBUTE) for each in summary.assigns)
            if scope.node:
                declared = self._declared(scope.node)
                found = declared | self._stored(scope, summaries, declared)
                yield from (((scope.path, SUBMODULE + name), each) for name, each in found.items())

    def _summary(self, function: Function) -> Summary:
        """Return a function's summary, from the text that was cut out if its body is only a position."""
        match function.body:
            case [ast.Expr(ast.Constant(int(position)))] if position < len(self._bodies):
                return summarise_text(self._bodies[position])
        return summarise(function.body)

    def _returns(self, function: Function, summary: Summary) -> tuple[str, ...]:
        """Return the shapes of a function's results. Annotations go stale, so they only fill gaps."""
        told = [shape for shape in summary.returns if shape == ONE_VALUE or shape[0].isdigit()]
        told += [shape for shape in summary.returns if shape.startswith(SUBMODULE)]
        classes = [self._class(shape) for shape in summary.returns if shape not in told]
        if OTHER_CLASS in classes and not told and last_name(function.returns or function) in _TENSORS:
            return (ONE_VALUE,)
        is_passed_on = all(shape.startswith(SUBMODULE) for shape in told) and set(classes) <= {OTHER_CLASS}
        if is_passed_on and summary.returns and function.returns:
            named = {last_name(each) for each in ast.walk(function.returns)}
            outputs = [name for name in named if "Output" in name]
            classes += map(self._class, outputs) if len(outputs) == 1 else ()
        found = tuple(dict.fromkeys(told + classes))
        return () if found == (OTHER_CLASS,) else found

    def _declared(self, node: ast.ClassDef) -> dict[str, Binding]:
        """Return what a class's own body says of its instances."""
        found = {}
        for statement in node.body:
            match statement:
                case ast.AnnAssign(ast.Name("config"), kind) | ast.Assign([ast.Name("config_class")], kind):
                    found["config"] = _LATE._replace(bases=self._annotated(kind))
                case ast.AnnAssign(ast.Name(name), _, None):
                    found[name] = Binding(BindingKind.ATTRIBUTE, (Trait.ANNOTATED,))
                case ast.AnnAssign(ast.Name(name), _, ast.Call() as call) if last_name(call) == "field":
                    found[name] = Binding(BindingKind.ATTRIBUTE, (Trait.ANNOTATED,))
                case ast.Assign([ast.Name("attribute_map")], table):
                    found |= {name: ATTRIBUTE for name, _ in entries(table)}
        return found

    def _stored(
        self, scope: Namespace, summaries: dict[str, Summary], declared: dict[str, Binding]
    ) -> dict[str, Binding]:
        """Return the attributes that a class's methods set, with their classes."""
        early = [name for name in _INITIALISERS if name in summaries]
        for name in early:  # it grows by the methods that these call
            early += sorted(summaries[name].calls.intersection(summaries).difference(early))
        classes: dict[str, list[str]] = {}
        for method in early:
            for name, makers in summaries[method].stores.items():
                found = classes.setdefault(name, [])
                found += [each for maker in makers for each in self._made_by(maker, scope.functions[method])]
        late = {name for each in summaries.values() for name in each.stores if name.isidentifier()}
        stored = dict.fromkeys(sorted(late - declared.keys()), _LATE)
        for name, found in classes.items():
            if name == "config" and not set(found) - {OTHER_CLASS}:
                # A model that keeps the config it was given has the one that its class declares.
                found = list(declared.get(name, ATTRIBUTE).bases)
            if found or not name.endswith(EACH):
                stored[name] = Binding(BindingKind.ATTRIBUTE, bases=tuple(dict.fromkeys(found)))
        return stored

    def _made_by(self, maker: str, method: Function) -> tuple[str, ...]:
        """Return references to the classes that one of `Summary.stores` may stand for."""
        if maker.startswith(GIVEN):
            parameters = [*method.args.args, *method.args.kwonlyargs]
            return self._annotated(
                next((each.annotation for each in parameters if each.arg == maker[1:]), None)
            )
        if maker.endswith(EACH) and (table := self._tables.get(maker.removesuffix(EACH))):
            return tuple(self._class(dotted(each) or UNTOLD) for each in table.values)
        return (self._class(maker),)

    def _annotated(self, annotation: ast.expr | None) -> tuple[str, ...]:
        """Return references to the classes that an annotation allows."""
        match annotation:
            case ast.BinOp(one, ast.BitOr(), other):
                return self._annotated(one) + self._annotated(other)
            case ast.Subscript(outer, inner) if last_name(outer) == "Optional":
                return self._annotated(inner)
            case ast.Constant(None):
                return ()
        return (self._class((annotation and (text(annotation) or dotted(annotation))) or UNTOLD),)

    def _class(self, name: str) -> str:
        """Return a reference to what a name stands for, if that may be a class of the same library."""
        if name not in self._walk.top.names or not name.lstrip("_")[:1].isupper():
            return OTHER_CLASS
        return self._walk.reference(ast.Name(name), self._walk.top) or OTHER_CLASS

    @cached_property
    def _tables(self) -> dict[str, ast.Dict]:
        """The dicts that the module assigns at its top level, by name."""
        return {
            dotted(node.targets[0]) or "": node.value
            for node in self._walk.actions
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict)
        }
