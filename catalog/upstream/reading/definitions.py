"""What decorators and annotations make of a function or a class."""

import ast
import re

from catalog.domain.signature import Parameter, ParameterKind, Signature
from catalog.upstream.bindings import Binding, BindingKind, Trait
from catalog.upstream.reading.syntax import flag, keyword, last_name, text, texts

_METHOD_TRAITS = {"staticmethod": Trait.STATIC_METHOD, "classmethod": Trait.CLASS_METHOD}
_PROPERTY = re.compile(r".*property|[gs]etter|deleter")
_KEYWORD = re.compile(r"[a-z][a-z_]+")
# These pass every argument on as it came.
_TRANSPARENT = re.compile(
    r".*docstring.*|.*lru_cache|cache|staticmethod|classmethod|abstractmethod|overload|override|final"
    r"|contextmanager|no_grad|inference_mode|requires|export"
)


def function_binding(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Binding:
    """Return the binding of a `def`, as its decorators leave it."""
    binding = Binding(BindingKind.FUNCTION, parameters=str(_signature(node)))
    if node.name == "__getattr__":
        words = {word for call in _calls(node, "endswith") for word in texts(call)}
        endings = {word for word in words if word.endswith(("Fast", "Tokenizer"))}
        binding = binding._replace(endings=tuple(sorted(endings)))
    elif node.name == "__init_subclass__":
        binding = binding._replace(traits=dataclass_traits(_calls(node, "dataclass")))
    elif node.name == "__setattr__" and "__init__" in (named := texts(node)):
        # A metaclass that wraps each constructor names the keywords that it is there for.
        return binding._replace(keywords=tuple(sorted({word for word in named if _KEYWORD.fullmatch(word)})))
    for decorator in reversed(node.decorator_list):
        binding = decorate(binding, last_name(decorator))
    return binding._replace(keywords=_renamed(node)) if binding.kind == BindingKind.FUNCTION else binding


def decorate(function: Binding, decorator: str) -> Binding:
    """Return a function's binding after one more decorator."""
    if function.kind == BindingKind.PROPERTY or _PROPERTY.fullmatch(decorator):
        return Binding(BindingKind.PROPERTY)
    if decorator in _METHOD_TRAITS:
        return function._replace(traits=(*function.traits, _METHOD_TRAITS[decorator]))
    if _TRANSPARENT.fullmatch(decorator) or decorator in function.decorators:
        return function
    return function._replace(decorators=(decorator or "…", *function.decorators))


def class_decorators(node: ast.ClassDef) -> tuple[str, ...]:
    """Return the names of the decorators that may change what a class holds."""
    names = map(last_name, node.decorator_list)
    return tuple(name for name in names if name != "dataclass" and not _TRANSPARENT.fullmatch(name))


def dataclass_traits(decorators: list[ast.expr]) -> tuple[str, ...]:
    """Return the traits that `@dataclass` gives, if it is among the decorators and makes a constructor."""
    for decorator in decorators:
        if last_name(decorator) == "dataclass" and flag(decorator, "init", default=True):
            keyword_only = flag(decorator, "kw_only", default=False)
            return (Trait.DATACLASS, Trait.KEYWORD_ONLY) if keyword_only else (Trait.DATACLASS,)
    return ()


def annotated_fields(node: ast.ClassDef) -> Signature:
    """Return the parameters that a dataclass would take for this class's own annotations."""
    fields = []
    keyword_only = False
    for statement in node.body:
        match statement:
            case ast.AnnAssign(annotation=annotation) if last_name(annotation) == "KW_ONLY":
                keyword_only = True
            case ast.AnnAssign(ast.Name(name), annotation, value) if last_name(annotation) != "ClassVar":
                options = value if value and _is_field(value) else statement
                if flag(options, "init", default=True):
                    named = flag(options, "kw_only", default=keyword_only)
                    kind = ParameterKind.KEYWORD_ONLY if named else ParameterKind.POSITIONAL
                    optional = leaves_attribute(value) or keyword(options, "default_factory") is not None
                    fields.append(Parameter(name, kind, optional))
    return Signature(tuple(sorted(fields, key=lambda field: field.kind)))


def leaves_attribute(value: ast.expr | None) -> bool:
    """Whether an annotated assignment leaves a name on its class. A field does only with a plain default."""
    return value is not None and (not _is_field(value) or keyword(value, "default") is not None)


def _signature(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Signature:
    """Return a function's parameters, with the renamed ones that transformers keeps as optional keywords."""
    parameters = {parameter.name: parameter for parameter in Signature.from_ast(node.args).parameters}
    for call in reversed(node.decorator_list):
        if not (isinstance(call, ast.Call) and flag(call, "expose_in_signature", default=False)):
            continue
        if name := text(call.args[0] if call.args else keyword(call, "old_name")):
            parameters.setdefault(name, Parameter(name, ParameterKind.KEYWORD_ONLY, has_default=True))
    return Signature(tuple(sorted(parameters.values(), key=lambda parameter: parameter.kind)))


def _renamed(node: ast.FunctionDef | ast.AsyncFunctionDef) -> tuple[str, ...]:
    """Return the keywords that `deprecate_kwarg` passes on under a new name."""
    names = []
    for call in node.decorator_list:
        if isinstance(call, ast.Call) and last_name(call) == "deprecate_kwarg":
            new_name = call.args[2] if len(call.args) > 2 else keyword(call, "new_name")
            if text(new_name) and (name := text(call.args[0] if call.args else keyword(call, "old_name"))):
                names.append(name)
    return tuple(names)


def _is_field(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and last_name(value) == "field"


def _calls(node: ast.AST, name: str) -> list[ast.expr]:
    return [inner for inner in ast.walk(node) if isinstance(inner, ast.Call) and last_name(inner) == name]
